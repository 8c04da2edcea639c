"""ONNX."""

from pathlib import Path

from koza.formats import Format
from koza.model import Scorer
from koza.writers.onnx import usage, write


def native(path: Path) -> Scorer:
    from koza.scorers.onnx import scorer  # slow to import

    return scorer(path)


FORMAT = Format(
    suffixes=(".onnx",),
    write=write,
    native=native,
    usage=usage,
    keeps_nan=True,
    description="forests and networks for ONNX Runtime",
)
