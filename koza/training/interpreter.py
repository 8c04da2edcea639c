"""Compiled code runs a program that has been translated into instructions, without Python.

It knows nothing of networks, so it is compiled once for all shapes, losses and optimisers.
"""

import ctypes
import math
import zlib
from collections.abc import Callable
from enum import IntEnum, auto
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding
from numba import carray, types
from numba.extending import get_cython_function_address, intrinsic
from numpy.lib.stride_tricks import as_strided

from koza.model.evaluator import activations
from koza.model.evaluator.compiling import compiled, inlined
from koza.training import compiled_kernels, products
from koza.training.functions import Array, take_next

binding.add_symbol("koza_sgemm", get_cython_function_address("scipy.linalg.cython_blas", "sgemm"))
_sgemm = types.ExternalFunction("koza_sgemm", types.void(*[types.intp] * 13))
_take_next = inlined(take_next)


def _from_numpy(name: str) -> Any:
    """Find a function of numpy's C interface that takes a bit generator, a count and an array.

    numba would take the generator itself, but crashes if Ctrl-C comes while it unpacks one.
    """
    function = ctypes.CDLL(np.random._generator.__file__)[name]
    binding.add_symbol(f"koza_{name}", ctypes.cast(function, ctypes.c_void_p).value)
    return types.ExternalFunction(f"koza_{name}", types.void(types.uintp, types.intp, types.uintp))


_fill_uniform = _from_numpy("random_standard_uniform_fill_f")
_fill_normal = _from_numpy("random_standard_normal_fill_f")


class Operation(IntEnum):
    """Most are named after the function that they stand for."""

    # These change their first operand, as in `a += b`.
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MAXIMUM = auto()
    GREATER = auto()
    GREATER_EQUAL = auto()
    SQUARE = auto()
    SQRT = auto()
    EXP = auto()
    TANH = auto()
    TIMES_TANH_DERIVATIVE = auto()
    RANDOM = auto()
    STANDARD_NORMAL = auto()
    COPY = auto()
    COPY_STRIDED = auto()

    # These take the arguments of their function.
    TILED_PRODUCT = auto()
    ROW_PRODUCTS = auto()
    SGEMM = auto()
    TAKE_NEXT = auto()
    SIGNAL = auto()
    WAIT = auto()


def describe(operand: Array) -> tuple[int, ...]:
    """Give the address, the shape and the strides by which an instruction knows an array."""
    matrix = np.atleast_2d(operand)
    return matrix.ctypes.data, *matrix.shape, *matrix.strides


def _watching_kernels(function: Callable[..., Any]) -> Callable[..., Any]:
    """numba's cache, which goes by name, would not notice a change in the kernels' files."""
    sources = (Path(str(each.__file__)).read_bytes() for each in (compiled_kernels, products))
    function.__qualname__ += f"_{zlib.crc32(b''.join(sources)):08x}"
    return function


@compiled
@_watching_kernels
def run_on_each(
    operations: Array, operands: Array, random: int, current: Array, batches: Array
) -> None:
    """Copy each batch to `current`, and run the instructions. `random` is an address."""
    for step in range(len(batches)):
        _copy(current.reshape(-1), batches[step].reshape(-1))
        for index, operation in enumerate(operations):
            if operation <= Operation.COPY:
                _change(operation, _flat(operands[index, 0]), _flat(operands[index, 1]), random)
            else:
                _call(operation, operands[index])


def _in_place(of_numbers: Callable[[float, float], float]) -> Callable[[Array, Array], None]:
    """Make a kernel for `a = of_numbers(a, b)`, where `b` is like `a` or has one number."""
    function = inlined(of_numbers)

    def kernel(a: Array, b: Array) -> None:
        if len(b) == 1:
            number = b[0]
            for i in range(len(a)):
                a[i] = function(a[i], number)
        else:
            for i in range(len(a)):
                a[i] = function(a[i], b[i])

    return inlined(kernel)


