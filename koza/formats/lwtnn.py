"""lwtnn's JSON."""

from pathlib import Path

from koza.formats import Format
from koza.model import Model
from koza.readers.lwtnn import is_graph, read
from koza.scorers.lwtnn import LWTNN
from koza.writers.lwtnn import graph_usage, sequential_usage, write


def usage(model: Model, path: Path) -> str:
    return (graph_usage if is_graph(path) else sequential_usage)(model, path)


FORMAT = Format(
    suffixes=(".json",),
    write=write,
    read=read,
    native=LWTNN.scorer,
    usage=usage,
    description="networks for lwtnn",
)
