"""These functions choose how much of each tree is scanned. An event walks through the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.formats.cpp.ranks import RankedCuts
from koza.formats.cpp.walk import Slots, depths_of
from koza.model import Trees
from koza.model.arrays import Flags, Indices
from koza.model.pieces import MAX_SMALL_SPLITS, in_pieces

_TOP_SIZES = MAX_SMALL_SPLITS, 127, 63, 31, 15, 7  # in splits
_STACK_BYTES, _MASK_BYTES, _EVENTS = 250_000, 32, 256
# These are rough counts of cycles an event, in a block.
_COLUMN, _CUT, _SPLIT, _LEAF, _SLOT, _STEP = 1.6, 0.009, 0.03, 1.2, 3.0, 3.3


class Choice(NamedTuple):
    trees: Trees  # the forest's own, or their pieces
    node: NDArray[np.intp]  # for each of their nodes the forest's, or -1 for a leaf of 0
    is_top: Flags  # (nodes,) the splits to scan
    steps: Indices  # (trees,) that remain to be walked
    cycles: float


def choose_tops(trees: Trees, slots: Slots) -> Choice | None:
    """Find the quickest scan, if one is quicker than a walk."""
    choices = [_scanning(trees, np.arange(len(trees.child)), slots, size) for size in _TOP_SIZES]
    pieces, node = in_pieces(trees)
    if len(pieces) > len(trees):
        choices.append(_scanning(pieces, node, slots, MAX_SMALL_SPLITS))
    best = min(choices, key=lambda choice: choice.cycles)
    walk = _SLOT * len(slots.input) + _STEP * (depths_of(trees) + 1).sum()
    return best if best.cycles < walk else None


def _scanning(trees: Trees, node: NDArray[np.intp], slots: Slots, size: int) -> Choice:
    """Scan at most so many splits of each tree, such that the longest way below them is least."""
    height = from_leaves(trees, np.maximum)
    highest_first = height[np.lexsort([-height, trees.owner])]
    steps = highest_first[trees.roots + np.minimum(size, np.diff(trees.start) // 2)]
    is_top = height > steps[trees.owner]
    cuts = RankedCuts(slots.of_node[node[is_top]], trees.cut[is_top])
    n_keys = len(slots.input) * steps.any()
    cycles = _COLUMN * len(cuts) + _CUT * cuts.n_cuts + _SPLIT * is_top.sum() + _LEAF * len(trees)
    cycles += _SLOT * n_keys + _STEP * (steps + (steps > 0)).sum()
    fits = _MASK_BYTES * cuts.n_masks + 4 * _EVENTS * n_keys <= _STACK_BYTES
    return Choice(trees, node, is_top, steps, cycles if len(cuts) and fits else np.inf)


def from_leaves(trees: Trees, combine: Callable[[Indices, Indices], Any]) -> Indices:
    """Give a leaf 0, and a split one more than its children's numbers combined."""
    numbers = np.zeros(len(trees.child), np.int32)
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        left = trees.child[splits]
        numbers[splits] = 1 + combine(numbers[left], numbers[left + 1])
    return numbers


def cut_off(trees: Trees, is_top: Flags, order: Indices) -> tuple[Trees, Indices]:
    """Make trees of the tops in this order, and give the number that each node had before.

    A -1 in the order gives a lone leaf, whose number follows those of all nodes.
    """
    n_nodes, is_filler = len(is_top), order < 0
    roots = np.where(is_filler, n_nodes + np.cumsum(is_filler) - 1, trees.roots[order])
    room = 0, int(is_filler.sum())
    left = np.pad(np.where(is_top, trees.child, -1), room, constant_values=-1)
    feature, cut = np.pad(trees.feature, room), np.pad(trees.cut, room)
    nan_left = np.pad(trees.nan_left, room)
    number = np.minimum(np.arange(len(left)), n_nodes)
    tops = Trees.link(roots, trees.output[order], feature, cut, left, left + 1, nan_left, number)
    # Only a leaf keeps its value, but a split is the parent of its child.
    before, parent = tops.value[:, 0].astype(np.int32), trees.parent
    for nodes in reversed(list(tops.levels())):
        splits = nodes[~tops.is_leaf[nodes]]
        before[splits] = parent[before[tops.child[splits]]]
    return tops, before
