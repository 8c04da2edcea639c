"""These functions walk a `GraphDef` as a plain message, so that nothing in it is run."""

from collections.abc import Iterable, Iterator
from typing import Any

from koza.errors import KozaError


def node_name(tensor: str) -> str:
    return tensor.removeprefix("^").partition(":")[0]


def called_by(node: Any) -> Iterator[str]:
    """Name the functions that a node may call. Its operator may itself be one."""
    yield node.op
    for attribute in node.attr.values():
        yield from (each.name for each in (attribute.func, *attribute.list.func) if each.name)


def all_nodes(graph: Any) -> Iterator[Any]:
    yield from graph.node
    for function in graph.library.function:
        yield from function.node_def


def pruned(graph: Any, tensors: Iterable[str]) -> Any:
    """Copy only the nodes and functions that these tensors need."""
    nodes = {node.name: node for node in graph.node}
    names = _reached(map(node_name, tensors), {n: map(node_name, nodes[n].input) for n in nodes})
    if absent := names - nodes.keys():
        raise KozaError(f"the graph lacks its node {min(absent)!r}; the file is damaged")
    kept = [node for node in graph.node if node.name in names]
    calls = calls_of_functions(graph)
    called = _reached((name for node in kept for name in called_by(node)), calls)
    functions = [each for each in graph.library.function if each.signature.name in called]
    copy = type(graph)(node=kept, versions=graph.versions, library={"function": functions})
    for node in all_nodes(copy):
        node.device = ""  # that of the training
        node.attr.pop("_class", None)
    return copy


def calls_of_functions(graph: Any) -> dict[str, list[str]]:
    return {
        function.signature.name: [name for node in function.node_def for name in called_by(node)]
        for function in graph.library.function
    }


def last_nodes(graph: Any, inputs: Iterable[str]) -> list[str]:
    """Name the nodes that depend on an input, and on which nothing depends."""
    users: dict[str, list[str]] = {}
    for node in graph.node:
        for tensor in node.input:
            users.setdefault(node_name(tensor), []).append(node.name)
    last = _reached(inputs, users) - users.keys() - {*inputs}
    return [node.name for node in graph.node if node.name in last]


def _reached(starts: Iterable[str], neighbours: dict[str, Any]) -> set[str]:
    found, pending = set(), list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += neighbours.get(name, ())
    return found
