"""A file may define functions of its own, which are written out before the graph is read."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from koza.common.optional import require
from koza.errors import KozaError
from koza.formats.onnx.limits import MAX_OPERATORS
from koza.formats.onnx.protos import flattened


def inlined(proto: Any) -> Any:
    if (count := _count_operators(proto)) > MAX_OPERATORS:
        raise KozaError(f"the graph has {count:,} operators; koza's limit is {MAX_OPERATORS:,}")
    if not proto.functions:
        return proto
    try:
        return require("onnx.inliner", "onnx").inline_local_functions(proto)
    except Exception as error:  # the errors of onnx's C++ have no common base
        raise KozaError(f"the file's functions are damaged: {error}") from error


def _count_operators(proto: Any) -> int:
    """Count without writing out, since a few nested functions can stand for billions."""

    def calls(nodes: Iterable[Any]) -> list[tuple[str, str, str]]:
        return [(node.domain, node.op_type, node.overload) for node in flattened(nodes)]

    bodies = {(each.domain, each.name, each.overload): calls(each.node) for each in proto.functions}
    counts: dict[tuple[str, str, str], int] = {}
    try:
        for key in TopologicalSorter(bodies).static_order():
            counts[key] = max(sum(counts[call] for call in bodies.get(key, ())), 1)
    except CycleError:
        raise KozaError("one of the file's functions calls itself") from None
    return sum(counts.get(call, 1) for call in calls(proto.graph.node))
