"""These functions stand for those of TensorFlow and keras.ops that are applied to a tensor.

They take tensors and plain values. Axes count that of the events, which they must leave alone.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks.keras.activations import NAMED
from koza.frameworks.keras.tensors import Tensor, cast
from koza.model import building
from koza.model.arrays import to_float32
from koza.model.operators import Node, apply, as_node, require_size
from koza.spec.fields import Field
from koza.spec.json_values import numbers

_EVENTS = object()  # the number of events, as tf.shape gives it
_MANY = 1 << 36
_MIXES_EVENTS = "acts on the axis of the events, so a score would depend on the other events"


def _elementwise(function: Callable[..., Node], *operands: Any, is_test: bool = False) -> Tensor:
    tensors = [x for x in operands if isinstance(x, Tensor)]
    [rank, *others] = {len(x.node.shape) for x in tensors}
    if others:
        raise KozaError(_MIXES_EVENTS)
    is_double = any(getattr(x, "dtype", None) == "float64" for x in operands)
    are_flags = all(x.dtype == "bool" for x in tensors)

    def node_of(operand: Any) -> Node:
        if isinstance(operand, Tensor):
            return operand.node
        values = numbers(Field(operand, "a constant"))
        values = values.squeeze(0) if values.ndim == rank + 1 else values
        if values.ndim > rank:
            raise KozaError(_MIXES_EVENTS)
        return as_node(values if is_double else to_float32(values))

    if are_flags and not is_test and len(tensors) > 1:
        raise KozaError("koza does not convert arithmetic on two conditions; cast them to floats")
    node = function(*map(node_of, operands))
    if is_test or is_double:
        return Tensor(node, "bool" if is_test else "float64")
    return Tensor(node, "int" if all(x.dtype == "int" for x in tensors) else "float32")


def _unary(function: Callable[[Node], Node], is_test: bool = False) -> Callable[..., Tensor]:
    return lambda x: _elementwise(function, x, is_test=is_test)


def _binary(function: Callable[..., Node], is_test: bool = False) -> Callable[..., Tensor]:
    return lambda x, y: _elementwise(function, x, y, is_test=is_test)


def _row(name: str) -> Callable[..., Node]:
    return partial(apply, name)


def _axes(x: Tensor, axis: Any) -> list[int]:
    rank = len(x.node.shape)
    axes = [0] if axis is None else numbers(Field(axis, "axis"), whole=True).ravel().tolist()
    if 0 in axes or -rank - 1 in axes:
        raise KozaError(_MIXES_EVENTS)
    return [n - 1 if n > 0 else n for n in axes]


def _reduce(reduction: Any, x: Tensor, axis: Any = None, keepdims: bool = False) -> Tensor:
    if reduction == "mean" and x.dtype == "int":  # TensorFlow rounds it, and keras.ops does not
        raise KozaError("koza does not convert the mean of whole numbers; cast them to floats")
    node = building.reduce(reduction, x.node, _axes(x, axis), bool(keepdims))
    return Tensor(
        node, "float32" if x.dtype == "bool" and reduction in ("sum", "mean") else x.dtype
    )


def _reduce_flags(reduction: str, x: Tensor, axis: Any = None, keepdims: bool = False) -> Tensor:
    return _reduce(reduction, cast(x, "bool"), axis, keepdims)


def _softmax(x: Tensor, axis: Any = -1) -> Tensor:
    [own] = _axes(x, axis)
    return Tensor(building.softmax(x.node, own), x.dtype)


def _gelu(x: Tensor, approximate: bool = False) -> Tensor:
    def with_tanh(z: Node) -> Node:
        return z * (1 + apply("tanh", math.sqrt(2 / math.pi) * (z + 0.044715 * z * z * z))) / 2

    return _elementwise(with_tanh if approximate else _row("gelu"), x)


def _filled(value: float, x: Tensor, dtype: str | None = None) -> Tensor:
    return cast(Tensor(as_node(np.full(x.node.shape, value)), x.dtype), dtype or x.dtype)


def _move(arrange: Callable[..., Any], *tensors: Tensor) -> Tensor:
    """Run a numpy function on a batch of two events, to see what it does to each."""

    def arrange_one(*parts: NDArray[Any]) -> NDArray[Any]:
        moved = arrange(*(np.stack([part, ~part]) for part in parts))
        require_size(moved.shape[1:])
        if moved.shape[:1] != (2,) or (moved[0] < 0).any() or (moved[0] != ~moved[1]).any():
            raise KozaError(_MIXES_EVENTS)
        return moved[0]

    dtypes = [x.dtype for x in tensors]
    dtype = max(dtypes, key=("bool", "int", "float32", "float64").index)
    return Tensor(building.rearrange(arrange_one, *(x.node for x in tensors)), dtype)


def _get_item(x: Any, key: Any) -> Any:
    def part(item: Any) -> Any:
        return slice(item["start"], item["stop"], item["step"]) if isinstance(item, dict) else item

    parts = tuple(map(part, key if isinstance(key, list) else [key]))
    if isinstance(x, list):  # a shape
        return np.array(x, object)[*parts, ...].tolist()
    if not all(each in (None, ...) or isinstance(each, int | slice) for each in parts):
        raise KozaError("koza converts only slices and fixed positions as an index")
    # A bound such as [:100] shows only in a large batch, which a view gives for free.
    if np.broadcast_to(False, (_MANY, *x.node.shape))[parts].shape[:1] != (_MANY,):
        raise KozaError(_MIXES_EVENTS)
    return _move(lambda a: a[parts], x)


def _reshape(x: Tensor, shape: Sequence[Any]) -> Tensor:
    if shape[0] not in (-1, _EVENTS):
        raise KozaError("fixes the number of events; reshape to -1 events")
    return _move(lambda a: a.reshape(2, *shape[1:]), x)


def _stack(values: list[Any], axis: int = 0) -> Any:
    if not any(isinstance(each, Tensor) for each in values):  # a shape
        return values
    return _move(lambda *parts: np.stack(parts, axis), *values)


def _pieces(x: Tensor, indices: Sequence[Any], axis: int) -> list[Tensor]:
    [own] = _axes(x, axis)
    return [Tensor(building.take(x.node, index, own), x.dtype) for index in indices]


def _positions(x: Tensor, axis: int) -> NDArray[Any]:
    [own] = _axes(x, axis)
    return np.arange(x.node.shape[own])


def _split(x: Tensor, axis: int = 0, *, sections: Any = None, sizes: Any = None) -> list[Tensor]:
    """keras.ops is told where to cut, and TensorFlow the sizes, of which one may be -1."""
    positions = _positions(x, axis)
    if isinstance(sizes, list):
        sections = np.cumsum([len(positions) - sum(sizes) - 1 if n < 0 else n for n in sizes])[:-1]
    return _pieces(x, np.split(positions, sizes if sections is None else sections), axis)


def _take(x: Tensor, indices: Any, axis: int = 0, batch_dims: int = 0) -> Tensor:
    if batch_dims or isinstance(indices, Tensor):
        raise KozaError("koza converts only a gather at fixed positions")
    return _pieces(x, [numbers(Field(indices, "indices"), whole=True)], axis)[0]


def _repeat(x: Tensor, repeats: Any, axis: int = 0) -> Tensor:
    require_size((x.node.size, int(np.max(repeats))))
    return _take(x, _positions(x, axis).repeat(repeats), axis)


def _tile(x: Tensor, repeats: list[int]) -> Tensor:
    require_size((x.node.size, *repeats))
    return _move(lambda a: np.tile(a, repeats), x)


def _axis(axis: Any) -> Any:
    return tuple(axis) if isinstance(axis, list) else axis


_PLAIN = """negative abs square sqrt sign floor ceil exp expm1 log log1p log2 log10 erf sin cos tan
    arcsin arccos arctan sinh cosh arcsinh arccosh arctanh"""
_ACTIVATIONS = "relu selu silu softplus softsign sigmoid tanh"
_ARITHMETIC = "add subtract multiply divide power minimum maximum arctan2"
_TESTS = "less less_equal equal logical_and logical_or"

OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(_row(name)) for name in _PLAIN.split()},
    **{name: _unary(NAMED[name]) for name in _ACTIVATIONS.split()},
    **{name: _binary(_row(name)) for name in _ARITHMETIC.split()},
    **{name: _binary(_row(name), is_test=True) for name in _TESTS.split()},
    "greater": _binary(lambda x, y: apply("less", y, x), is_test=True),
    "greater_equal": _binary(lambda x, y: apply("less_equal", y, x), is_test=True),
    "not_equal": _binary(lambda x, y: apply("logical_not", apply("equal", x, y)), is_test=True),
    "logical_not": _unary(_row("logical_not"), is_test=True),
    "reciprocal": _unary(lambda x: 1 / x),
    "rsqrt": _unary(lambda x: 1 / apply("sqrt", x)),
    "squared_difference": _binary(lambda x, y: apply("square", x - y)),
    "divide_no_nan": _binary(lambda x, y: apply("where", y, x / y, 0)),
    "where": lambda condition, x, y: _elementwise(_row("where"), condition, x, y),
    "clip": lambda x, low, high: _elementwise(building.clip, x, low, high),
    "leaky_relu": lambda x, alpha=0.2: _elementwise(_row("leaky_relu"), x, alpha),
    "elu": lambda x, alpha=1.0: _elementwise(_row("elu"), x, alpha),
    "gelu": _gelu,
    "softmax": _softmax,
    "cast": lambda x, dtype: cast(Tensor(x.node, x.dtype), dtype),
    "identity": lambda x: Tensor(x.node, x.dtype),
    "zeros_like": partial(_filled, 0.0),
    "ones_like": partial(_filled, 1.0),
    **{name: partial(_reduce, name) for name in ("sum", "mean", "prod", "max", "min")},
    "any": partial(_reduce_flags, "max"),
    "all": partial(_reduce_flags, "min"),
    "shape": lambda x, out_type=None: [_EVENTS, *x.node.shape],
    "get_item": _get_item,
    "reshape": _reshape,
    "broadcast_to": lambda x, shape: _move(lambda a: np.broadcast_to(a, (2, *shape[1:])), x),
    "expand_dims": lambda x, axis: _move(lambda a: np.expand_dims(a, _axis(axis)), x),
    "squeeze": lambda x, axis=None: _move(lambda a: a.squeeze(_axis(axis)), x),
    "transpose": lambda x, axes=None, conjugate=False: _move(lambda a: a.transpose(axes), x),
    "concatenate": lambda values, axis=0: _move(lambda *a: np.concatenate(a, axis), *values),
    "stack": _stack,
    "unstack": lambda x, axis=0, num=None: _pieces(x, list(_positions(x, axis)), axis),
    "split": _split,
    "take": _take,
    "repeat": _repeat,
    "tile": _tile,
}
