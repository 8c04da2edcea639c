"""koza reads Keras models, live or saved, from their configuration."""

from pathlib import Path
from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.keras import live, wrappers

    is_wrapper = hasattr(model, "get_params")
    return (wrappers if is_wrapper else live).read(model, options)


def _read_file(path: Path, options: Options) -> Source:
    from koza.frameworks.keras.saved import read_file

    return read_file(path, options)


def _recognises(file: Candidate) -> bool:
    is_named_so = file.suffix in (".keras", ".h5", ".hdf5")
    return is_named_so or file.shows(rb'"class_name"\s*:|^\x89HDF')


FRAMEWORK = Framework(
    packages=("keras", "tf_keras", "scikeras"),
    read=_read,
    recognises=_recognises,
    read_file=_read_file,
    options=("weights_file", "heads", "shapes"),
    description="Keras",
)
