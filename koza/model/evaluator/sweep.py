"""The kernel for many events tests each cut of a tree's crown on a whole block of events.

That makes more tests than a walk does, but on bytes, 32 or 64 to an instruction. Events that leave
the crown of a large tree walk the rest of their way.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Floats, Scores
from koza.model.evaluator.branches import RUN, find_branches
from koza.model.evaluator.compiling import compiled, inlined
from koza.model.evaluator.crowns import find_crowns
from koza.model.evaluator.ranks import BLOCK, Lanes, fill_lanes, rank_cuts
from koza.model.evaluator.threads import Scratch
from koza.model.evaluator.walk import PATH_ROWS, Unsigned, any_nan, linked_nodes, walk
from koza.model.pieces import in_pieces
from koza.model.trees import Trees

_VECTOR = 64  # a block is padded to a multiple of so many events
_TOGETHER = 4  # trees add their leaves in one pass over the block

Bytes = NDArray[np.uint8]
Records = NDArray[Any]


class Sweep:
    def __init__(self, trees: Trees, dtype: DTypeLike) -> None:
        trees, _ = in_pieces(trees)
        cuts = trees.cuts_for(dtype)
        crowns = find_crowns(trees, cuts)
        chosen = crowns.splits
        self._ranking, lane, last_left = rank_cuts(trees.feature[chosen], cuts[chosen])
        n_lanes = int(self._ranking.first_lane[-1])
        length = BLOCK + _VECTOR  # rows a power of two apart would compete for the same cache lines
        nan_lane = lane + n_lanes * ~trees.nan_left[chosen]
        splits = np.array([lane, nan_lane]) * length, last_left, crowns.branch
        # Each output still gets its leaves in the order of the trees.
        order = np.argsort(trees.output * (trees.leaf_width == 1), kind="stable")
        listed = _records(
            first_split=crowns.first_split[:-1],
            end_split=crowns.first_split[1:],
            first_end=crowns.first_end[:-1],
            is_symmetric=crowns.is_symmetric,
            is_whole=crowns.is_whole,
            output=trees.output,
        )[order]
        values = [np.array(each.T, order="C") for each in (trees.value[crowns.ends], trees.value)]
        self._arrays = listed, *splits, crowns.ends, linked_nodes(trees, cuts), *values
        self._scratch = Scratch(
            (len(self._ranking.features), length, cuts.dtype),
            (2 * n_lanes, length, np.int8),
            (_TOGETHER, length, np.uint8),
            (PATH_ROWS, length, np.uint32),
            (trees.output.max() + trees.leaf_width, length, np.float64),
        )

    def add_leaves(self, events: Events, sums: Scores) -> None:
        _add_leaves(events, *self._ranking, *self._arrays, *self._scratch.arrays, sums)


def _records(**fields: NDArray[Any]) -> Records:
    layout = np.dtype([(name, each.dtype) for name, each in fields.items()], align=True)
    return np.asarray(np.rec.fromarrays(list(fields.values()), layout))


@compiled
def _add_leaves(
    events: Events,
    features: Unsigned,
    cuts: Events,
    first_cut: NDArray[np.int64],
    first_lane: NDArray[np.int64],
    trees: Records,
    lane_starts: NDArray[np.int64],
    last_left: Lanes,
    own_branch: Bytes,
    ends: Unsigned,
    nodes: Records,
    end_value: Floats,
    node_value: Floats,
    columns: Events,
    lanes: Lanes,
    branches: Bytes,
    paths: Unsigned,
    totals: Floats,
    sums: Scores,
) -> None:
    at = paths[0]
    for first in range(0, len(events), BLOCK):
        block = events[first : first + BLOCK]
        count = len(block)
        size = -(-count // _VECTOR) * _VECTOR
        values = block.ravel()
        has_nan = any_nan(values)
        starts = lane_starts[int(has_nan)]
        fill_lanes(block, size, has_nan, features, cuts, first_cut, first_lane, columns, at, lanes)
        for output in range(len(totals)):
            for event in range(count):
                totals[output, event] = 0
        index = np.int64(0)  # a plain 0 would compile the helpers twice
        while index < len(trees):
            tree, together = trees[index], index + _TOGETHER <= len(trees)
            for other in range(index, min(int(index) + _TOGETHER, len(trees))):
                together &= trees[other].is_whole and trees[other].output == tree.output
            n_trees = _TOGETHER if together else 1
            for place in range(n_trees):
                each, on = trees[index + place], branches[place]
                splits = slice(each.first_split, each.end_split)
                lane, bound, own = starts[splits], last_left[splits], own_branch[splits]
                for event in range(0, count, RUN):
                    find_branches(lanes, lane, bound, own, on, event, each.is_symmetric)
            if together:
                for part in range(len(end_value)):
                    total = totals[tree.output + part]
                    _add_four(trees, index, end_value[part], branches, count, total)
            else:
                for event in range(count):
                    at[event] = ends[np.uint64(tree.first_end + branches[0, event])]
                if not tree.is_whole:
                    walk(nodes, values, block.shape[1], has_nan, paths, count)
                for part in range(len(node_value)):
                    total, value = totals[tree.output + part], node_value[part]
                    for event in range(count):
                        total[event] += value[at[event]]
            index += n_trees
        for output in range(len(totals)):
            for event in range(count):
                sums[np.uint64(first + event), output] += totals[output, event]


@inlined
def _add_four(
    trees: Records, first: int, value: Floats, on: Bytes, count: int, total: Floats
) -> None:
    a, b = value[trees[first].first_end :], value[trees[first + 1].first_end :]
    c, d = value[trees[first + 2].first_end :], value[trees[first + 3].first_end :]
    for i in range(count):
        total[i] = total[i] + a[on[0, i]] + b[on[1, i]] + c[on[2, i]] + d[on[3, i]]
