"""These matrix products suit a layer better than BLAS, which repacks both factors at each step."""

from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator.compiling import arrays_of, compiled, vector_bits
from koza.model.evaluator.dense import tile_sums
from koza.training.compiled_kernels import GATHERED_AT_ONCE, transpose_rows
from koza.training.functions import Array, Program, buffer

# The sums of a tile fill 12 of AVX2's 16 registers, or with four vectors 24 of AVX-512's 32.
_TILE_ROWS, LANES, _MOST_VECTORS = 6, 16, 4
_MOST_ROWS_WITHOUT_PANEL = 24  # which keeps rows that lie far apart from sharing cache lines
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def in_tiles(left: Array, right: Array, out: Array) -> Program:
    """Bind `out = left @ right`, for at least `LANES` columns and four terms."""
    panel = buffer((len(right), LANES * _MOST_VECTORS), right.dtype)
    if right.flags.c_contiguous:
        return [partial(tiled_product, left, right, out, panel, np.arange(0))]
    return [partial(tiled_product, left, right.T, out, panel, np.arange(right.shape[1]))]


@compiled
def tiled_product(left: Array, right: Array, out: Array, panel: Array, rows: Array) -> None:
    """Compute `left @ right`, or `left @ right[rows].T` if there are any.

    The last tiles overlap those before them.
    """
    n_columns, done = out.shape[1], 0
    while done < n_columns:
        n_vectors = min(_most_vectors(), -((done - n_columns) // LANES), n_columns // LANES)
        width = n_vectors * LANES
        first = min(done, n_columns - width)
        source, start = panel, 0
        if len(rows):
            for step in range(0, width, GATHERED_AT_ONCE):
                transpose_rows(right, rows[first + step :], panel, step)
        elif len(left) > _MOST_ROWS_WITHOUT_PANEL:
            for term in range(len(right)):
                for step in range(0, width, LANES):
                    _copy_vector(right, panel, term, first + step, step)
        else:
            source, start = right, first
        for row in range(0, len(left), _TILE_ROWS):
            _fill_tile(left, source, out, row, start, first, n_vectors)
        done += width


def _count_vectors(context: Any) -> int:
    return _MOST_VECTORS if vector_bits(context) == 512 else 1


@intrinsic
def _most_vectors(_: Any) -> tuple[Any, Any]:
    return types.intp(), lambda context, *_: cgutils.intp_t(_count_vectors(context))


def _elements(context: Any, code: Any, signature: Any, matrices: Any) -> list[Any]:
    """Give each of the first arguments a function from a row and a column to their address."""
    opened = zip(signature.args, arrays_of(context, code, signature, matrices), strict=False)
    return [partial(cgutils.get_item_pointer, context, code, *each) for each in opened]


@intrinsic
def _copy_vector(_: Any, source: Any, out: Any, row: Any, start: Any, to: Any) -> tuple[Any, Any]:
    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        (source, out), (row, start, to) = _elements(context, code, signature, given[:2]), given[2:]
        values = code.load(code.bitcast(source([row, start]), _VECTOR.as_pointer()), align=4)
        code.store(values, code.bitcast(out([row, to]), _VECTOR.as_pointer()), align=4)

    return types.void(source, out, *[types.intp] * 3), generate


@intrinsic
def _fill_tile(
    _: Any, left: Any, right: Any, out: Any, row: Any, start: Any, column: Any, n_vectors: Any
) -> tuple[Any, Any]:
    """Take `right` from the column `start` on. The last row stands in for the missing ones."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        left, right, out = _elements(context, code, signature, given[:3])
        (first, start, column, n_vectors), number = given[3:], cgutils.intp_t
        [opened] = arrays_of(context, code, signature, given[:1])
        n_rows, n_terms = cgutils.unpack_tuple(code, opened.shape)
        last = code.sub(n_rows, number(1))
        rows = [code.add(first, number(i)) for i in range(_TILE_ROWS)]
        rows = [code.select(code.icmp_signed("<", row, last), row, last) for row in rows]

        def fill(count: int) -> None:
            def vectors(address: Any) -> list[Any]:
                vector = code.bitcast(address, _VECTOR.as_pointer())
                return [code.gep(vector, [number(i)]) for i in range(count)]

            def terms(term: Any) -> tuple[list[Any], list[Any]]:
                weights = [code.load(left([row, term])) for row in rows]
                return weights, [code.load(x, align=4) for x in vectors(right([term, start]))]

            sums = tile_sums(code, [[_VECTOR(None)] * count] * _TILE_ROWS, n_terms, terms)
            for row, totals in zip(rows, sums, strict=True):
                for total, address in zip(totals, vectors(out([row, column])), strict=True):
                    code.store(total, address, align=4)

        for count in range(1, _count_vectors(context) + 1):
            with code.if_then(code.icmp_signed("==", n_vectors, number(count))):
                fill(count)

    return types.void(left, right, out, *[types.intp] * 4), generate


@compiled
def row_products(left: Array, right: Array, out: Array) -> None:
    """Compute `left @ right.T`. For few and long rows, BLAS spends most on repacking them."""
    for i in range(0, len(left), 3):
        for j in range(0, len(right), 3):
            _three_by_three(left, right, out, i, j)


@numba.njit(fastmath={"contract", "reassoc"})
def _three_by_three(left: Array, right: Array, out: Array, i: int, j: int) -> None:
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
