"""These operators pick or replace elements by an index: columns, embeddings and one-hot codes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, move, tensor
from koza.model.building import lookup
from koza.model.operators import Node, apply, require_size


def _fixed_index(op: Operation) -> NDArray[Any]:
    if not op[1].is_constant:
        raise KozaError(
            "its index depends on the data, as in message passing; koza takes such an index only "
            "into a fixed table"
        )
    return op.constant(1, "index")


def _from_start(index: Node, length: int) -> Node:
    """Count a negative index from the end. One before the start stays negative."""
    return index + apply("less", index, 0) * length


def _gather(op: Operation) -> Tensor:
    axis, (data, index) = op.axis(0), op.tensors
    if index.is_constant or not data.is_constant:
        require_size((math.prod(data.shape) // data.shape[axis], max(math.prod(index.shape), 1)))
        return move(lambda a: a.take(_fixed_index(op), axis), data)
    table = np.moveaxis(op.constant(0, "table"), axis, 0)
    rows = tensor(lookup(_from_start(index.node, len(table)), table), data.dtype)
    own = np.arange(len(index.shape))
    return move(lambda a: np.moveaxis(a, own.tolist(), (own + axis).tolist()), rows)


def _gather_by_tuples(op: Operation) -> Tensor:
    data, index = op.tensors
    if index.is_constant or not data.is_constant or index.shape[-1] > 1 or op.get("batch_dims"):
        return move(lambda a: a[_by_tuples(op)], data)
    rows = move(lambda a: a[..., 0], index).node  # as PyTorch writes table[index]
    return tensor(lookup(_from_start(rows, data.shape[0]), op.constant(0, "table")), data.dtype)


def _along_axis(op: Operation) -> tuple[NDArray[Any], ...]:
    index = _fixed_index(op)
    places: list[Any] = list(np.indices(index.shape, sparse=True))
    places[op.axis(0)] = index
    return tuple(places)


def _by_tuples(op: Operation) -> tuple[NDArray[Any], ...]:
    index = _fixed_index(op)
    batches = np.indices(index.shape[:-1], sparse=True)[: op.get("batch_dims", 0)]
    places = (*batches, *np.moveaxis(index, -1, 0))
    require_size((*index.shape[:-1], *op[0].shape[len(places) :]))
    return places


def _scatter(op: Operation, places: tuple[NDArray[Any], ...]) -> Tensor:
    if op.get("reduction", "none") != "none":
        raise KozaError("it adds up by an index, as message passing does, which koza does not take")

    def arrange(data: NDArray[Any], updates: NDArray[Any]) -> NDArray[Any]:
        changed = data.copy()
        changed[places] = updates
        return changed

    return move(arrange, op[0], op[2])


def _one_hot(op: Operation) -> Tensor:
    require_size((depth := int(op.constant(1, "depth").item()),))
    off, on = op.constant(2, "values").astype(float)
    column = move(lambda a: a[..., None], op[0]).node
    index = _from_start(apply("trunc", column) if op[0].dtype.kind == "f" else column, depth)
    codes = tensor(apply("where", apply("equal", index, np.arange(depth)), on, off), op[2].dtype)
    return move(lambda a: np.moveaxis(a, -1, op.get("axis", -1)), codes)


OPERATORS: dict[str, Operator] = {
    "Gather": _gather,
    "GatherElements": lambda op: move(lambda a: a[_along_axis(op)], op[0]),
    "GatherND": _gather_by_tuples,
    "ScatterElements": lambda op: _scatter(op, _along_axis(op)),
    "ScatterND": lambda op: _scatter(op, _by_tuples(op)),
    "OneHot": _one_hot,
}
