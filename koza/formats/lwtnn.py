"""lwtnn's JSON."""

from pathlib import Path

from koza.formats import Format
from koza.model import Model, Scorer
from koza.readers.lwtnn import is_graph, read
from koza.writers.lwtnn import graph_usage, sequential_usage, write


def native(path: Path) -> Scorer:
    from koza.scorers.lwtnn import LWTNN  # slow to import

    return LWTNN.scorer(path)


def usage(model: Model, path: Path) -> str:
    return (graph_usage if is_graph(path) else sequential_usage)(model, path)


FORMAT = Format(
    suffixes=(".json",),
    write=write,
    read=read,
    native=native,
    usage=usage,
    description="networks for lwtnn",
)
