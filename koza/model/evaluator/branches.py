"""A run of events passes all splits of a crown, while their branches stay in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from koza.model.evaluator.compiling import arrays_of, repeated, vector_at, vector_bits

_WIDTH = 64
_NO_BRANCH = 255  # only the last split of the largest crown starts it
RUN = 4 * _WIDTH  # events, whose branches fill 8 of AVX2's 16 registers


@intrinsic
def find_branches(
    _: Any, lanes: Any, lane: Any, last_left: Any, own: Any, on: Any, event: Any, is_symmetric: Any
) -> tuple[Any, Any]:
    """Write to `on` the branch on which each event leaves a crown, for the run from `event`.

    Each split has the start of its lane in `lanes`, the highest rank that goes left, and its own
    branch. numba alone would load and store the branches for every few splits.
    """

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        lanes, lane, last_left, own, on = arrays_of(context, code, signature, given[:5])
        event, is_symmetric = given[5:]
        vector = ir.VectorType(ir.IntType(8), _WIDTH)
        places = [code.add(event, event.type(first)) for first in range(0, RUN, _WIDTH)]
        branches = [cgutils.alloca_once_value(code, vector(None)) for _ in places]

        def pass_splits(symmetric: bool) -> None:
            with cgutils.for_range(code, lane.nitems) as at:
                start, bound, before = (
                    code.load(code.gep(each.data, [at.index])) for each in (lane, last_left, own)
                )
                after = code.trunc(code.add(at.index, at.index.type(1)), vector.element)
                bound, before, after = (repeated(code, x, _WIDTH) for x in (bound, before, after))
                for place, branch in zip(places, branches, strict=True):
                    ranks = vector_at(code, lanes, code.add(start, place), _WIDTH)
                    is_right = code.icmp_signed(">", code.load(ranks, align=1), bound)
                    old = code.load(branch)
                    if symmetric:
                        # Processors shift no bytes, but no bit spills over in a wider lane.
                        pairs = code.bitcast(old, ir.VectorType(ir.IntType(16), _WIDTH // 2))
                        doubled = code.bitcast(code.add(pairs, pairs), vector)
                        new = code.sub(doubled, code.sext(is_right, vector))
                    elif vector_bits(context) == 512:
                        # Comparisons into masks are slow, so only one waits for the split before.
                        leaving = code.select(is_right, before, vector([_NO_BRANCH] * _WIDTH))
                        new = code.select(code.icmp_signed("==", old, leaving), after, old)
                    else:
                        moves = code.and_(is_right, code.icmp_signed("==", old, before))
                        new = code.select(moves, after, old)
                    code.store(new, branch)

        with code.if_else(is_symmetric) as cases:
            for case, symmetric in zip(cases, (True, False), strict=True):
                with case:
                    pass_splits(symmetric)
        for place, branch in zip(places, branches, strict=True):
            code.store(code.load(branch), vector_at(code, on, place, _WIDTH), align=1)

    return types.none(lanes, lane, last_left, own, on, types.intp, types.boolean), generate
