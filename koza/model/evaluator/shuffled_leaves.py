"""AVX-512 looks up the leaves of small trees in its registers, for eight events at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator.compiling import arrays_of, element, repeated, vector_at, vector_bits

MOST_LEAVES = 64  # with more, a load for each event is as quick
LEAVES_AT_ONCE = 16  # so many are read, also beyond the last tree
_LANES, _EVENTS = 8, 64

_DOUBLES, _INDICES = ir.VectorType(ir.DoubleType(), _LANES), ir.VectorType(cgutils.intp_t, _LANES)
_SHUFFLE = ir.FunctionType(_DOUBLES, [_DOUBLES, _INDICES, _DOUBLES])


@intrinsic
def add_by_shuffles(
    _: Any, totals: Any, values: Any, firsts: Any, n_leaves: Any, reached: Any, n_events: Any
) -> tuple[Any, Any]:
    """Do as `add_leaves` does for leaves of one number, and tell whether the processor could."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> Any:
        if vector_bits(context) < 512:
            return cgutils.false_bit
        totals, values, firsts, n_leaves, reached = arrays_of(context, code, signature, given[:5])
        number, length = cgutils.intp_t, code.extract_value(reached.shape, 1)
        name = "llvm.x86.avx512.vpermi2var.pd.512"
        shuffle = cgutils.get_or_insert_function(code.module, _SHUFFLE, name)

        def vectors(array: Any, start: Any, count: int) -> list[Any]:
            places = (code.add(start, number(step)) for step in range(0, count, _LANES))
            return [vector_at(code, array, place, _LANES) for place in places]

        def add_tree(tree: Any, event: Any, sums: list[Any]) -> None:
            row = vectors(reached, code.add(code.mul(tree, length), event), _EVENTS)
            leaves = [code.zext(code.load(each, align=1), _INDICES) for each in row]
            parts = number(0), element(code, n_leaves, tree), number(LEAVES_AT_ONCE)
            with cgutils.for_range_slice(code, *parts) as (first, _):
                start = code.add(element(code, firsts, tree), first)
                low, high = (code.load(x, align=8) for x in vectors(values, start, LEAVES_AT_ONCE))
                for leaf, total in zip(leaves, sums, strict=True):
                    part = code.and_(leaf, _INDICES([-LEAVES_AT_ONCE] * _LANES))
                    is_here = code.icmp_signed("==", part, repeated(code, first, _LANES))
                    added = code.fadd(code.load(total), code.call(shuffle, [low, leaf, high]))
                    code.store(code.select(is_here, added, code.load(total)), total)

        with cgutils.for_range_slice(code, number(0), given[5], number(_EVENTS)) as (event, _):
            places = vectors(totals, event, _EVENTS)
            sums = [cgutils.alloca_once_value(code, code.load(each, align=8)) for each in places]
            with cgutils.for_range(code, firsts.nitems) as tree:
                add_tree(tree.index, event, sums)
            for total, place in zip(sums, places, strict=True):
                code.store(code.load(total), place, align=8)
        return cgutils.true_bit

    return types.boolean(totals, values, firsts, n_leaves, reached, types.intp), generate
