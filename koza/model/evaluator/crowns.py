"""A tree's crown is the part that is swept: all of a small tree, and the top of a large one.

A byte numbers the branches of a crown. The root is on branch 0, a left child stays on its parent's
branch, and a right child starts a new one. A symmetric tree, as CatBoost grows, has one cut a
level, and the bits of a branch's number are the sides taken.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Flags
from koza.model.trees import Trees

_MAX_SPLITS = 255
_LEAVES_PER_PIECE = 230  # which leaves room for the splits on the way to them
_MAX_PIECES = 3  # a larger tree is quicker to walk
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
    is_whole = np.diff(trees.start) <= 2 * _MAX_SPLITS + 1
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


def in_pieces(trees: Trees) -> Trees:
    """Replace each tree that is a little too large for a crown by a few that add up to it.

    A piece keeps a run of the leaves, from left to right. Events that end elsewhere get 0 from it.
    """
    count, first = _count_leaves(trees), np.zeros(len(trees.child), np.intp)
    n_leaves = count[trees.roots]
    is_divided = (n_leaves > _MAX_SPLITS + 1) & (n_leaves <= _MAX_PIECES * _LEAVES_PER_PIECE)
    if not is_divided.any():
        return trees
    for nodes in trees.levels():
        splits = nodes[~trees.is_leaf[nodes]]
        left = trees.child[splits]
        first[left], first[left + 1] = first[splits], first[splits] + count[left]

    tree, number = _enumerate(np.where(is_divided, -(-n_leaves // _LEAVES_PER_PIECE), 1))
    piece, place = _enumerate(np.diff(trees.start)[tree])
    node, start = trees.roots[tree[piece]] + place, number[piece] * _LEAVES_PER_PIECE
    overlaps = (first[node] < start + _LEAVES_PER_PIECE) & (first[node] + count[node] > start)
    is_kept = overlaps | ~is_divided[tree[piece]]
    moved = trees.child[node] + np.arange(len(node)) - node
    return Trees.link(
        roots=np.flatnonzero(place == 0),
        output=trees.output[tree],
        feature=trees.feature[node],
        cut=trees.cut[node],
        left=np.where(is_kept & ~trees.is_leaf[node], moved, -1),
        right=moved + 1,
        nan_left=trees.nan_left[node],
        value=trees.value[node] * is_kept[:, None],
        double_cut=None if trees.double_cut is None else trees.double_cut[node],
    )


def _enumerate(sizes: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """List the members of groups of these sizes: the group of each, and its place there."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]


def _is_near_top(trees: Trees) -> Flags:
    """Choose the nodes with most leaves below them, since most events tend to pass there."""
    size = _count_leaves(trees)
    is_chosen = np.empty(len(size), bool)
    place = np.arange(len(size)) - trees.roots[trees.owner]
    is_chosen[np.lexsort((-size, trees.owner))] = place < _SPLITS_OF_LARGE_TREE
    return is_chosen


def _count_leaves(trees: Trees) -> NDArray[np.intp]:
    count = np.ones(len(trees.child), np.intp)
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        count[splits] = count[trees.child[splits]] + count[trees.child[splits] + 1]
    return count


def _symmetric_trees(trees: Trees, cuts: Events) -> tuple[Flags, Flags]:
    """Tell which trees have only equal nodes on each level, and which nodes start a level."""

    def changes(*fields: NDArray[np.generic]) -> Flags:
        return np.append(True, np.any([each[1:] != each[:-1] for each in fields], axis=0))

    starts_level = changes(trees.owner, trees.depth)
    is_equal = starts_level | ~changes(trees.feature, cuts, trees.nan_left)
    return np.logical_and.reduceat(is_equal, trees.roots), starts_level
