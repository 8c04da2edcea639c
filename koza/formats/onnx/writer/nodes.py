"""Each node of a model becomes a few ONNX operators, with the axis of events in front."""

from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from koza.formats.onnx.writer.builder import Builder, Value
from koza.formats.onnx.writer.functions import add_function
from koza.formats.onnx.writer.trees import add_trees
from koza.model import Missing, Model, Network
from koza.model.arrays import to_float32
from koza.model.operators import (
    Apply,
    Bin,
    Constant,
    Dense,
    Input,
    Lookup,
    Node,
    Rearrange,
    Reduce,
    Softmax,
    SumTrees,
)
from koza.model.precision import float32_range
from koza.model.switch import Switch

_SATURATING_SPREAD = 8
_LARGEST_FOLDED_SHIFT = 10  # in widths of an input; even a later conversion to float32 bears it


def add_model(builder: Builder, row: Value, model: Model) -> Value:
    """Add a model with its rules for missing values."""
    row = row if model.takes_doubles else builder.cast(row, np.float32)
    values: dict[Node, Any] = {}
    dtype: DTypeLike = np.float64
    # Large numbers cancel in the first layer's sums. After that, float32 is up to 3 times as fast.
    later_dtype = np.float32 if _bears_float32(model) else np.float64
    for node in _with_scaling_in_first_layer(model).nodes:
        if isinstance(node, Input):
            values[node] = _sentinels_as_nan(builder, row, model.missing)
        elif isinstance(node, Constant):
            values[node] = node.values
        else:
            values[node] = _add_node(builder, node, [values[x] for x in node.operands], row, dtype)
        dtype = later_dtype if isinstance(node, Dense) else dtype
    return _nan_if_unscored(builder, row, builder.cast(values[node], dtype), model.missing)


def _add_node(
    builder: Builder, node: Node, operands: list[Any], row: Value, dtype: DTypeLike
) -> Value:
    match node:
        case Apply():
            aligned = [
                builder.reshape(value, (1,) * (len(node.shape) - len(x.shape)) + x.shape)
                if isinstance(value, Value) and len(x.shape) < len(node.shape)
                else value
                for value, x in zip(operands, node.operands, strict=True)
            ]
            return add_function(builder, node.function, aligned, dtype)
        case Rearrange():
            return _add_rearrangement(builder, node, operands, row, dtype)
        case SumTrees():
            return add_trees(builder, operands[0], node)
        case Switch():
            return _add_switch(builder, node, *operands)
    x = builder.cast(operands[0], dtype)
    match node:
        case Dense():  # older runtimes would fuse a Gemm into an operator that they lack for double
            return builder.apply("Add", builder.apply("MatMul", x, node.weights.T), node.bias)
        case Softmax():
            return builder.apply("Softmax", x)
        case Reduce():
            return _add_reduction(builder, node, x)
        case Lookup():
            is_inside = add_function(
                builder,
                "logical_and",
                [
                    add_function(builder, "less", pair, dtype)
                    for pair in ([-1, x], [x, len(node.table)])
                ],
                dtype,
            )
            position = add_function(builder, "where", [is_inside, x, len(node.table)], dtype)
            return _add_gather(
                builder, np.append(node.table, np.nan * node.table[:1], axis=0), position
            )
        case Bin():
            return _add_search(builder, node, x)
    raise AssertionError(node)


