"""numba computes the parts of a step in which numpy is slowest. Only long runs import this."""

from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator import activations
from koza.model.evaluator.compiling import arrays_of, compiled, inlined, prefetch
from koza.model.evaluator.dense import tile_sums
from koza.training.functions import Array, Program

_ONE = np.float32(1)
_TILE_ROWS, TILE_EVENTS = 6, 16  # whose sums fill 12 of AVX2's 16 registers
GATHERED_AT_ONCE = 8  # events
_CACHE_LINE = 64  # bytes
_POLLS_BEFORE_NAPS = 3000  # about a millisecond
_NAP = 50  # microseconds

_sched_yield = types.ExternalFunction("sched_yield", types.intc())
_usleep = types.ExternalFunction("usleep", types.intc(types.uintc))


def tanh(z: Array) -> Program:
    """Bind `z = tanh(z)`, for a contiguous array."""
    return [partial(activations.tanh, z.reshape(-1), _ONE)]


@compiled
def times_tanh_derivative(deltas: Array, outputs: Array) -> None:
    d, y = deltas.reshape(-1), outputs.reshape(-1)
    for index in range(len(d)):
        d[index] *= _ONE - y[index] * y[index]


@compiled
def gather(matrix: Array, events: Array, out: Array) -> None:
    """Compute `out = matrix[events].T`, for at least `GATHERED_AT_ONCE` events."""
    for start in range(0, len(events), GATHERED_AT_ONCE):
        for event in events[start + 2 * GATHERED_AT_ONCE : start + 3 * GATHERED_AT_ONCE]:
            row = matrix.ctypes.data + event * matrix.strides[0]
            for offset in range(0, matrix.strides[0] + _CACHE_LINE - 1, _CACHE_LINE):
                _prefetch(row + min(offset, matrix.strides[0] - 1))
        first = min(start, len(events) - GATHERED_AT_ONCE)
        for column in range(matrix.shape[1]):
            for i in range(GATHERED_AT_ONCE):
                index = np.uintp(first + i)
                out[column, index] = matrix[np.uintp(events[index]), column]


@intrinsic
def _prefetch(_: Any, address: Any) -> tuple[Any, Any]:
    def generate(_: Any, code: Any, __: Any, given: Any) -> None:
        prefetch(code, code.inttoptr(given[0], cgutils.voidptr_t))

    return types.void(types.intp), generate


@inlined
def small_product(left: Array, right: Array, out: Array) -> None:
    """Compute `left @ right`, for at least a tile of events. The last tile overlaps the others."""
    n_events = right.shape[1]
    for row in range(0, len(left), _TILE_ROWS):
        for event in range(0, n_events, TILE_EVENTS):
            _product_tile(left, right, out, row, min(event, n_events - TILE_EVENTS))


@intrinsic
def _product_tile(_: Any, left: Any, right: Any, out: Any, row: Any, event: Any) -> tuple[Any, Any]:
    """Compute the tile that starts here. The last row stands in for the missing ones."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        number, vector = cgutils.intp_t, ir.VectorType(ir.FloatType(), TILE_EVENTS)
        arrays, (first, event) = arrays_of(context, code, signature, given[:3]), given[3:]
        left, right, out = (
            partial(cgutils.get_item_pointer, context, code, kind, array)
            for kind, array in zip(signature.args, arrays, strict=False)
        )
        n_rows, n_terms = cgutils.unpack_tuple(code, arrays[0].shape)
        last = code.sub(n_rows, number(1))
        rows = [code.add(first, number(i)) for i in range(_TILE_ROWS)]
        rows = [code.select(code.icmp_signed("<", row, last), row, last) for row in rows]

        def address(matrix: Any, row: Any) -> Any:
            return code.bitcast(matrix([row, event]), vector.as_pointer())

        def terms(term: Any) -> tuple[list[Any], list[Any]]:
            weights = [code.load(left([row, term])) for row in rows]
            return weights, [code.load(address(right, term), align=4)]

        sums = tile_sums(code, [[vector(None)]] * _TILE_ROWS, n_terms, terms)
        for row, [total] in zip(rows, sums, strict=True):
            code.store(total, address(out, row), align=4)

    return types.void(left, right, out, types.intp, types.intp), generate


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


@compiled
def signal(sent: Array) -> None:
    """Count one more signal to the other thread, which then sees all that this one has written."""
    _fence()
    sent[0] += 1


@compiled
def wait(sent: Array, received: Array) -> None:
    """Wait until the other thread has sent as many signals as this one."""
    polls = 0
    while received[0] < sent[0]:
        # A sleeper wakes late, but on a busy machine the other thread may need this very core.
        polls += 1
        if polls < _POLLS_BEFORE_NAPS:
            _sched_yield()
        else:
            _usleep(_NAP)
    _fence()


@intrinsic
def _fence(_: Any) -> tuple[Any, Any]:
    def generate(_: Any, code: Any, *__: Any) -> None:
        code.fence("acq_rel")

    return types.void(), generate