_add = _in_place(lambda a, b: a + b)
_subtract = _in_place(lambda a, b: a - b)
_multiply = _in_place(lambda a, b: a * b)
_divide = _in_place(lambda a, b: a / b)
_maximum = _in_place(lambda a, b: a if (a >= b) | (a != a) else b)  # NaN wins, as in numpy
_greater = _in_place(lambda a, b: a > b)
_greater_equal = _in_place(lambda a, b: a >= b)


@inlined
def _change(operation: int, a: Array, b: Array, random: int) -> None:
    if operation == Operation.ADD:
        _add(a, b)
    elif operation == Operation.SUBTRACT:
        _subtract(a, b)
    elif operation == Operation.MULTIPLY:
        _multiply(a, b)
    elif operation == Operation.DIVIDE:
        _divide(a, b)
    elif operation == Operation.MAXIMUM:
        _maximum(a, b)
    elif operation == Operation.GREATER:
        _greater(a, b)
    elif operation == Operation.GREATER_EQUAL:
        _greater_equal(a, b)
    elif operation == Operation.SQUARE:
        for i in range(len(a)):
            a[i] *= a[i]
    elif operation == Operation.SQRT:
        for i in range(len(a)):
            a[i] = math.sqrt(a[i])
    elif operation == Operation.EXP:
        for i in range(len(a)):
            a[i] = activations.exp_plus(a[i], np.float32(0))
    elif operation == Operation.TANH:
        activations.tanh(a, np.float32(1))
    elif operation == Operation.TIMES_TANH_DERIVATIVE:
        compiled_kernels.times_tanh_derivative(a, b)
    elif operation == Operation.RANDOM:
        _fill_uniform(random, len(a), a.ctypes.data)
    elif operation == Operation.STANDARD_NORMAL:
        _fill_normal(random, len(a), a.ctypes.data)
    elif operation == Operation.COPY:
        _copy(a, b)


@inlined
def _call(operation: int, operands: Array) -> None:
    a, b, c = operands[0], operands[1], operands[2]
    if operation == Operation.TILED_PRODUCT:
        panel, rows = _matrix(operands[3]), _integers(operands[4])
        products.tiled_product(_strided(a), _matrix(b), _matrix(c), panel, rows)
    elif operation == Operation.ROW_PRODUCTS:
        products.row_products(_matrix(a), _matrix(b), _matrix(c))
    elif operation == Operation.SGEMM:
        p = operands[:, 0]
        _sgemm(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11], p[12])
    elif operation == Operation.COPY_STRIDED:
        target, source = _matrix(a), _strided(b)
        for index in np.ndindex(target.shape):
            target[index] = source[index]
    elif operation == Operation.TAKE_NEXT:
        _take_next(_flat(a), _integers(b), _flat(c))
    elif operation == Operation.SIGNAL:
        compiled_kernels.signal(_integers(a))
    elif operation == Operation.WAIT:
        compiled_kernels.wait(_integers(a), _integers(b))


@inlined
def _copy(a: Array, b: Array) -> None:
    for i in range(len(a)):
        a[i] = b[i]


@inlined
def _flat(operand: Array) -> Array:
    return carray(_pointer(operand[0]), operand[1] * operand[2], np.float32)


@inlined
def _matrix(operand: Array) -> Array:
    return carray(_pointer(operand[0]), (operand[1], operand[2]), np.float32)


@inlined
def _strided(operand: Array) -> Array:
    return as_strided(_flat(operand), (operand[1], operand[2]), (operand[3], operand[4]))


@inlined
def _integers(operand: Array) -> Array:
    return carray(_pointer(operand[0]), operand[2], np.int64)


@intrinsic
def _pointer(_: Any, address: Any) -> tuple[Any, Any]:
    def generate(context: Any, code: Any, _: Any, given: Any) -> Any:
        return code.inttoptr(given[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), generate
