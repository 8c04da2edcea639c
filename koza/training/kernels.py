"""Matrix products and tanh take the form that is quickest for their size and the processor."""

from collections.abc import Set
from functools import partial
from typing import NamedTuple

import numpy as np

from koza.model import Activation
from koza.training.functions import FUNCTIONS, Array, Program, assign, buffer, numpy_tanh

# On these processors, OpenBLAS spares a small product the repacking of its operands.
_SMALL_MATRIX_CORES = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_MOST_EVENTS = 128  # in a larger batch, the repacking pays
_MOST_COMPILED_WEIGHTS = 2000  # of a layer; BLAS is quicker at the gradient of a larger one


class Kernels(NamedTuple):
    """These choices change the speed of a step, and the last bits of its result."""

    in_strips: bool = False
    is_compiled: bool = False

    def product(self, left: Array, right: Array, out: Array) -> Program:
        return (product_in_strips if self.in_strips else product)(left, right, out)

    def gradient(self, deltas: Array, inputs: Array, out: Array) -> Program:
        """Bind `out = deltas @ inputs.T`."""
        if self.is_compiled and out.size <= _MOST_COMPILED_WEIGHTS:
            from koza.training.compiled_kernels import row_products

            return row_products(deltas, inputs, out)
        return self.product(deltas, inputs.T, out)

    def activate(self, function: Activation, z: Array) -> Program:
        if self.is_compiled:
            from koza.training.compiled_kernels import tanh

            return FUNCTIONS[function].apply(z, tanh)
        return FUNCTIONS[function].apply(z, numpy_tanh)


def product(left: Array, right: Array, out: Array) -> Program:
    """Bind `out = left @ right`."""
    # `dot` is quicker to call and at outer products, but spends a pass on clearing `out`.
    if out.size < 8192 or len(right) <= 1:
        return [partial(left.dot, right, out)]
    return [partial(np.matmul, left, right, out)]


def product_in_strips(left: Array, right: Array, out: Array) -> Program:
    """Do as `product` does, from as few rows of `left` at a time as make a small product."""
    height = _SMALL // max(right.size, 1) // _KERNEL_ROWS * _KERNEL_ROWS
    if not 2 * _KERNEL_ROWS <= height < len(left):
        return product(left, right, out)
    program = []
    if not right.flags.c_contiguous:
        given, right = right, buffer(right.shape, right.dtype)
        program.append(assign(right, given))
    end = len(left) // height * height
    strips, outs = (each[:end].reshape(-1, height, each.shape[1]) for each in (left, out))
    program.append(partial(np.matmul, strips, right, outs))
    if end < len(left):
        program.append(partial(np.matmul, left[end:], right, out[end:]))
    return program


def strips_pay(blas_cores: Set[str], threads: int, batch_size: int) -> bool:
    return bool(blas_cores & _SMALL_MATRIX_CORES) and threads == 1 and batch_size <= _MOST_EVENTS