def _add_rearrangement(
    builder: Builder, node: Rearrange, operands: list[Any], row: Value, dtype: DTypeLike
) -> Value:
    types = {each.dtype if isinstance(each, Value) else dtype for each in operands}
    dtype = np.float32 if types == {np.float32} else dtype
    parts = []
    for value, x in zip(operands, node.operands, strict=True):
        if isinstance(value, Value):
            flat = value if len(x.shape) == 1 else builder.reshape(value, (x.size,))
            parts.append(builder.cast(flat, dtype))
        else:
            column = builder.apply("Gather", row, builder.constant([0]), axis=1)
            shape = builder.apply("Shape", column, gives=np.int64)
            parts.append(builder.apply("Expand", builder.constant([value.ravel()], dtype), shape))
    joined = builder.apply("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
    if not node.keeps_order:
        return builder.apply("Gather", joined, builder.constant(node.index), axis=1)
    return joined if len(node.shape) == 1 else builder.reshape(joined, node.shape)


def _add_reduction(builder: Builder, node: Reduce, x: Value) -> Value:
    def summed(value: Value) -> Value:
        return builder.apply("ReduceSum", value, builder.constant([node.axis + 1]), keepdims=0)

    if node.reduction == "sum":
        return summed(x)
    if node.reduction == "prod":  # older runtimes have no ReduceProd for double
        places = map(builder.constant, range(node.operands[0].shape[node.axis]))
        factors = [builder.apply("Gather", x, place, axis=node.axis + 1) for place in places]
        return reduce(partial(builder.apply, "Mul"), factors)
    reduced = builder.apply(f"Reduce{node.reduction.title()}", x, axes=[node.axis + 1], keepdims=0)
    has_nan = builder.cast(summed(builder.cast(builder.is_nan(x), np.float32)), bool)
    return builder.where(has_nan, np.nan, reduced)


def _add_gather(builder: Builder, table: Any, position: Value) -> Value:
    rows = builder.constant(table, position.dtype)
    return builder.apply("Gather", rows, builder.cast(position, np.int64))


def _add_search(builder: Builder, node: Bin, x: Value) -> Value:
    """Find the count bit by bit, as a binary search does."""
    n_bits = len(node.edges).bit_length()
    edges = np.full(1 << n_bits, np.nan)
    edges[1 : len(node.edges) + 1] = node.edges
    table, count = builder.constant(edges, x.dtype), builder.constant(0)
    for bit in reversed(range(n_bits)):
        further = builder.apply("Add", count, 1 << bit)
        is_past = builder.apply("LessOrEqual", builder.apply("Gather", table, further), x)
        count = builder.apply("Where", is_past, further, count, gives=np.int64)
    return builder.where(builder.is_nan(x), np.nan, builder.cast(count, x.dtype))


def _add_switch(builder: Builder, node: Switch, number: Value, row: Value) -> Value:
    """Every branch scores every event, since ONNX's own `If` takes one way for a whole batch."""
    number, scores = builder.reshape(number, (1,)), np.nan
    for index, branch in enumerate(node.branches):
        is_taken = add_function(builder, "equal", [number, index], np.float64)
        choices = [is_taken, add_model(builder, row, branch), scores]
        scores = add_function(builder, "where", choices, np.float64)
    assert isinstance(scores, Value)
    return scores


def _sentinels_as_nan(builder: Builder, row: Value, missing: Missing) -> Value:
    if not missing.has_sentinel:
        return row
    # An input without a sentinel has NaN for both ends, which no value passes.
    rounded = builder.cast(row, np.float32)
    is_above = builder.apply("GreaterOrEqual", rounded, missing.sentinel, gives=bool)
    is_below = builder.apply("LessOrEqual", rounded, missing.sentinel_end, gives=bool)
    return builder.where(builder.apply("And", is_above, is_below), np.nan, row)


def _nan_if_unscored(builder: Builder, row: Value, scores: Value, missing: Missing) -> Value:
    """Networks need this too: ONNX does not promise that an operator passes NaN on."""
    if not missing.refuses_nan:
        return scores
    is_nan = builder.cast(builder.is_nan(row), np.float32)
    n_refused = builder.apply("MatMul", is_nan, ~missing.takes_nan[:, None])
    return builder.where(builder.cast(n_refused, bool), np.nan, scores)


def _with_scaling_in_first_layer(model: Model) -> Model:
    """ONNX Runtime takes as long to shift and scale the inputs as it takes for a small layer."""
    if not isinstance(model, Network) or (
        np.abs(model.shift * model.scale).max() > _LARGEST_FOLDED_SHIFT
    ):
        return model
    first, *others = model.layers
    weights = first.weights * model.scale
    first = replace(first, weights=weights, bias=first.bias - weights @ model.shift)
    return replace(model, layers=(first, *others), shift=0 * model.shift, scale=model.scale**0)


def _bears_float32(model: Model) -> bool:
    """Past an unbounded first layer, the errors would grow with the inputs."""
    if not isinstance(model, Network) or not model.layers[0].activation.is_bounded:
        return False
    later = [part for layer in model.layers[1:] for part in (layer.weights, layer.bias)]
    if not all(np.array_equal(part, to_float32(part)) for part in later):
        return False
    accurate = float32_range(model, enough=_SATURATING_SPREAD)
    return accurate is not None and accurate.spread >= _SATURATING_SPREAD
