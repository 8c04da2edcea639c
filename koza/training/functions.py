"""The activations that can be trained are numpy calls that work in place.

They are those that every format can express. Each one's derivative follows from its output alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from koza.errors import KozaError, listing
from koza.model import Activation

Array = NDArray[Any]
Program = list[partial[Any]]
"""These calls are bound to their buffers once and then run at every step. On a small network the
cost of a step is the number of its calls, so none of them allocates, slices or converts. A long run
translates them for the interpreter, which must know each function, and takes contiguous arrays."""

LEAK = 0.1


def run(program: Program) -> None:
    for call in program:
        call()


def buffer(shape: int | tuple[int, ...], dtype: DTypeLike, value: ArrayLike = 1.0) -> Array:
    """Make an array that starts on a cache line, which numpy's own do only by chance."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    array = memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
    array[...] = value
    return array


def assign(array: Array, values: Array) -> partial[Any]:
    return partial(array.__setitem__, ..., values)


def in_place(function: np.ufunc, array: Array, operand: Array | float) -> partial[Any]:
    """Bind `array = function(array, operand)`. A Python number would be converted at each call."""
    return partial(function, array, np.asarray(operand, array.dtype), array)


def at_least(array: Array, least: Array | float) -> partial[Any]:
    """`maximum` wants `out` by name, and is vectorised only for two whole arrays."""
    bound = least if isinstance(least, np.ndarray) else np.full_like(array, least)
    return partial(np.maximum, array, bound, out=array)


def take_next(values: Array, position: Array, out: Array) -> None:
    """Give another of the values at each step."""
    out[0] = values[position[0]]
    position[0] += 1


Tanh = Callable[[Array], Program]


class Function(NamedTuple):
    apply: Callable[[Array, Tanh], Program]  # in place, with this form of tanh if it needs one
    derivative: Callable[[Array, Array], Program]  # (outputs, where to write)


def numpy_tanh(z: Array) -> Program:
    return [partial(np.tanh, z, z)]


def sigmoid(z: Array, tanh: Tanh = numpy_tanh) -> Program:
    # Through tanh, which neither overflows nor leaves denormal numbers behind.
    halve = in_place(np.multiply, z, 0.5)
    return [halve, *tanh(z), halve, in_place(np.add, z, 0.5)]


def _sigmoid_derivative(y: Array, derivative: Array) -> Program:
    return [partial(np.square, y, derivative), partial(np.subtract, y, derivative, derivative)]


def _tanh_derivative(y: Array, derivative: Array) -> Program:
    return [
        partial(np.square, y, derivative),
        partial(np.subtract, np.ones((), y.dtype), derivative, derivative),
    ]


def _relu_derivative(y: Array, derivative: Array) -> Program:
    return [partial(np.greater, y, np.zeros((), y.dtype), derivative)]


def _leaky_relu(z: Array, _: Tanh) -> Program:
    leaked = np.empty_like(z)
    leak = np.asarray(LEAK, z.dtype)
    return [partial(np.multiply, z, leak, leaked), at_least(z, leaked)]


def _leaky_relu_derivative(y: Array, derivative: Array) -> Program:
    return [*_relu_derivative(y, derivative), at_least(derivative, LEAK)]


FUNCTIONS = {
    Activation.TANH: Function(lambda z, tanh: tanh(z), _tanh_derivative),
    Activation.SIGMOID: Function(sigmoid, _sigmoid_derivative),
    Activation.RELU: Function(lambda z, _: [at_least(z, 0)], _relu_derivative),
    Activation.LEAKY_RELU: Function(_leaky_relu, _leaky_relu_derivative),
    Activation.LINEAR: Function(lambda z, _: [], lambda y, derivative: []),
}


def trainable(name: str) -> Activation:
    """Find the activation of this name."""
    spelling = str(name).lower().replace("_", " ").replace("-", " ")
    if spelling not in FUNCTIONS:
        known = listing(map(str, FUNCTIONS))
        raise KozaError(f"koza cannot train the activation {name!r}; it has {known}")
    return Activation(spelling)
