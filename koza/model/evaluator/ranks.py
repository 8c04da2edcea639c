"""A value's rank among the cuts on its input decides each of those cuts exactly as the value does.

Ranks are held in lanes. A lane is a row of signed bytes with the ranks of a block of events among
up to 255 cuts. NaN ranks lowest in the first half of the lanes, and highest in the second.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from koza.model.arrays import Events, Indices
from koza.model.evaluator.compiling import inlined, repeated, vector_at

BLOCK = 1024  # events
_CUTS_PER_LANE = 255
_MAX_COUNTED = 32
_WINDOW = 16  # so many neighbouring cuts are compared with one value at once
_TRANSPOSED_TOGETHER = 16

Lanes = NDArray[np.int8]


class Ranking(NamedTuple):
    features: NDArray[np.uint32]  # the inputs that have cuts
    cuts: Events  # rising within each input
    first_cut: NDArray[np.int64]  # (features + 1,)
    first_lane: NDArray[np.int64]  # (features + 1,)


def rank_cuts(feature: Indices, cut: Events) -> tuple[Ranking, NDArray[np.int64], Lanes]:
    """Also give each cut's lane, and the highest rank there that goes left."""
    order = np.lexsort([cut, feature])
    feature, cut = feature[order], cut[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (feature[1:] != feature[:-1]) | (cut[1:] != cut[:-1])
    features, n_cuts = np.unique(feature[is_new], return_counts=True)
    first_cut = np.concatenate([[0], np.cumsum(n_cuts)])
    first_lane = np.concatenate([[0], np.cumsum(-(-n_cuts // _CUTS_PER_LANE))])

    slot, back = np.searchsorted(features, feature), np.argsort(order)
    run, rank = np.divmod(np.cumsum(is_new) - 1 - first_cut[slot], _CUTS_PER_LANE)
    ranking = Ranking(features.astype(np.uint32), cut[is_new], first_cut, first_lane)
    return ranking, (first_lane[slot] + run)[back], (rank - 128).astype(np.int8)[back]


@inlined
def fill_lanes(
    events: Events,
    size: int,
    has_nan: bool,
    features: NDArray[np.uint32],
    cuts: Events,
    first_cut: NDArray[np.int64],
    first_lane: NDArray[np.int64],
    columns: Events,
    ranks: NDArray[np.uint32],
    lanes: Lanes,
) -> None:
    """Rank a block, padded to `size` with its last event. Only NaN needs the second half."""
    last = len(events) - 1
    for first in range(0, size, _TRANSPOSED_TOGETHER):
        if first + _TRANSPOSED_TOGETHER <= len(events):
            for slot in range(len(features)):
                feature = features[slot]
                for step in range(_TRANSPOSED_TOGETHER):
                    place = np.uint64(first + step)
                    columns[slot, place] = events[place, feature]
        else:
            for slot in range(len(features)):
                for event in range(first, first + _TRANSPOSED_TOGETHER):
                    columns[slot, event] = events[min(event, last), features[slot]]
    for slot in range(len(features)):
        values = columns[slot]
        _rank(values, size, cuts[first_cut[slot] : first_cut[slot + 1]], ranks)
        for lane in range(first_lane[slot], first_lane[slot + 1]):
            middle = np.int32((lane - first_lane[slot]) * _CUTS_PER_LANE + 128)
            nan_low, nan_high = lanes[lane], lanes[first_lane[-1] + lane]
            for event in range(size):
                rank = np.int32(ranks[event] - middle)
                nan_low[event] = min(max(rank, np.int32(-128)), np.int32(127))
            for event in range(size * has_nan):
                rank = nan_low[event]
                nan_high[event] = rank if values[event] == values[event] else np.int8(127)


@inlined
def _rank(values: Events, size: int, cuts: Events, ranks: NDArray[np.uint32]) -> None:
    """Count the sorted cuts that each value reaches.

    Counting evenly spaced cuts vectorises over the events, and counting a window of neighbours over
    the cuts. Where there are very many, a binary search leads from the first to the second.
    """
    n_open = 1 if len(cuts) <= _MAX_COUNTED else _WINDOW
    while len(cuts) // n_open > _MAX_COUNTED:
        n_open *= 2
    for event in range(size):
        ranks[event] = 0
    last = len(cuts) - 1
    for first in range(n_open - 1, len(cuts), 4 * n_open):
        # Counting the last cut again does no harm: the rank of what reaches it is clipped below.
        a, b = cuts[first], cuts[min(first + n_open, last)]
        c, d = cuts[min(first + 2 * n_open, last)], cuts[min(first + 3 * n_open, last)]
        for event in range(size):
            x = values[event]
            ranks[event] += np.uint32((x >= a) + (x >= b) + (x >= c) + (x >= d))
    highest = np.uint32(len(cuts) - n_open * (n_open > 1))  # no window may pass the last cut
    for event in range(size):
        ranks[event] = min(np.uint32(ranks[event] * n_open), highest)
    while n_open > _WINDOW:
        n_open //= 2
        middles = cuts[n_open - 1 :]
        for event in range(size):
            ranks[event] += np.uint32(n_open) * (values[event] >= middles[ranks[event]])
    for event in range(size * (n_open > 1)):
        ranks[event] += _count_in_window(values[event], cuts, ranks[event])


@intrinsic
def _count_in_window(_: Any, value: Any, cuts: Any, first: Any) -> tuple[Any, Any]:
    """Compute `sum(value >= cuts[first : first + _WINDOW])`, which numba would not vectorise."""

    def generate(context: Any, code: Any, signature: Any, given: Any) -> Any:
        array = context.make_array(cuts)(context, code, given[1])
        window = code.load(vector_at(code, array, given[2], _WINDOW), align=4)
        is_reached = code.fcmp_ordered(">=", repeated(code, given[0], _WINDOW), window)
        return code.ctpop(code.bitcast(is_reached, ir.IntType(_WINDOW)))

    return types.uint16(value, cuts, types.intp), generate
