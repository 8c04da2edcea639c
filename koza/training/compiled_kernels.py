"""numba computes the parts of a step in which numpy is slowest. Only long runs import this."""

from functools import partial

import numba
import numpy as np

from koza.model.evaluator import activations
from koza.model.evaluator.compiling import compiled
from koza.training.functions import Array, Program

_ONE = np.float32(1)


def tanh(z: Array) -> Program:
    """Bind `z = tanh(z)`, for a contiguous array."""
    return [partial(activations.tanh, z.reshape(-1), _ONE)]


@compiled
def times_tanh_derivative(deltas: Array, outputs: Array) -> None:
    d, y = deltas.reshape(-1), outputs.reshape(-1)
    for index in range(len(d)):
        d[index] *= _ONE - y[index] * y[index]


@compiled
def row_products(left: Array, right: Array, out: Array) -> None:
    """Compute `left @ right.T`. For few and long rows, BLAS spends most on repacking them."""
    for i in range(0, len(left), 3):
        for j in range(0, len(right), 3):
            _tile(left, right, out, i, j)


@numba.njit(fastmath={"contract", "reassoc"})
def _tile(left: Array, right: Array, out: Array, i: int, j: int) -> None:
    """Keep three by three sums in registers. At an edge, the last row stands in for the missing."""
    i1, i2 = min(i + 1, len(left) - 1), min(i + 2, len(left) - 1)
    j1, j2 = min(j + 1, len(right) - 1), min(j + 2, len(right) - 1)
    au = av = aw = bu = bv = bw = cu = cv = cw = np.float32(0)
    for event in range(left.shape[1]):
        a, b, c = left[i, event], left[i1, event], left[i2, event]
        u, v, w = right[j, event], right[j1, event], right[j2, event]
        au, av, aw = au + a * u, av + a * v, aw + a * w
        bu, bv, bw = bu + b * u, bv + b * v, bw + b * w
        cu, cv, cw = cu + c * u, cv + c * v, cw + c * w
    out[i, j], out[i, j1], out[i, j2] = au, av, aw
    out[i1, j], out[i1, j1], out[i1, j2] = bu, bv, bw
    out[i2, j], out[i2, j1], out[i2, j2] = cu, cv, cw
