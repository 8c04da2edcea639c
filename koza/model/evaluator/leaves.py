"""A few events take their leaves from several trees, while their totals stay in registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from koza.model.arrays import Floats
from koza.model.evaluator.compiling import arrays_of, element, inlined, vector_at

_EVENTS = 8


@inlined
def add_leaves(
    totals: Floats,
    values: Floats,
    firsts: NDArray[np.intp],
    reached: NDArray[Any],
    n_events: int,
    stride: int,
    part: tuple[int, ...],
) -> None:
    """Add `values[firsts[tree] + reached[tree, event]]` to the totals, one tree after the other.

    An event's totals lie `stride` after those of the one before it. A row of `values` is added as
    one vector, and is as long as the tuple `part`: numba compiles for each length of a tuple.
    """
    for event in range(0, n_events, _EVENTS):
        _add(totals, values, firsts, reached, event, stride, part)


@intrinsic
def _add(
    _: Any, totals: Any, values: Any, firsts: Any, reached: Any, event: Any, stride: Any, part: Any
) -> tuple[Any, Any]:
    width = len(part)

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        totals, values, firsts, reached = arrays_of(context, code, signature, given[:4])
        event, stride = given[4:6]
        number, length = cgutils.intp_t, code.extract_value(reached.shape, 1)
        kind = reached.data.type.pointee
        word_type = ir.IntType(_EVENTS * kind.width)
        events = [code.add(event, number(step)) for step in range(_EVENTS)]
        places = [vector_at(code, totals, code.mul(each, stride), width) for each in events]
        sums = [cgutils.alloca_once_value(code, code.load(each, align=8)) for each in places]
        with cgutils.for_range(code, firsts.nitems) as tree:
            first = code.mul(element(code, firsts, tree.index), number(width))
            leaves = vector_at(code, values, first, width)
            row = vector_at(code, reached, code.add(code.mul(tree.index, length), event), _EVENTS)
            # One load for all events leaves the processor's other loads to the leaves.
            word = code.load(code.bitcast(row, word_type.as_pointer()), align=1)
            for step, total in enumerate(sums):
                leaf = code.trunc(code.lshr(word, word_type(step * kind.width)), kind)
                value = code.load(code.gep(leaves, [code.zext(leaf, number)]), align=8)
                code.store(code.fadd(code.load(total), value), total)
        for total, place in zip(sums, places, strict=True):
            code.store(code.load(total), place, align=8)

    return types.none(totals, values, firsts, reached, types.intp, types.intp, part), generate
