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
from koza.model.evaluator.leaves import add_leaves
from koza.model.evaluator.ranks import BLOCK, Lanes, fill_lanes, rank_cuts
from koza.model.evaluator.shuffled_leaves import LEAVES_AT_ONCE, MOST_LEAVES, add_by_shuffles
from koza.model.evaluator.threads import Scratch, aligned
from koza.model.evaluator.walk import PATH_ROWS, Unsigned, any_nan, linked_nodes, walk
from koza.model.pieces import in_pieces
from koza.model.trees import Trees

_VECTOR = 64  # a block is padded to a multiple of so many events
_TOGETHER = 12  # trees add their leaves in one pass over the block
_WIDEST_PART = 8  # of a leaf, which is added as one vector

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
            is_symmetric=crowns.is_symmetric,
            is_whole=crowns.is_whole,
            output=trees.output,
        )[order]
        width = min(1 << (trees.leaf_width - 1).bit_length(), _WIDEST_PART)
        end_value = _in_parts(trees.value[crowns.ends], width)
        node_value = end_value if crowns.is_whole.all() else _in_parts(trees.value, width)
        n_totals = int(trees.output.max()) + len(end_value) * width
        # Neighbouring totals are of one output if a leaf is one number, and else of one event.
        strides = (1, length) if width == 1 else (n_totals, 1)
        n_ends = np.diff(crowns.first_end)[order]
        below = crowns.first_end[order], n_ends, crowns.ends, linked_nodes(trees, cuts)
        self._arrays = listed, *splits, *below, end_value, node_value, (0,) * width, *strides
        self._scratch = Scratch(
            (1, length, cuts.dtype),
            (2 * n_lanes, length, np.int8),
            (_TOGETHER, length, np.uint8),
            (PATH_ROWS, length, np.uint32),
            (n_totals, length, np.float64),
        )

    def add_leaves(self, events: Events, sums: Scores) -> None:
        _add_leaves(events, *self._ranking, *self._arrays, *self._scratch.arrays, sums)


def _in_parts(leaves: Floats, width: int) -> Floats:
    """Arrange leaves as (parts, leaves, width), filled up with zeros."""
    padded = np.pad(leaves, [(0, LEAVES_AT_ONCE), (0, -leaves.shape[1] % width)])
    parts = aligned(padded.shape[1] // width, len(padded) * width, np.float64)
    parts = parts.reshape(-1, len(padded), width)
    parts[...] = padded.reshape(len(padded), -1, width).transpose(1, 0, 2)
    return parts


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
    first_end: NDArray[np.intp],
    n_ends: NDArray[np.intp],
    ends: Unsigned,
    nodes: Records,
    end_value: Floats,
    node_value: Floats,
    part: tuple[int, ...],
    stride: int,
    output_stride: int,
    column: Events,
    lanes: Lanes,
    branches: Bytes,
    paths: Unsigned,
    all_totals: Floats,
    sums: Scores,
) -> None:
    at, totals, at_zero = paths[0], all_totals.ravel(), np.zeros(1, np.intp)
    n_outputs = min(sums.shape[1], len(all_totals))
    for first in range(0, len(events), BLOCK):
        block = events[first : first + BLOCK]
        count = len(block)
        size = -(-count // _VECTOR) * _VECTOR
        values = block.ravel()
        has_nan = any_nan(values)
        starts = lane_starts[int(has_nan)]
        ranking = features, cuts, first_cut, first_lane
        fill_lanes(block, size, has_nan, *ranking, column[0], paths[1], at, lanes)
        for output in range(n_outputs):
            for event in range(count):
                totals[np.uint64(output * output_stride + event * stride)] = 0
        index = np.int64(0)  # a plain 0 would compile the helpers twice
        while index < len(trees):
            tree, n_trees = trees[index], _count_alike(trees[index : index + _TOGETHER])
            for place in range(n_trees):
                each, on = trees[index + place], branches[place]
                splits = slice(each.first_split, each.end_split)
                lane, bound, own = starts[splits], last_left[splits], own_branch[splits]
                for event in range(0, count, RUN):
                    find_branches(lanes, lane, bound, own, on, event, each.is_symmetric)
            firsts, sizes = first_end[index : index + n_trees], n_ends[index : index + n_trees]
            are_small = len(part) == 1 and sizes.max() <= MOST_LEAVES
            if not tree.is_whole:
                for event in range(size):
                    at[event] = ends[np.uint64(firsts[0] + branches[0, event])]
                walk(nodes, values, block.shape[1], has_nan, paths, count)
            for number in range(len(end_value)):
                total = totals[(tree.output + number * len(part)) * output_stride :]
                leaves = end_value[number]
                if not tree.is_whole:
                    add_leaves(total, node_value[number], at_zero, paths, count, stride, part)
                elif not (
                    are_small and add_by_shuffles(total, leaves, firsts, sizes, branches, count)
                ):
                    add_leaves(total, leaves, firsts, branches, count, stride, part)
            index += n_trees
        for output in range(n_outputs):
            for event in range(count):
                cell = np.uint64(output * output_stride + event * stride)
                sums[np.uint64(first + event), output] += totals[cell]


@inlined
def _count_alike(trees: Records) -> int:
    """Count the first trees that can add their leaves together. A large tree stays alone."""
    for count in range(1, len(trees)):
        tree = trees[count]
        if not (trees[0].is_whole and tree.is_whole and tree.output == trees[0].output):
            return count
    return len(trees)
