"""numba computes the two parts of a step in which numpy is slowest. Only long runs import this."""

from functools import partial

import numba
import numpy as np

from koza.model.evaluator.compiling import compiled
from koza.training.functions import Array, Program

# tanh(x) is x P(x²) / Q(x²) to a relative 2e-8 up to the limit, beyond which float32 has only 1.
_P = tuple(np.array([1.3419823e-8, 2.06612635e-5, 0.00349899614, 0.133839803, 1], np.float32))
_Q = tuple(np.array([7.80472987e-7, 3.29103847e-4, 0.0258902066, 0.467173018, 1], np.float32))
_LIMIT, _ONE = np.float32(9), np.float32(1)


def tanh(z: Array) -> Program:
    """Bind `z = tanh(z)`, for a contiguous array."""
    return [partial(_tanh_in_place, z.reshape(-1))]


def row_products(left: Array, right: Array, out: Array) -> Program:
    """Bind `out = left @ right.T`. For few and long rows, BLAS spends most on repacking them."""
    return [partial(_row_products, left, right, out)]


@compiled
def _tanh_in_place(values: Array) -> None:
    for index in range(len(values)):
        values[index] = _tanh(values[index])


@numba.njit(fastmath={"contract"}, error_model="numpy")
def _tanh(value: np.float32) -> np.float32:
    x = _clip(value, _LIMIT)
    s = x * x
    p = (((_P[0] * s + _P[1]) * s + _P[2]) * s + _P[3]) * s + _P[4]
    q = (((_Q[0] * s + _Q[1]) * s + _Q[2]) * s + _Q[3]) * s + _Q[4]
    return _clip(x * p / q, _ONE)


@numba.njit
def _clip(value: np.float32, limit: np.float32) -> np.float32:
    """Keep NaN, by which a run is known to have diverged."""
    value = limit if value > limit else value
    return -limit if value < -limit else value


@compiled
def _row_products(left: Array, right: Array, out: Array) -> None:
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
