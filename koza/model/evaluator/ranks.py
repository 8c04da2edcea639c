"""A value's rank among the cuts on its input decides each of those cuts exactly as the value does.

Ranks are held in lanes. A lane is a row of signed bytes with the ranks of a block of events among
up to 255 cuts. NaN ranks lowest in the first half of the lanes, and highest in the second.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Indices
from koza.model.evaluator.compiling import inlined
from koza.model.evaluator.counting import TOGETHER, WINDOW, count_in_windows, count_spaced

BLOCK = 1024  # events
_RUN = 256  # events, whose inputs stay in the cache while one after the other is ranked
_CUTS_PER_LANE = 255
_MAX_COUNTED = 48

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
    values: Events,
    starts: NDArray[np.uint32],
    ranks: NDArray[np.uint32],
    lanes: Lanes,
) -> None:
    """Rank a block, padded to `size` with its last event. Only NaN needs the second half."""
    for first in range(0, size, _RUN):
        count, run = min(size - first, _RUN), events[first:]
        for event in range(count):
            starts[event] = min(event, len(run) - 1) * events.shape[1]
        for slot in range(len(features)):
            own_cuts = cuts[first_cut[slot] : first_cut[slot + 1]]
            _rank(run[0, features[slot] :], starts, count, own_cuts, values, ranks)
            for lane in range(first_lane[slot], first_lane[slot + 1]):
                middle = np.int32((lane - first_lane[slot]) * _CUTS_PER_LANE + 128)
                nan_low, nan_high = lanes[lane, first:], lanes[first_lane[-1] + lane, first:]
                for event in range(count):
                    rank = np.int32(ranks[event] - middle)
                    nan_low[event] = min(max(rank, np.int32(-128)), np.int32(127))
                for event in range(count * has_nan):
                    rank = nan_low[event]
                    nan_high[event] = rank if values[event] == values[event] else np.int8(127)


@inlined
def _rank(
    inputs: Events,
    starts: NDArray[np.uint32],
    count: int,
    cuts: Events,
    values: Events,
    ranks: NDArray[np.uint32],
) -> None:
    """Gather the values at these starts, and count the sorted cuts that each reaches.

    Counting evenly spaced cuts vectorises over the events, and counting a window of neighbours over
    the cuts. Where there are very many, a binary search leads from the first to the second.
    """
    n_open = 1 if len(cuts) <= 3 * WINDOW else WINDOW
    while len(cuts) // n_open > _MAX_COUNTED:
        n_open *= 2
    for event in range(0, count, TOGETHER):
        count_spaced(inputs, starts, cuts, values, ranks, event, n_open)
    while n_open > WINDOW:
        n_open //= 2
        middles = cuts[n_open - 1 :]
        for event in range(count):
            ranks[event] += np.uint32(n_open) * (values[event] >= middles[ranks[event]])
    for event in range(0, count * (n_open > 1), WINDOW):
        count_in_windows(values, cuts, ranks, event)
