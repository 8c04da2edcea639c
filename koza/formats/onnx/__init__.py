"""ONNX."""

from koza.formats import Format
from koza.formats.onnx.native import scorer
from koza.formats.onnx.writer import usage, write

FORMAT = Format(
    suffixes=(".onnx",),
    write=write,
    native=scorer,
    usage=usage,
    keeps_nan=True,
    description="forests and networks for ONNX Runtime",
)
