"""Matrix products take the form that is quickest for their size."""

from collections.abc import Callable, Set
from functools import partial

import numpy as np

from koza.training.functions import Array, Program, assign, buffer

Product = Callable[[Array, Array, Array], Program]

# On these processors, OpenBLAS spares a small product the repacking of its operands.
_SPARING = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_MOST_EVENTS = 128  # in a larger batch, the repacking pays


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


def best_product(blas_kernels: Set[str], threads: int, batch_size: int) -> Product:
    pays = blas_kernels & _SPARING and threads == 1 and batch_size <= _MOST_EVENTS
    return product_in_strips if pays else product
