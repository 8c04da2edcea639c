"""Readers build graphs with these functions, which fold constants as they go.

Axes are those of one event, and may count from the end.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koza.errors import KozaError, refuse_unknown
from koza.model.arrays import Shape
from koza.model.operators import (
    Bin,
    Constant,
    Dense,
    Input,
    Lookup,
    Node,
    Operand,
    Rearrange,
    Reduce,
    Reduction,
    Softmax,
    SumTrees,
    apply,
    as_node,
    folded,
    require_size,
)
from koza.model.trees import Trees


def input_row(width: int) -> Node:
    return Input((), width)


def split_row(shapes: Mapping[str, Shape]) -> dict[str, Node]:
    """Make the one input of a graph, and cut it into the source's tensors."""
    sizes = [math.prod(shape) for shape in shapes.values()]
    row, starts = input_row(sum(sizes)), np.cumsum([0, *sizes])
    return {
        name: take(row, start + np.arange(size).reshape(shape))
        for (name, shape), start, size in zip(shapes.items(), starts, sizes, strict=False)
    }


def join_heads(heads: Mapping[str, Node], wanted: Sequence[str] | None = None) -> Node:
    """Flatten and join the source's outputs, or those of the option `heads`."""
    refuse_unknown("head", wanted or (), heads)
    return concatenate([reshape(heads[name], -1) for name in wanted or heads])


def head_columns(heads: Sequence[str], sizes: Sequence[int]) -> tuple[str, ...]:
    """Name the joined columns after their heads, unless two would have one name."""
    names = [
        name + f"_{index}" * (size > 1)
        for name, size in zip(heads, sizes, strict=True)
        for index in range(size)
    ]
    # A source's own numbering may collide with this one, as in dense and dense_1.
    return tuple(names) if len(set(names)) == len(names) else ()


def rearrange(arrange: Callable[..., Any], *operands: Operand) -> Node:
    """Move elements as a numpy function does, such as `lambda a, b: np.vstack([a.T, b])`."""
    nodes = list(map(as_node, operands))
    # Each element gets a number in a pool of the values that are not rearranged themselves.
    starts: dict[Node, int] = {}
    total = 0
    for node in nodes:
        for origin in node.operands if isinstance(node, Rearrange) else [node]:
            if origin not in starts:
                starts[origin], total = total, total + origin.size

    def numbered(node: Node) -> NDArray[Any]:
        if isinstance(node, Rearrange):
            return np.concatenate([numbered(each).ravel() for each in node.operands])[node.index]
        return starts[node] + np.arange(node.size).reshape(node.shape)

    try:
        index = np.asarray(arrange(*map(numbered, nodes)))
    except (ValueError, IndexError) as error:
        shapes = ", ".join(str(node.shape) for node in nodes)
        raise KozaError(f"values of shape {shapes} cannot be arranged so: {error}") from error
    require_size(index.shape)

    pool, first = list(starts), np.array(list(starts.values()))
    owner = np.searchsorted(first, index, side="right") - 1
    used = np.flatnonzero(np.bincount(np.ravel(owner)))
    moves = np.zeros(len(pool), int)
    moves[used] = np.cumsum([0, *(pool[i].size for i in used)])[:-1] - first[used]
    result = Rearrange(tuple(pool[i] for i in used), index + moves[owner])
    is_idle = len(used) == 1 and result.keeps_order and result.shape == pool[used[0]].shape
    return pool[used[0]] if is_idle else folded(result)


def take(x: Node, index: ArrayLike, axis: int = 0) -> Node:
    return rearrange(lambda a: a.take(np.asarray(index), axis), x)


def reshape(x: Node, shape: Shape | int) -> Node:
    return rearrange(lambda a: a.reshape(shape), x)


def concatenate(operands: Sequence[Operand], axis: int = 0) -> Node:
    return rearrange(lambda *parts: np.concatenate(parts, axis), *operands)


def pad(x: Node, widths: Sequence[tuple[int, int]], value: float = 0.0) -> Node:
    """Add so many elements before and after each axis."""
    require_size(tuple(size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)))
    return rearrange(lambda a, filler: np.pad(a, widths, constant_values=filler), x, value)


def windows(x: Node, size: Shape, strides: Shape, dilations: Shape) -> Node:
    """Turn (*axes, channels) into (*positions, taps, channels), for a convolution or a pooling."""
    axes = tuple(range(len(size)))
    spans = tuple((n - 1) * step + 1 for n, step in zip(size, dilations, strict=True))

    def arrange(a: NDArray[Any]) -> NDArray[Any]:
        view = np.lib.stride_tricks.sliding_window_view(a, spans, axes)  # type: ignore[call-overload]
        view = view[tuple(slice(None, None, step) for step in (*strides, 1, *dilations))]
        require_size(view.shape)
        return np.moveaxis(view, len(axes), -1).reshape(*view.shape[: len(axes)], -1, a.shape[-1])

    return rearrange(arrange, x)


