"""These operators reduce or normalise along axes."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, tensor
from koza.model.building import rearrange, reduce, reshape, softmax, standardise
from koza.model.operators import Node, apply

_Reducer = Callable[[Node, Sequence[int]], Node]
_sum, _mean, _max, _min, _prod = (
    partial(reduce, name, keepdims=True) for name in ("sum", "mean", "max", "min", "prod")
)


def norm(order: int, x: Node, axes: Sequence[int]) -> Node:
    if order == 1:
        return _sum(apply("abs", x), axes)
    return apply("sqrt", _sum(apply("square", x), axes))


def _log_sum_exp(x: Node, axes: Sequence[int]) -> Node:
    peak = _max(x, axes)
    shift = apply("where", apply("isinf", peak), 0, peak)
    return apply("log", _sum(apply("exp", x - shift), axes)) + shift


def _reduction(reducer: _Reducer) -> Operator:
    def build(op: Operation) -> Node:
        everything = () if op.get("noop_with_empty_axes") else range(len(op[0].shape))
        axes = tuple(op.get("axes", position=1) or everything)
        result = _kept(op, reducer(op.x, axes), axes)
        return result if op[0].dtype.kind == "f" else apply("trunc", result)

    return build


def _kept(op: Operation, x: Node, axes: tuple[int, ...]) -> Node:
    return x if op.get("keepdims", 1) else rearrange(lambda a: a.squeeze(axes), x)


def _position(extreme: _Reducer) -> Operator:
    def build(op: Operation) -> Tensor:
        axis = op.axis(0)
        numbers = np.indices(op[0].shape, sparse=True)[axis]
        pick, never = (_max, -1) if op.get("select_last_index") else (_min, numbers.size)
        candidates = apply("where", apply("equal", op.x, extreme(op.x, [axis])), numbers, never)
        return tensor(_kept(op, pick(candidates, [axis]), (axis,)), np.int64)

    return build


def _over_one_axis(function: Callable[[Node, int], Node]) -> Operator:
    def build(op: Operation) -> Node:
        if op.opset >= 13:
            return function(op.x, op.axis(-1))
        # Until then, all axes from the given one on counted as one.
        shape = op[0].shape
        return reshape(function(reshape(op.x, (*shape[: op.axis(1)], -1)), -1), shape)

    return build


def _log_softmax(x: Node, axis: int) -> Node:
    shifted = x - _max(x, [axis])
    return shifted - apply("log", _sum(apply("exp", shifted), [axis]))


def _lp_normalisation(op: Operation) -> Node:
    length = norm(op.get("p", 2), op.x, [op.axis(-1)])
    return apply("where", length, op.x / length, 0)


def _by_channel(op: Operation, position: int) -> Node:
    return reshape(op[position].node, (-1, *[1] * (len(op[0].shape) - 2)))


def _batch_normalisation(op: Operation) -> Node:
    if op.get("training_mode") or op.n_outputs > 1:
        raise KozaError("it uses the batch's own mean; export the model in evaluation mode")
    scale, bias, mean, variance = (_by_channel(op, position) for position in range(1, 5))
    factor = scale / apply("sqrt", variance + op.get("epsilon", 1e-5))
    return (op.x - mean) * factor + bias


def _layer_normalisation(op: Operation) -> Node:
    axes = range(op.axis(-1), len(op[0].shape))
    return standardise(op.x, axes, op.get("epsilon", 1e-5)) * op.y + op.operand(2, 0)


def _rms_normalisation(op: Operation) -> Node:
    square = _mean(apply("square", op.x), range(op.axis(-1), len(op[0].shape)))
    return op.x * (1 / apply("sqrt", square + op.get("epsilon", 1e-5))) * op.y


def _group_normalisation(op: Operation) -> Node:
    shape = op[0].shape
    groups = reshape(op.x, (shape[0], op.get("num_groups", shape[1]), -1))
    # Opset 18 has one scale a group, and later ones have one a channel.
    layout = (shape[0], math.prod(op[1].shape), -1)
    x = reshape(standardise(groups, [2], op.get("epsilon", 1e-5)), layout)
    return reshape(x * reshape(op.y, (-1, 1)) + reshape(op[2].node, (-1, 1)), shape)


OPERATORS: dict[str, Operator] = {
    "ReduceSum": _reduction(_sum),
    "ReduceMean": _reduction(_mean),
    "ReduceMax": _reduction(_max),
    "ReduceMin": _reduction(_min),
    "ReduceProd": _reduction(_prod),
    "ReduceL1": _reduction(partial(norm, 1)),
    "ReduceL2": _reduction(partial(norm, 2)),
    "ReduceSumSquare": _reduction(lambda x, axes: _sum(apply("square", x), axes)),
    "ReduceLogSum": _reduction(lambda x, axes: apply("log", _sum(x, axes))),
    "ReduceLogSumExp": _reduction(_log_sum_exp),
    "GlobalAveragePool": lambda op: _mean(op.x, range(2, len(op[0].shape))),
    "GlobalMaxPool": lambda op: _max(op.x, range(2, len(op[0].shape))),
    "ArgMax": _position(_max),
    "ArgMin": _position(_min),
    "Softmax": _over_one_axis(softmax),
    "LogSoftmax": _over_one_axis(_log_softmax),
    "LpNormalization": _lp_normalisation,
    "BatchNormalization": _batch_normalisation,
    "LayerNormalization": _layer_normalisation,
    "RMSNormalization": _rms_normalisation,
    "GroupNormalization": _group_normalisation,
    "InstanceNormalization": _group_normalisation,
}
