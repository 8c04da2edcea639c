"""koza's nodes compute one event, so these functions cut one out of the nodes of a batch.

Exporters transpose the axis of events and merge it with others. So each element is marked with the
events that it depends on, and the elements of the other events are dropped.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.onnx.reader.tracing import Trace
from koza.model.arrays import Shape
from koza.model.building import concatenate, input_row, rearrange, reshape, sum_trees, take
from koza.model.operators import (
    Apply,
    Bin,
    Constant,
    Input,
    Lookup,
    Node,
    Rearrange,
    Reduce,
    SumTrees,
)
from koza.model.traversal import ordered

_PLACES_COMPARED = 5  # in a fixed batch
_OWN, _OTHERS = 1, 2  # the bits of a mark; a constant has neither
_Marks = NDArray[np.uint8]
_Kept = list[NDArray[Any]]  # the positions that stay along each axis


class MixesEvents(KozaError):
    def __init__(self, culprit: str) -> None:
        super().__init__(
            f"{culprit} mixes the events of a batch, so that an event has no score of its own; "
            "if the first axis of the inputs counts the objects of one event, give their whole "
            "shapes with shapes= (--shapes)"
        )


class _Part(NamedTuple):
    """A part is what stays of a node. It has no leading axes of size 1."""

    node: Node
    kept: _Kept


def any_event(traces: Sequence[Trace]) -> Node:
    """Make one event's nodes, which must be the same in any batch and at any place in it."""
    first, *others = (
        _one_event(trace, event)
        for trace in traces
        for event in {
            round(place) for place in np.linspace(0, trace.n_events - 1, _PLACES_COMPARED)
        }
    )
    known: dict[Hashable, int] = {}
    if others and len({_structure(each, known) for each in (first, *others)}) > 1:
        raise MixesEvents("a step that depends on the batch's size or order")
    return first


def _structure(output: Node, known: dict[Hashable, int]) -> int:
    """Give a number that two graphs share if they differ only in how they move elements about."""
    # An element is a constant, or else its place plus i times the number of its computation.
    elements: dict[Node, NDArray[Any]] = {}
    for node in ordered(output):
        operands = [elements[each] for each in node.operands]
        if isinstance(node, Constant):
            elements[node] = node.values.ravel().astype(complex)
        elif isinstance(node, Rearrange):
            elements[node] = np.concatenate(operands)[node.index.ravel()]
        else:
            own = [getattr(node, each.name) for each in fields(node)[len(fields(Node)) :]]
            key = [hash(x.tobytes()) if isinstance(x, np.ndarray) else x for x in own + operands]
            number = known.setdefault((node.kind, *key), len(known) + 1)
            elements[node] = np.arange(node.size) + 1j * number
    return hash(elements[output].tobytes())


def _one_event(trace: Trace, event: int) -> Node:
    """Make the nodes that give the event's row of scores from its row of inputs."""
    rows = []
    for name, head in trace.heads.items():
        if head.size % trace.n_events:
            raise MixesEvents(trace.makers.get(head, f"the output {name!r}"))
        rows.append(take(reshape(head, (trace.n_events, -1)), event))
    output = concatenate(rows)
    nodes = ordered(output)
    marks: dict[Node, _Marks] = {}
    parts: dict[Node, _Part] = {}
    for position, node in enumerate(nodes):
        marks[node] = _marks(node, [marks[each] for each in node.operands], trace.n_events, event)
        if np.bitwise_or.reduce(marks[node], None) == _OTHERS:
            continue  # such as the trees of another event
        kept = _kept(marks[node])
        if (marks[node][np.ix_(*kept)] & _OTHERS).any():
            makers = (trace.makers[each] for each in nodes[position:] if each in trace.makers)
            raise MixesEvents(next(makers, "the graph"))
        parts[node] = _Part(_rebuilt(node, kept, parts), kept)
    if (marks[output] & _OTHERS).any():
        raise MixesEvents("the order of the outputs")
    return parts[output].node


