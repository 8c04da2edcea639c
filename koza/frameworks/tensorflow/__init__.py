"""koza reads TensorFlow's frozen graphs and SavedModels through tf2onnx."""

from pathlib import Path

from koza.frameworks import Framework
from koza.frameworks.tensorflow.spec import is_text, saved_model_file
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate


def _read_file(path: Path, options: Options) -> Source:
    from koza.frameworks.tensorflow.reader import read_file

    return read_file(path, options)


def _recognises(file: Candidate) -> bool:
    is_binary = file.suffix == ".pb" or file.shows(rb"(?s)\A\n.*\x12\x0bPlaceholder")
    return is_binary or is_text(file) or saved_model_file(file.path) is not None


FRAMEWORK = Framework(
    recognises=_recognises,
    read_file=_read_file,
    options=("heads", "shapes"),
    description="TensorFlow",
)
