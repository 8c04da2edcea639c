"""These functions respell, in tf2onnx's graph, the operators that it lacks or gets wrong."""

from typing import Any

import numpy as np
from onnx import TensorProto


def _select(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """tf2onnx would multiply by the condition, and so let a NaN of the other side through."""
    condition, rank = node.input[0], graph.get_rank(node.input[1])
    if node.type == "Select" and graph.get_rank(condition) == 1 and rank > 1:  # it chooses rows
        shape = graph.make_const(f"{name}/rows", np.array([-1] + [1] * (rank - 1), np.int64))
        rows = graph.make_node("Reshape", [condition, shape.output[0]])
        graph.replace_input(node, condition, rows.output[0], 0)
    node.type = "Where"


def _erfc(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """tf2onnx lacks the function, which Keras's GELU uses."""
    erf = graph.make_node("Erf", node.input)
    one = graph.make_const(f"{name}/one", np.ones((), np.float32))
    like = graph.make_node("CastLike", [one.output[0], erf.output[0]])
    graph.replace_inputs(node, [like.output[0], erf.output[0]])
    node.type = "Sub"


def _floor_mod(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """tf2onnx gives the remainder of a negative integer the wrong sign."""
    node.type = "Mod"


def _floor_div(graph: Any, node: Any, name: str, arguments: Any) -> None:
    """tf2onnx rounds the quotient of integers towards 0."""
    x, y = node.input
    if graph.get_dtype(x) in (TensorProto.FLOAT, TensorProto.DOUBLE):
        graph.replace_inputs(node, graph.make_node("Div", [x, y]).output)
        node.type = "Floor"
    else:
        multiple = graph.make_node("Sub", [x, *graph.make_node("Mod", [x, y]).output])
        graph.replace_inputs(node, [*multiple.output, y])
        node.type = "Div"


HANDLERS = {
    "Select": _select,
    "SelectV2": _select,
    "Erfc": _erfc,
    "FloorMod": _floor_mod,
    "FloorDiv": _floor_div,
}
