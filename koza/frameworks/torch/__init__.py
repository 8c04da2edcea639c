"""koza reads PyTorch modules, live or saved, through PyTorch's own ONNX exporter."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from koza.common.optional import require
from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate

_SUFFIXES = (".pt", ".pth", ".pt2", ".ckpt", ".torchscript")
# The first entry of a zip file, or the magic number of releases before 1.6.
_OPENING = rb"(?s)\APK\x03\x04.{26}[^/]+/(data\.pkl|data/)|\A\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P"


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.torch.reader import read

    return read(model, options)


def _read_file(path: Path, options: Options) -> Source:
    require("torch", "torch")
    from koza.frameworks.torch.reader import read
    from koza.frameworks.torch.saved import load

    return read(load(path, options), options)


def _recognises(file: Candidate) -> bool:
    return file.suffix in _SUFFIXES or file.shows(_OPENING)


def _is_state_dict(thing: Any) -> bool:
    """Recognise a state dict, or a checkpoint that holds one."""
    values = list(thing.values()) if isinstance(thing, Mapping) else []
    values += [inner for each in values if isinstance(each, Mapping) for inner in each.values()]
    return any(type(each).__module__.partition(".")[0] == "torch" for each in values)


FRAMEWORK = Framework(
    packages=("torch",),
    read=_read,
    recognises_object=_is_state_dict,
    recognises=_recognises,
    read_file=_read_file,
    options=("heads", "shapes"),
    description="PyTorch",
)
