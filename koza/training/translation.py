"""A program's calls are translated into the interpreter's instructions.

So backpropagation and the optimisers are written once, as numpy's calls, and run either way.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from koza.training import interpreter
from koza.training.functions import Array, Program
from koza.training.interpreter import Operation

Instruction = tuple[Any, ...]  # an operation, and then its arrays

_MOST_OPERANDS = 13  # which BLAS's product takes


class CompiledLoop:
    """This runs a float32 program on each of many batches, which it first copies to `current`."""

    def __init__(self, program: Program, current: Array, random: np.random.Generator) -> None:
        # The table has only addresses, so these keep the arrays and the generator alive.
        self._bits = random.bit_generator
        self._instructions = [each for call in program for each in _translate(call)]
        operations = np.array([operation for operation, *_ in self._instructions], np.int64)
        operands = np.zeros((len(operations), _MOST_OPERANDS, 5), np.int64)
        for row, (_, *arrays) in zip(operands, self._instructions, strict=True):
            row[: len(arrays)] = [interpreter.describe(array) for array in arrays]
        self._arguments = operations, operands, self._bits.ctypes.bit_generator.value, current

    def __call__(self, batches: Array) -> None:
        interpreter.run_on_each(*self._arguments, batches)


def _translate(call: partial[Any]) -> Iterator[Instruction]:
    function, owner = call.func, getattr(call.func, "__self__", None)
    given = owner, *call.args, *call.keywords.values()
    arrays = [each for each in given if isinstance(each, np.ndarray)]
    if isinstance(function, np.ufunc) and function is not np.matmul:
        yield from _elementwise(function, *arrays)
    elif function.__name__ in ("dot", "matmul"):
        yield from _product(*arrays)
    elif function.__name__ == "__setitem__":
        yield _copy(*arrays)
    elif isinstance(owner, np.ufunc):  # a reduction over the rows
        (first, *others), out = arrays
        yield _copy(out, first)
        yield from ((_named_after(owner), out, row) for row in others)
    else:
        yield _named_after(function), *arrays


def _named_after(function: Any) -> Operation:
    return Operation[function.__name__.upper()]


def _copy(target: Array, source: Array) -> Instruction:
    return Operation.COPY if source.flags.c_contiguous else Operation.COPY_STRIDED, target, source


def _elementwise(function: np.ufunc, *arrays: Array) -> Iterator[Instruction]:
    """Work in place: a compiler vectorises no loop whose result might be one of its operands."""
    first, *others, out = arrays
    if first is not out:
        if any(np.shares_memory(other, out) for other in others):
            others = [np.empty_like(out)]
            yield _copy(others[0], out)
        yield _copy(out, first)
    is_broadcast = any(other.size not in (1, out.size) for other in others)
    for part in out if is_broadcast else [out]:
        yield _named_after(function), part, *others


def _product(left: Array, right: Array, out: Array) -> Iterator[Instruction]:
    if left.ndim == 3:
        for strip, part in zip(left, out, strict=True):
            yield _blas_product(strip, right, part)
    else:
        yield _blas_product(left, right, out)


def _blas_product(left: Array, right: Array, out: Array) -> Instruction:
    """Fortran sees each matrix transposed, so it computes `out.T = right.T @ left.T`."""
    (right_form, right_step), (left_form, left_step), (_, step) = map(_layout, (right, left, out))
    sizes = (np.array(size, np.int32) for size in (*out.shape[::-1], len(right)))
    one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)
    factors = right, right_step, left, left_step
    return Operation.SGEMM, right_form, left_form, *sizes, one, *factors, zero, out, step


def _layout(matrix: Array) -> tuple[Array, Array]:
    """Tell BLAS whether a matrix is transposed, and how far apart its rows lie in memory."""
    form, rows = (b"N", matrix) if matrix.strides[1] == matrix.itemsize else (b"T", matrix.T)
    step = max(rows.strides[0] // rows.itemsize, rows.shape[1], 1)
    return np.array(form), np.array(step, np.int32)
