"""These helpers count the cuts that values reach. numba alone would not vectorise them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator.compiling import arrays_of, element, repeated, vector_at

WINDOW = 8  # so many neighbouring cuts are compared with one value at once
TOGETHER = 4 * WINDOW  # so many values are compared with one cut at once

_COUNTS = ir.VectorType(ir.IntType(32), WINDOW)
# Three rounds of adding these shuffles of two vectors leave the sum of vector i in lane i.
_MERGES = (
    ([0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    ([0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
    ([0, 1, 2, 3, 12, 13, 14, 15], [4, 5, 6, 7, 8, 9, 10, 11]),
)


@intrinsic
def count_spaced(
    _: Any, inputs: Any, starts: Any, cuts: Any, values: Any, ranks: Any, first: Any, step: Any
) -> tuple[Any, Any]:
    """Gather `inputs[starts]` for some events, and rank each value by every so many cuts.

    The true rank lies among the `step` cuts from that one on, which never run past the last cut.
    """

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        inputs, starts, cuts, values, ranks = arrays_of(context, code, signature, given[:5])
        first, step = given[5:]
        places = [code.add(first, first.type(each)) for each in range(0, TOGETHER, WINDOW)]
        vectors = []
        for place in places:
            vector = ir.VectorType(values.data.type.pointee, WINDOW)(None)
            for lane in map(first.type, range(WINDOW)):
                value = element(code, inputs, element(code, starts, code.add(place, lane)))
                vector = code.insert_element(vector, value, lane)
            code.store(vector, vector_at(code, values, place, WINDOW), align=4)
            vectors.append(vector)
        counts = [cgutils.alloca_once_value(code, _COUNTS(None)) for _ in places]
        spaced = code.sub(step, step.type(1)), cuts.nitems, step
        with cgutils.for_range_slice(code, *spaced) as (index, _):
            cut = repeated(code, element(code, cuts, index), WINDOW)
            for vector, count in zip(vectors, counts, strict=True):
                is_reached = code.zext(code.fcmp_ordered(">=", vector, cut), _COUNTS)
                code.store(code.add(code.load(count), is_reached), count)
        is_exact = code.icmp_signed("==", step, step.type(1))
        highest = code.select(is_exact, cuts.nitems, code.sub(cuts.nitems, step))
        step, highest = (
            repeated(code, code.trunc(each, _COUNTS.element), WINDOW) for each in (step, highest)
        )
        for place, count in zip(places, counts, strict=True):
            rank = code.mul(code.load(count), step)
            rank = code.select(code.icmp_signed("<", rank, highest), rank, highest)
            code.store(rank, vector_at(code, ranks, place, WINDOW), align=4)

    return types.none(inputs, starts, cuts, values, ranks, types.intp, types.intp), generate


@intrinsic
def count_in_windows(_: Any, values: Any, cuts: Any, ranks: Any, first: Any) -> tuple[Any, Any]:
    """Add `sum(value >= cuts[rank : rank + WINDOW])` to the ranks of as many events."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        values, cuts, ranks = arrays_of(context, code, signature, given[:3])
        first, counts = given[3], []
        for step in range(WINDOW):
            event = code.add(first, first.type(step))
            window = code.load(vector_at(code, cuts, element(code, ranks, event), WINDOW), align=4)
            value = repeated(code, element(code, values, event), WINDOW)
            counts.append(code.sext(code.fcmp_ordered(">=", value, window), _COUNTS))
        for halves in _MERGES:
            counts = [
                code.add(*(code.shuffle_vector(a, b, _COUNTS(half)) for half in halves))
                for a, b in zip(counts[::2], counts[1::2], strict=True)
            ]
        own = vector_at(code, ranks, first, WINDOW)
        code.store(code.sub(code.load(own, align=4), *counts), own, align=4)  # true is -1

    return types.none(values, cuts, ranks, types.intp), generate