def _marks(node: Node, operands: list[_Marks], n_events: int, event: int) -> _Marks:
    marks: Any = 0
    match node:
        case Input():
            marks = np.where(np.arange(node.size) * n_events // node.size == event, _OWN, _OTHERS)
        case Rearrange():
            marks = np.concatenate(operands, axis=None)[node.index]
        case Apply() | Bin():
            for each in operands:
                marks = marks | each
        case Lookup():
            marks = operands[0][..., *[None] * (node.table.ndim - 1)]
        case Reduce():
            marks = np.bitwise_or.reduce(operands[0], node.axis)
        case _ if operands:
            marks = np.bitwise_or.reduce(operands[0], -1, keepdims=True)
    return np.broadcast_to(np.asarray(marks, np.uint8), node.shape)


def _kept(marks: _Marks) -> _Kept:
    """Drop the slices that only other events have a part in."""
    axes = set(range(marks.ndim))
    return [
        np.flatnonzero(np.bitwise_or.reduce(marks, tuple(axes - {axis})) != _OTHERS)
        for axis in sorted(axes)
    ]


def _rebuilt(node: Node, kept: _Kept, parts: Mapping[Node, _Part]) -> Node:
    shape = _trimmed(kept)
    match node:
        case Input():
            return input_row(*shape)
        case Rearrange():
            return _picked(node.operands, node.index[np.ix_(*kept)].reshape(shape), parts)
        case Apply():
            return replace(node, operands=tuple(_broadcast(x, kept, parts) for x in node.operands))
        case Reduce(operands=(x,)) if x.shape[node.axis] == 1:
            return reshape(parts[x].node, shape)
        case Reduce(operands=(x,)):
            axis = node.axis - len(x.shape) + len(parts[x].node.shape)
            return reshape(replace(node, operands=(parts[x].node,), axis=axis), shape)
        case SumTrees(operands=(x,)):
            rows = reshape(parts[x].node, (-1, x.shape[-1]))
            sums = [
                sum_trees(take(rows, i), node.trees, node.n_outputs) for i in range(rows.shape[0])
            ]
            return reshape(concatenate(sums), shape)
        case Node(operands=(x,)):
            return reshape(replace(node, operands=(parts[x].node,)), shape)
    return reshape(node, shape)


def _trimmed(kept: _Kept) -> Shape:
    shape = tuple(map(len, kept))
    while len(shape) > 1 and shape[0] == 1:
        shape = shape[1:]
    return shape


def _broadcast(operand: Node, kept: _Kept, parts: Mapping[Node, _Part]) -> Node:
    """Give the elements of an operand that meet the kept ones of an elementwise result."""
    aligned = zip(operand.shape, kept[len(kept) - len(operand.shape) :], strict=True)
    wanted = [positions if size > 1 else np.arange(1) for size, positions in aligned]
    if operand in parts and all(map(np.array_equal, wanted, parts[operand].kept)):
        return parts[operand].node
    index = np.arange(operand.size).reshape(operand.shape)[np.ix_(*wanted)]
    return _picked([operand], index.reshape(_trimmed(wanted)), parts)


def _picked(operands: Sequence[Node], index: NDArray[Any], parts: Mapping[Node, _Part]) -> Node:
    """Pick from what stays of the operands, by an index into the whole of them."""
    is_kept = [np.zeros(each.shape, bool) for each in operands]
    for each, flags in zip(operands, is_kept, strict=True):
        if each in parts:
            flags[np.ix_(*parts[each].kept)] = True
    stays = np.concatenate(is_kept, axis=None)
    if not stays[index].all():
        raise MixesEvents("the graph")
    places = (np.cumsum(stays) - 1)[index]
    staying = (parts[each].node for each in operands if each in parts)
    return rearrange(lambda *arrays: np.concatenate(arrays, axis=None)[places], *staying)
