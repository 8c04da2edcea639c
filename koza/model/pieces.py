"""A byte numbers the leaves of a small tree. A somewhat larger tree is a sum of small ones."""

import numpy as np
from numpy.typing import NDArray

from koza.model.trees import Trees

MAX_SMALL_SPLITS = 255
_LEAVES_PER_PIECE = 230  # which leaves room for the splits on the way to them
_MAX_PIECES = 3  # a larger tree is quicker to walk


def in_pieces(trees: Trees) -> tuple[Trees, NDArray[np.intp]]:
    """Replace each tree that is a little too large by a few that add up to it.

    A piece keeps a run of the leaves, from left to right. Events that end elsewhere get 0 from it.
    Also give the number that each node had, or -1 for such a leaf of 0.
    """
    count, first = count_leaves(trees), np.zeros(len(trees.child), np.intp)
    n_leaves = count[trees.roots]
    is_divided = (n_leaves > MAX_SMALL_SPLITS + 1) & (n_leaves <= _MAX_PIECES * _LEAVES_PER_PIECE)
    if not is_divided.any():
        return trees, np.arange(len(count))
    for nodes in trees.levels():
        splits = nodes[~trees.is_leaf[nodes]]
        left = trees.child[splits]
        first[left], first[left + 1] = first[splits], first[splits] + count[left]

    tree, number = _enumerate(np.where(is_divided, -(-n_leaves // _LEAVES_PER_PIECE), 1))
    piece, place = _enumerate(np.diff(trees.start)[tree])
    node, start = trees.roots[tree[piece]] + place, number[piece] * _LEAVES_PER_PIECE
    overlaps = (first[node] < start + _LEAVES_PER_PIECE) & (first[node] + count[node] > start)
    is_kept, shift = overlaps | ~is_divided[tree[piece]], np.arange(len(node)) - node
    pieces = Trees.link(
        roots=np.flatnonzero(place == 0),
        output=trees.output[tree],
        feature=trees.feature[node],
        cut=trees.cut[node],
        left=np.where(is_kept & ~trees.is_leaf[node], trees.child[node] + shift, -1),
        right=trees.child[node] + shift + 1,
        nan_left=trees.nan_left[node],
        value=trees.value[node] * is_kept[:, None],
        double_cut=None if trees.double_cut is None else trees.double_cut[node],
    )
    is_reached = (place == 0) | is_kept[trees.parent[node] + shift]
    return pieces, np.where(is_kept, node, -1)[is_reached]


def count_leaves(trees: Trees) -> NDArray[np.intp]:
    """Count the leaves below each node."""
    count = np.ones(len(trees.child), np.intp)
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        count[splits] = count[trees.child[splits]] + count[trees.child[splits] + 1]
    return count


def _enumerate(sizes: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """List the members of groups of these sizes: the group of each, and its place there."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]
