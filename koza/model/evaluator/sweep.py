"""The kernel for many events and small trees: every cut is tested on a whole block of events.

That does more tests than a walk, but on bytes, 32 or 64 to an instruction. A value is replaced by
its rank among the cuts on its input, which decides every cut exactly as the value does. The few
large trees among small ones are walked on those ranks, in their turn.
"""

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Floats, Indices, Scores
from koza.model.evaluator.compiling import compiled
from koza.model.trees import Trees

MAX_NODES = 256  # of one tree, so that a byte can name each
_BLOCK = 512
_CACHE_LINE = 64
_CUTS_PER_LANE = 255
_MAX_COUNTED = 32

Bytes = NDArray[np.uint8]


def suits(trees: Trees) -> bool:
    """Tell whether enough trees are small to pay for ranking the values among all cuts."""
    sizes = np.diff(trees.start)
    return bool(np.median(sizes) <= MAX_NODES and sizes.mean() <= 4 * MAX_NODES)


class Sweep:
    """A lane is a row of bytes: one input's ranks among up to 255 of its cuts.

    Each run of 255 cuts has two lanes, in which NaN ranks lowest and highest.
    """

    def __init__(self, trees: Trees, cuts: Events) -> None:
        splits = np.flatnonzero(~trees.is_leaf)
        splits = splits[np.lexsort([cuts[splits], trees.feature[splits]])]
        feature, cut = trees.feature[splits], cuts[splits]
        is_new = np.ones(len(splits), bool)
        is_new[1:] = (feature[1:] != feature[:-1]) | (cut[1:] != cut[:-1])
        features, n_cuts = np.unique(feature[is_new], return_counts=True)
        first_cut = np.concatenate([[0], np.cumsum(n_cuts)])
        first_lane = np.concatenate([[0], np.cumsum(2 * -(-n_cuts // _CUTS_PER_LANE))])

        slot = np.searchsorted(features, feature)
        run, rank = np.divmod(np.cumsum(is_new) - 1 - first_cut[slot], _CUTS_PER_LANE)
        lane, last_left = np.zeros(len(trees.cut), np.uint32), np.zeros(len(trees.cut), np.uint8)
        lane[splits] = first_lane[slot] + 2 * run + ~trees.nan_left[splits]
        last_left[splits] = rank

        self._ranking = features, cut[is_new], first_cut, first_lane
        value = np.array(trees.value.T, order="C")
        self._nodes = trees.start, trees.output, trees.child, lane, last_left, value

    def add_leaves(self, events: Events, sums: Scores) -> None:
        _add_leaves(events, *self._ranking, *self._nodes, sums)


@compiled
def _add_leaves(
    events: Events,
    features: Indices,
    cuts: Events,
    first_cut: NDArray[np.int64],
    first_lane: NDArray[np.int64],
    start: Indices,
    output: Indices,
    child: Indices,
    lane: NDArray[np.uint32],
    last_left: Bytes,
    value: Floats,
    sums: Scores,
) -> None:
    lanes, at = _rows(first_lane[-1], 1), _rows(1, 1)[0]
    values, ranks = _rows(1, cuts.itemsize)[0].view(cuts.dtype), _rows(1, 4)[0].view(np.uint32)
    reached, moving = np.zeros(_BLOCK, np.uint32), np.zeros(_BLOCK, np.uint32)
    totals = _rows(sums.shape[1], 8).view(np.float64)
    for first in range(0, len(events), _BLOCK):
        block = events[first : first + _BLOCK]
        for slot, feature in enumerate(features):
            for event in range(len(block)):
                values[event] = block[event, feature]
            _rank(values, cuts[first_cut[slot] : first_cut[slot + 1]], ranks)
            _fill_lanes(values, ranks, lanes[first_lane[slot] : first_lane[slot + 1]])

        totals[:] = 0
        for tree in range(len(output)):
            root = start[tree]
            if start[tree + 1] - root > MAX_NODES:
                reached[:] = root
                _walk(lanes, child, lane, last_left, reached, moving)
                for part in range(len(value)):
                    for event in range(_BLOCK):
                        totals[output[tree] + part, event] += value[part, reached[event]]
                continue
            at[:] = 0
            for node in range(root, start[tree + 1]):
                if child[node] >= 0:
                    here, left = np.uint8(node - root), np.uint8(child[node] - root)
                    right, row, bound = np.uint8(left + 1), lane[node], last_left[node]
                    for event in range(_BLOCK):
                        onward = right if lanes[row, event] > bound else left
                        # A child's number is above its parent's; max keeps the store unmasked.
                        at[event] = max(at[event], onward if at[event] == here else np.uint8(0))
            for part in range(len(value)):
                leaves, total = value[part, root:], totals[output[tree] + part]
                for event in range(_BLOCK):
                    total[event] += leaves[at[event]]
        for event in range(len(block)):
            for index in range(len(totals)):
                sums[first + event, index] += totals[index, event]


@compiled
def _walk(
    lanes: Bytes,
    child: Indices,
    lane: NDArray[np.uint32],
    last_left: Bytes,
    at: NDArray[np.uint32],
    moving: NDArray[np.uint32],
) -> None:
    """Move each event from its split down to a leaf, all of them a level at a time."""
    for event in range(_BLOCK):
        moving[event] = event
    n_moving = _BLOCK
    while n_moving:
        n_kept = np.uint64(0)
        for place in range(n_moving):
            row = moving[place]
            node = at[row]
            onward = np.uint32(child[node] + (lanes[lane[node], row] > last_left[node]))
            at[row], moving[n_kept] = onward, row
            n_kept += np.uint64(child[onward] >= 0)
        n_moving = int(n_kept)


@compiled
def _rows(count: int, item_size: int) -> Bytes:
    """Zeros, a block to a row. They start on a cache line, or each vector would straddle two."""
    size = count * _BLOCK * item_size
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skipped = _CACHE_LINE - np.int64(memory.ctypes.data % np.uint64(_CACHE_LINE))
    return memory[skipped : skipped + size].reshape((count, _BLOCK * item_size))


@compiled
def _rank(values: Events, cuts: Events, ranks: NDArray[np.uint32]) -> None:
    """How many of the sorted cuts each value reaches.

    Counting some evenly spaced cuts vectorises well. A binary search, which does not, ends the job.
    """
    n_open = 1
    while len(cuts) // n_open > _MAX_COUNTED:
        n_open *= 2
    ranks[:] = 0
    for cut in cuts[n_open - 1 :: n_open]:
        for event in range(_BLOCK):
            ranks[event] += np.uint32(values[event] >= cut)
    for event in range(_BLOCK):
        ranks[event] = min(ranks[event] * n_open, len(cuts) + 1 - n_open)
    while n_open > 1:
        half = np.uint32(n_open // 2)
        middles = cuts[half - 1 :]
        for event in range(_BLOCK):
            ranks[event] += half * (values[event] >= middles[ranks[event]])
        n_open -= n_open // 2


@compiled
def _fill_lanes(values: Events, ranks: NDArray[np.uint32], lanes: Bytes) -> None:
    for run in range(len(lanes) // 2):
        below = np.int32(run * _CUTS_PER_LANE)
        nan_low, nan_high = lanes[2 * run], lanes[2 * run + 1]
        for event in range(_BLOCK):
            rank = min(max(np.int32(np.int32(ranks[event]) - below), np.int32(0)), np.int32(255))
            nan_low[event] = rank
            nan_high[event] = rank if values[event] == values[event] else np.int32(255)
