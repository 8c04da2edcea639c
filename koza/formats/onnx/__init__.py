"""ONNX."""

from koza.formats import Format
from koza.formats.onnx.native import scorer
from koza.formats.onnx.writer import usage, write

FORMAT = Format(
    suffixes=(".onnx",),
    write=write,
    native=scorer,
    usage=usage,
    takes_graphs=True,
    keeps_nan=True,
    checks_natively=True,
    description="forests and networks for ONNX Runtime",
)
