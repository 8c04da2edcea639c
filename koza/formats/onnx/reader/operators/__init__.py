"""One table leads from each ONNX operator to the function that builds its nodes."""

from koza.formats.onnx.reader.operation import Operator
from koza.formats.onnx.reader.operators import elementwise, indexing, layers, ml, reductions, shapes

OPERATORS: dict[str, Operator] = {
    **elementwise.OPERATORS,
    **shapes.OPERATORS,
    **indexing.OPERATORS,
    **reductions.OPERATORS,
    **layers.OPERATORS,
    **ml.OPERATORS,
}
