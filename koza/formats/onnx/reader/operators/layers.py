"""These operators multiply matrices, convolve and pool."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, move
from koza.model.arrays import Shape
from koza.model.building import convolve, dense, pad, rearrange, reduce, take, windows
from koza.model.operators import Node, as_node, require_size


def _swapped(x: Tensor) -> Tensor:
    return move(lambda a: a.swapaxes(-1, -2), x)


def _product(a: Tensor, b: Tensor) -> Node:
    """Multiply as `numpy.matmul` does."""
    if len(b.shape) == 1:
        return rearrange(lambda c: c[..., 0], _product(a, move(lambda c: c[:, None], b)))
    if isinstance(b.value, np.ndarray) and len(b.shape) == 2:
        return dense(a.node, b.value.T)
    if len(a.shape) == 1:
        return rearrange(lambda c: c[..., 0, :], _product(move(lambda c: c[None], a), b))
    if a.is_constant and len(a.shape) == 2:
        return rearrange(lambda c: c.swapaxes(-1, -2), _product(_swapped(b), _swapped(a)))
    if a.shape[-1] != b.shape[-2]:
        raise KozaError(f"matrices of the shapes {a.shape} and {b.shape} cannot be multiplied")
    rows, columns = move(lambda c: c[..., None], a), move(lambda c: c[..., None, :, :], b)
    return reduce("sum", rows.node * columns.node, [-2])


def _gemm(op: Operation) -> Node:
    a, b = (_swapped(op[i]) if op.get(f"trans{name}") else op[i] for i, name in enumerate("AB"))
    return _product(a, b) * op.get("alpha", 1.0) + op.operand(2, 0.0) * op.get("beta", 1.0)


def _einsum(op: Operation) -> Node:
    equation = op.get("equation").replace(" ", "")
    terms, arrow, result = equation.partition("->")
    if not arrow:
        result = "..." * ("..." in terms) + "".join(
            sorted(letter for letter in terms if letter.isalpha() and terms.count(letter) == 1)
        )
    summed = "".join(sorted(set(filter(str.isalpha, terms)) - set(result)))
    letters = result.replace("...", "") + summed

    def aligned(term: str, x: Tensor) -> Node:
        own = "".join(letter for letter in letters if letter in term)
        axes = tuple(slice(None) if letter in term else None for letter in letters)
        return move(lambda a: np.einsum(f"{term}->...{own}", a)[..., *axes], x).node

    first, *others = map(aligned, terms.split(","), op.tensors)
    total = reduce("sum", math.prod(others, start=first), range(-len(summed), 0))
    return rearrange(lambda a: np.einsum(f"...{result.replace('...', '')}->{result}", a), total)


class _Window(NamedTuple):
    size: Shape
    strides: Shape
    dilations: Shape
    pads: list[tuple[int, int]]
    overhang: list[tuple[int, int]]  # of the last window beyond the pads, under `ceil_mode`


def _window(op: Operation, size: Shape) -> _Window:
    rank, mode = len(size), op.get("auto_pad", "NOTSET")
    if rank > 2:
        raise KozaError("koza convolves and pools in one and two dimensions only")
    strides, dilations = (tuple(op.get(name, [1] * rank)) for name in ("strides", "dilations"))
    given = op.get("pads", [0] * 2 * rank) if mode == "NOTSET" else [0] * 2 * rank
    pads, overhang = [], []
    for axis, (length, stride) in enumerate(zip(op[0].shape[2:], strides, strict=True)):
        span = (size[axis] - 1) * dilations[axis] + 1
        before, after = given[axis], given[axis + rank]
        if mode.startswith("SAME"):
            total = max((-(-length // stride) - 1) * stride + span - length, 0)
            before = total // 2 if mode == "SAME_UPPER" else total - total // 2
            after = total - before
        last_start = -(-(before + length + after - span) // stride) * stride
        has_overhang = op.get("ceil_mode") and last_start < before + length
        pads.append((before, after))
        overhang.append((0, last_start + span - before - length - after if has_overhang else 0))
    return _Window(size, strides, dilations, pads, overhang)


def _filtered(
    op: Operation, x: Node, kernel: NDArray[Any], strides: Shape, dilations: Shape
) -> Node:
    """Convolve a padded (events, channels, *axes) with (filters, channels a group, *taps)."""
    bias = op.constant(2, "bias") if op.optional(2) else 0.0
    # The events are one more axis, along which the kernel has one tap.
    taps, x = np.moveaxis(kernel, (1, 0), (-2, -1))[None], _moved(x, 1, -1)
    return _moved(
        convolve(x, taps, bias, (1, *strides), (1, *dilations), op.get("group", 1)), -1, 1
    )


def _convolve(op: Operation) -> Node:
    kernel = op.constant(1, "kernel")
    window = _window(op, kernel.shape[2:])
    x = pad(op.x, [(0, 0), (0, 0), *window.pads])
    return _filtered(op, x, kernel, window.strides, window.dilations)


def _convolve_transposed(op: Operation) -> Node:
    """Spread the input out with zeros, and convolve it with the mirrored kernel."""
    if op.get("output_shape") or op.get("auto_pad", "").startswith("SAME"):
        raise KozaError("koza takes a transposed convolution only with explicit pads")
    kernel, x = op.constant(1, "kernel"), op.x
    window = _window(op, kernel.shape[2:])
    for axis, (taps, stride, dilation, (before, after), _) in enumerate(zip(*window, strict=True)):
        reach, length = (taps - 1) * dilation, x.shape[axis + 2]
        extra = op.get("output_padding", [0, 0])[axis]
        require_size((size := (length - 1) * stride + 1 + 2 * reach + extra - before - after,))
        source, offset = np.divmod(np.arange(size) + before - reach, stride)
        is_filled = (offset == 0) & (source >= 0) & (source < length)
        with_zero = pad(x, [(0, int(each == axis + 2)) for each in range(len(x.shape))])
        x = take(with_zero, np.where(is_filled, source, length), axis + 2)
    mirrored = np.flip(kernel, tuple(range(2, kernel.ndim)))
    by_filter = np.vstack([part.swapaxes(0, 1) for part in np.split(mirrored, op.get("group", 1))])
    return _filtered(op, x, by_filter, (1,) * len(window.size), window.dilations)


def _moved(x: Node, axis: int, place: int) -> Node:
    return rearrange(lambda a: np.moveaxis(a, axis, place), x)


def _patches(x: Node, window: _Window, filler: float, beyond: float) -> Node:
    """Turn (events, channels, *axes) into (events, *positions, taps, channels)."""
    x = _moved(x, 1, -1)
    for widths, value in (window.pads, filler), (window.overhang, beyond):
        x = pad(x, [(0, 0), *widths, (0, 0)], value)
    return windows(x, (1, *window.size), (1, *window.strides), (1, *window.dilations))


def _max_pool(op: Operation) -> Node:
    window = _window(op, tuple(op.get("kernel_shape")))
    peaks = reduce("max", _patches(op.x, window, -np.inf, -np.inf), [-2])
    return _moved(peaks, -1, 1)


def _average_pool(op: Operation) -> Node:
    window = _window(op, tuple(op.get("kernel_shape")))
    ones = as_node(np.ones((1, 1, *op[0].shape[2:])))
    counts = reduce("sum", _patches(ones, window, op.get("count_include_pad", 0), 0), [-2])
    means = reduce("sum", _patches(op.x, window, 0, 0), [-2]) / counts
    return _moved(means, -1, 1)


OPERATORS: dict[str, Operator] = {
    "MatMul": lambda op: _product(op[0], op[1]),
    "Gemm": _gemm,
    "Einsum": _einsum,
    "Conv": _convolve,
    "ConvTranspose": _convolve_transposed,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
}
