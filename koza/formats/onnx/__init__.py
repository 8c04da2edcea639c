"""koza reads and writes ONNX files, and checks both ways in ONNX Runtime."""

from functools import partial
from pathlib import Path

from koza.formats import Format
from koza.formats.onnx.native import scorer
from koza.formats.onnx.protos import is_own, load
from koza.formats.onnx.writer import prepare, usage, write
from koza.model import Model, Source
from koza.model.rewrites.composition import simplify
from koza.spec.options import Options


def read_source(path: Path, options: Options) -> Source:
    from koza.formats.onnx.reader import read_proto  # too heavy for every look-up of a format

    proto = load(path)
    original = partial(scorer, path, options)
    return Source(read_proto(proto, options), original, has_chosen_signal=is_own(proto))


def read(path: Path) -> Model:
    return simplify(read_source(path, Options()).model)


FORMAT = Format(
    suffixes=(".onnx",),
    write=write,
    prepare=prepare,
    read=read,
    read_source=read_source,
    options=("heads", "shapes"),
    native=scorer,
    usage=usage,
    takes_graphs=True,
    keeps_nan=True,
    checks_natively=True,
    description="forests, networks and graphs for ONNX Runtime",
)
