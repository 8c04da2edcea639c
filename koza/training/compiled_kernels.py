"""numba computes the parts of a step in which numpy is slowest. Only long runs import this."""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator import activations
from koza.model.evaluator.compiling import (
    arrays_of,
    compiled,
    element,
    prefetch,
    vector_at,
)
from koza.model.evaluator.shuffles import concatenated, transposed
from koza.training.functions import Array, Program

_ONE = np.float32(1)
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
    """Compute `out = matrix[events].T`, for at least `GATHERED_AT_ONCE` events and four columns."""
    for start in range(0, len(events), GATHERED_AT_ONCE):
        for event in events[start + 2 * GATHERED_AT_ONCE : start + 3 * GATHERED_AT_ONCE]:
            row = matrix.ctypes.data + event * matrix.strides[0]
            for offset in range(0, matrix.strides[0] + _CACHE_LINE - 1, _CACHE_LINE):
                _prefetch(row + min(offset, matrix.strides[0] - 1))
        first = min(start, len(events) - GATHERED_AT_ONCE)
        transpose_rows(matrix, events[first:], out, first)


@intrinsic
def transpose_rows(_: Any, matrix: Any, rows: Any, out: Any, first: Any) -> tuple[Any, Any]:
    """Copy `GATHERED_AT_ONCE` of these rows to the columns of `out` from the `first` on."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        number, (matrix, rows, out) = cgutils.intp_t, arrays_of(context, code, signature, given[:3])
        width, length = (code.extract_value(each.shape, 1) for each in (matrix, out))
        chosen = (element(code, rows, number(i)) for i in range(GATHERED_AT_ONCE))
        starts = [code.mul(code.sext(row, number), width) for row in chosen]
        last = code.sub(width, number(4))
        with cgutils.for_range_slice(code, number(0), width, number(4)) as (column, _):
            column = code.select(code.icmp_signed("<", column, last), column, last)
            places = (vector_at(code, matrix, code.add(start, column), 4) for start in starts)
            fours = [code.load(place, align=4) for place in places]
            vectors = transposed(code, [concatenated(code, fours[k::4]) for k in range(4)])
            for k, values in enumerate(vectors):
                start = code.add(code.mul(code.add(column, number(k)), length), given[3])
                code.store(values, vector_at(code, out, start, GATHERED_AT_ONCE), align=4)

    return types.void(matrix, rows, out, types.intp), generate


@intrinsic
def _prefetch(_: Any, address: Any) -> tuple[Any, Any]:
    def generate(_: Any, code: Any, __: Any, given: Any) -> None:
        prefetch(code, code.inttoptr(given[0], cgutils.voidptr_t))

    return types.void(types.intp), generate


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
