"""Tracing runs a graph's operators on nodes, for a batch of a given number of events."""

import math
from collections import ChainMap, defaultdict
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from koza.common.optional import require
from koza.errors import KozaError, naming
from koza.formats.onnx.interface import InputTensor, Interface, numpy_type
from koza.formats.onnx.limits import MAX_COMPUTED_VALUES
from koza.formats.onnx.protos import needed, refusing_damage
from koza.formats.onnx.reader.operation import Operation, Tensor, move, tensor
from koza.formats.onnx.reader.operators import OPERATORS
from koza.formats.onnx.reader.operators.elementwise import CONDITIONS, cast
from koza.formats.onnx.reader.survey import decisive_values, operator_name, refuse_unsupported
from koza.model.building import input_row
from koza.model.operators import Node, apply

_Values = MutableMapping[str, Any]  # tensors, and weights that nothing has used yet
# These kinds of node make a float32 of float32 operands.
_EXACT = {
    *("input", "constant", "rearrange", "lookup", "bin", "where", "fill", *CONDITIONS),
    *("float32", "trunc", "floor", "ceil", "round", "abs", "negative", "sign", "relu"),
    *("maximum", "minimum", "max", "min"),
}


class Trace(NamedTuple):
    """The input of these nodes is a whole batch, one event's row after the other."""

    n_events: int
    heads: dict[str, Node]
    makers: dict[Node, str]  # the operators, as messages name them


class Tracer:
    def __init__(self, proto: Any, interface: Interface) -> None:
        self._graph, self._interface = proto.graph, interface
        standard = (each.version for each in proto.opset_import if each.domain in ("", "ai.onnx"))
        self._opset = max(standard, default=0)
        self._nodes = needed(proto.graph.node, interface.heads)
        refuse_unsupported(self._nodes, [each.name for each in interface.inputs])
        self._decisive = decisive_values(self._nodes)
        self._memos: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)

    def trace(self, n_events: int) -> Trace:
        self._makers: dict[Node, str] = {}
        self._n_computed = 0
        values = _weights(self._graph) | _inputs(self._interface, n_events)
        with np.errstate(all="ignore"):
            self._run(self._nodes, values)
        with refusing_damage():
            heads = {name: _find(values, name).node for name in self._interface.heads}
        return Trace(n_events, heads, self._makers)

    def _run(self, nodes: Iterable[Any], values: _Values) -> None:
        for node in nodes:
            subject = f"{node.op_type} {node.name or node.output[0]!r}"
            with naming(subject), refusing_damage():
                results = self._results(node, values)
            for name, result in zip(node.output, results, strict=False):
                if result is not None:
                    is_exact = _EXACT.issuperset(x.kind for x in self._register(result, subject))
                    if name in self._decisive and result.dtype == np.float32 and not is_exact:
                        result = tensor(apply("float32", result.node), np.float32)
                        self._register(result, subject)
                    values[name] = result

    def _register(self, result: Tensor, maker: str) -> list[Node]:
        """Give the nodes that are new with this result, and count them against the limit."""
        new, pending = [], [] if result.is_constant else [result.node]
        while pending:
            if (node := pending.pop()) not in self._makers:
                self._makers[node] = maker
                new.append(node)
                pending += node.operands
        self._n_computed += max(sum(node.size for node in new), math.prod(result.shape))
        if self._n_computed > MAX_COMPUTED_VALUES:
            raise KozaError(
                f"the graph computes more than koza's limit of {MAX_COMPUTED_VALUES:,} values"
            )
        return new

    def _results(self, node: Any, values: _Values) -> Sequence[Tensor | None]:
        memo = self._memos[tuple(node.output)]
        if memo.get("node") != node:  # two branches may use one name
            memo.clear()
            memo.update(node=node, attributes={a.name: _attribute(a) for a in node.attribute})
        operation = Operation(
            [_find(values, name) if name else None for name in node.input],
            memo["attributes"],
            self._opset,
            len(node.output),
            not self._decisive.isdisjoint(node.output),
            memo,
        )
        if operation.get("broadcast") and operation.get("axis") is not None:
            raise KozaError("it broadcasts by the rules before opset 7; export the model again")
        if node.op_type == "If":
            side = "then" if operation.constant(0, "branch").item() else "else"
            branch = operation.get(f"{side}_branch")
            inner, names = ChainMap(_weights(branch), values), [each.name for each in branch.output]
            self._run(needed(branch.node, names), inner)
            return [_find(inner, name) for name in names]
        result = OPERATORS[operator_name(node)](operation)
        if isinstance(result, list):
            return result
        return [result if isinstance(result, Tensor) else tensor(result, operation[0].dtype)]


def _weights(graph: Any) -> dict[str, Any]:
    return {each.name: each for each in graph.initializer}


def _inputs(interface: Interface, n_events: int) -> dict[str, Any]:
    dtype = np.float64 if interface.takes_doubles else np.float32
    batch = tensor(input_row(n_events * interface.width), dtype)
    rows = np.arange(batch.shape[0]).reshape(n_events, -1)
    ends = np.cumsum([math.prod(each.shape) for each in interface.inputs])

    def cut(given: InputTensor, index: Any) -> Tensor:
        shape = (n_events, *given.shape) if given.has_event_axis else given.shape
        return cast(move(lambda a: a[index.reshape(shape)], batch), np.dtype(given.dtype))

    parts = zip(interface.inputs, np.split(rows, ends[:-1], axis=1), strict=True)
    return {given.name: cut(given, index) for given, index in parts}


def _find(values: _Values, name: str) -> Tensor:
    if name not in values:
        raise KozaError(
            f"the value {name!r} is a label or a statistic that koza does not compute, or the file "
            "is damaged"
        )
    if not isinstance(values[name], Tensor):
        values[name] = tensor(_array(values[name]))
    return values[name]


def _array(stored: Any) -> Any:
    numpy_type(stored.data_type)
    if stored.data_location == stored.EXTERNAL:
        raise KozaError(f"the weights {stored.name!r} are in another file, which is not loaded")
    return require("onnx", "onnx").numpy_helper.to_array(stored)


def _attribute(attribute: Any) -> Any:
    if attribute.type == attribute.TENSOR:
        return _array(attribute.t)
    value = require("onnx", "onnx").helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value
