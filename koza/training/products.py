"""Matrix products, in the form that is quickest for their size."""

from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from koza.training.functions import Array, Program, assign, buffer

# On these processors, OpenBLAS spares a small product the repacking of its operands.
_SPARING = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_SMALL = 1_000_000  # multiplications
_KERNEL_ROWS = 6
_MOST_EVENTS = 128  # in a larger batch, the repacking pays


def product(left: Array, right: Array, out: Array) -> Program:
    """`out = left @ right`."""
    # `dot` is quicker to call and at outer products, but spends a pass on clearing `out`.
    if out.size < 8192 or len(right) <= 1:
        return [partial(left.dot, right, out)]
    return [partial(np.matmul, left, right, out)]


def gains_by_strips(batch_size: int) -> bool:
    return batch_size <= _MOST_EVENTS and any(
        each.get("architecture") in _SPARING and each["num_threads"] == 1 for each in blas().info()
    )


def product_in_strips(left: Array, right: Array, out: Array) -> Program:
    """The same, from as few rows of `left` at a time as make a small product."""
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


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
