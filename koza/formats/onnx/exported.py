"""These functions mend, in place, what exporters lose on the way from a framework to ONNX."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from koza.common.optional import require

_PAST_ANY_TABLE = np.iinfo(np.int32).max


def name_ends(graph: Any, inputs: Sequence[str], heads: Sequence[str]) -> list[str]:
    """Give the inputs and outputs the framework's names, and list those of the outputs."""
    # ONNX has one set of names for inputs and outputs, and `describe` drops this suffix.
    heads = [f"{name}:0" if name in inputs else name for name in heads]
    compose, helper = require("onnx.compose", "onnx"), require("onnx.helper", "onnx")
    compose.add_prefix_graph(graph, "/", rename_nodes=False, inplace=True)  # to free the names
    nodes = list(graph.node)
    for value, name in zip(graph.input, inputs, strict=True):
        nodes.insert(0, helper.make_node("Identity", [name], [value.name]))
        value.name = name
    for value, name in zip(graph.output, heads, strict=True):
        nodes.append(helper.make_node("Identity", [value.name], [name]))
        value.name = name
    _set_nodes(graph, nodes)
    return heads


def forbid_negative_indices(graph: Any, applies: Callable[[Any], bool] = lambda node: True) -> None:
    """ONNX counts a negative index from the end, where an embedding has no row for it."""
    onnx = require("onnx", "onnx")
    varying = {value.name for value in graph.input}
    nodes: list[Any] = []

    def add(operator: str, *operands: str, **attributes: Any) -> str:
        name = f"index check {len(nodes)}"
        nodes.append(onnx.helper.make_node(operator, operands, [name], **attributes))
        return name

    for node in graph.node:
        place = {"Gather": 1, "OneHot": 0}.get(node.op_type)
        if place is not None and node.input[place] in varying and applies(node):
            index = add("Cast", node.input[place], to=onnx.TensorProto.INT64)
            is_negative = add("Less", index, add("Constant", value_int=0))
            past = add("Constant", value_int=_PAST_ANY_TABLE)
            node.input[place] = add("Where", is_negative, past, index)
        if node.op_type not in ("Shape", "Size") and varying.intersection(node.input):
            varying.update(node.output)
        nodes.append(node)
    _set_nodes(graph, nodes)


def _set_nodes(graph: Any, nodes: Sequence[Any]) -> None:
    rebuilt = type(graph)(node=nodes)
    graph.ClearField("node")
    graph.MergeFrom(rebuilt)
