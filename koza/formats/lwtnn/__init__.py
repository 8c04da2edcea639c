"""lwtnn's JSON."""

from pathlib import Path

from koza.formats import Format
from koza.formats.lwtnn.native import LWTNN
from koza.formats.lwtnn.reader import is_graph, read
from koza.formats.lwtnn.writer import graph_usage, sequential_usage, write
from koza.model import Model


def usage(model: Model, path: Path) -> str:
    return (graph_usage if is_graph(path) else sequential_usage)(model, path)


FORMAT = Format(
    suffixes=(".json",),
    write=write,
    read=read,
    recognises=lambda file: (
        file.shows(rb'^\W*\{[^\0]*"(inputs|input_sequences|layers|defaults)"')
        and not file.shows(rb'"class_name"\s*:')
    ),
    native=LWTNN.scorer,
    usage=usage,
    description="networks for lwtnn",
)
