"""A tree's crown is the part that is swept: all of a small tree, and the top of a large one.

A byte numbers the branches of a crown. The root is on branch 0, a left child stays on its parent's
branch, and a right child starts a new one. A symmetric tree, as CatBoost grows, has one cut a
level, and the bits of a branch's number are the sides taken.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Flags
from koza.model.pieces import MAX_SMALL_SPLITS, count_leaves
from koza.model.trees import Trees

_SPLITS_OF_LARGE_TREE = 128  # a step of a walk costs as much as about 150 tests of a sweep


class Crowns(NamedTuple):
    splits: NDArray[np.intp]  # the nodes to test, tree by tree, each after its parent
    first_split: NDArray[np.intp]  # (trees + 1,)
    branch: NDArray[np.uint8]  # (splits,) the one that the split is on
    ends: NDArray[np.uint32]  # the node at which each branch leaves its crown, tree by tree
    first_end: NDArray[np.intp]  # (trees + 1,)
    is_symmetric: Flags  # (trees,)
    is_whole: Flags  # (trees,) all branches end in leaves


def find_crowns(trees: Trees, cuts: Events) -> Crowns:
    is_whole = np.diff(trees.start) <= 2 * MAX_SMALL_SPLITS + 1
    is_inside = ~trees.is_leaf & (is_whole[trees.owner] | _is_near_top(trees))
    is_symmetric, starts_level = _symmetric_trees(trees, cuts)
    is_symmetric &= is_whole

    count = np.cumsum(is_inside)
    right_branch: NDArray[np.intp] = count - (count - is_inside)[trees.roots][trees.owner]
    branch = np.zeros(len(cuts), np.intp)
    for nodes in trees.levels():
        nodes = nodes[is_inside[nodes]]
        doubles, left = is_symmetric[trees.owner[nodes]], trees.child[nodes]
        branch[left] = branch[nodes] * (1 + doubles)
        branch[left + 1] = np.where(doubles, branch[left] + 1, right_branch[nodes])

    ends = np.flatnonzero(~is_inside & (is_inside[trees.parent] | (trees.parent < 0)))
    splits = np.flatnonzero(is_inside & (starts_level | ~is_symmetric[trees.owner]))
    return Crowns(
        splits,
        np.searchsorted(splits, trees.start),
        branch[splits].astype(np.uint8),
        ends[np.lexsort((branch[ends], trees.owner[ends]))].astype(np.uint32),
        np.searchsorted(ends, trees.start),
        is_symmetric,
        is_whole,
    )


def _is_near_top(trees: Trees) -> Flags:
    """Choose the nodes with most leaves below them, since most events tend to pass there."""
    size = count_leaves(trees)
    is_chosen = np.empty(len(size), bool)
    place = np.arange(len(size)) - trees.roots[trees.owner]
    is_chosen[np.lexsort((-size, trees.owner))] = place < _SPLITS_OF_LARGE_TREE
    return is_chosen


def _symmetric_trees(trees: Trees, cuts: Events) -> tuple[Flags, Flags]:
    """Tell which trees have only equal nodes on each level, and which nodes start a level."""

    def changes(*fields: NDArray[np.generic]) -> Flags:
        return np.append(True, np.any([each[1:] != each[:-1] for each in fields], axis=0))

    starts_level = changes(trees.owner, trees.depth)
    is_equal = starts_level | ~changes(trees.feature, cuts, trees.nan_left)
    return np.logical_and.reduceat(is_equal, trees.roots), starts_level
