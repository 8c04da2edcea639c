"""ONNX."""

from koza.formats import Format
from koza.scorers.onnx import scorer
from koza.writers.onnx import usage, write

FORMAT = Format(
    suffixes=(".onnx",),
    write=write,
    native=scorer,
    usage=usage,
    keeps_nan=True,
    description="forests and networks for ONNX Runtime",
)