def convolve(
    x: Node,
    kernel: NDArray[Any],
    bias: ArrayLike,
    strides: Shape,
    dilations: Shape,
    groups: int = 1,
) -> Node:
    """Convolve (*axes, channels), unpadded, with a kernel (*taps, channels a group, filters)."""
    patches = windows(x, kernel.shape[:-2], strides, dilations)
    if x.shape[-1] != groups * kernel.shape[-2] or kernel.shape[-1] % groups:
        raise KozaError(f"a kernel of shape {kernel.shape} does not fit {x.shape[-1]} channels")
    parts = zip(
        np.split(np.arange(x.shape[-1]), groups),
        np.split(kernel, groups, axis=-1),
        np.split(np.broadcast_to(bias, kernel.shape[-1]), groups),
        strict=True,
    )
    filtered = [
        dense(
            reshape(take(patches, channels, -1), (*patches.shape[:-2], -1)),
            weights.reshape(-1, len(offsets)).T,
            offsets,
        )
        for channels, weights, offsets in parts
    ]
    return concatenate(filtered, -1)


def dense(x: Node, weights: ArrayLike, bias: ArrayLike | None = None) -> Node:
    """`weights` is (outputs, inputs)."""
    matrix = np.asarray(weights)
    return folded(Dense((x,), matrix, np.zeros(len(matrix)) if bias is None else np.asarray(bias)))


def reduce(
    reduction: Reduction | Literal["mean"], x: Node, axes: Sequence[int], keepdims: bool = False
) -> Node:
    if not all(-len(x.shape) <= axis < len(x.shape) for axis in axes):
        raise KozaError(f"a value of shape {x.shape} lacks one of the axes {list(axes)}")
    chosen, result = {axis % len(x.shape) for axis in axes}, x
    for axis in sorted(chosen, reverse=True):
        result = folded(Reduce((result,), "sum" if reduction == "mean" else reduction, axis))
    if reduction == "mean":
        result = result / (x.size // result.size)
    kept = tuple(1 if axis in chosen else size for axis, size in enumerate(x.shape))
    return reshape(result, kept) if keepdims else result


def standardise(x: Node, axes: Sequence[int], epsilon: float) -> Node:
    """Give each event mean 0 and variance 1 over the axes, as layer normalisation does."""
    centred = x - reduce("mean", x, axes, keepdims=True)
    variance = reduce("mean", apply("square", centred), axes, keepdims=True)
    return centred * (1 / apply("sqrt", variance + epsilon))


def softmax(x: Node, axis: int = -1) -> Node:
    last = rearrange(lambda a: np.moveaxis(a, axis, -1), x)
    return rearrange(lambda a: np.moveaxis(a, -1, axis), folded(Softmax((last,))))


def clip(x: Node, low: Operand | None, high: Operand | None) -> Node:
    for function, bound, endless in ("maximum", low, -np.inf), ("minimum", high, np.inf):
        limit = as_node(endless if bound is None else bound)
        if not (isinstance(limit, Constant) and (limit.values == endless).all()):
            x = apply(function, x, limit)
    return x


def lookup(x: Node, table: ArrayLike) -> Node:
    return folded(Lookup((x,), np.asarray(table)))


def bin_number(x: Node, edges: ArrayLike) -> Node:
    return folded(Bin((x,), np.asarray(edges)))


def encode(x: Node, categories: ArrayLike, rows: ArrayLike, unknown: ArrayLike) -> Node:
    """Give each category its row, and any other number `unknown`. NaN stays NaN."""
    known, first = np.unique(np.asarray(categories, np.float64), return_index=True)
    table = np.empty((2 * len(known) + 1, *np.shape(rows)[1:]))
    table[::2], table[1::2] = unknown, np.asarray(rows)[first]
    return lookup(
        bin_number(x, np.column_stack([known, np.nextafter(known, np.inf)]).ravel()), table
    )


def interpolate(x: Node, knots: ArrayLike, values: ArrayLike) -> Node:
    """Compute `np.interp(x, knots, values)`, with its rounding."""
    xs, ys = np.asarray(knots, np.float64), np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        slopes = np.where(np.diff(xs) > 0, np.diff(ys) / np.diff(xs), 0.0)
    segment = bin_number(x, xs)
    start, height = (lookup(segment, np.append(ends[0], ends)) for ends in (xs, ys))
    return lookup(segment, [0.0, *slopes, 0.0]) * (clip(x, xs[0], xs[-1]) - start) + height


def sum_trees(x: Node, trees: Trees, n_outputs: int) -> Node:
    return SumTrees((x,), trees, n_outputs)
