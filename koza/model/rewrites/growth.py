"""A split that sends several ranges of an input to one side grows into plain cuts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Flags, Floats, round_up
from koza.model.trees import Trees

Nodes = NDArray[Any]


class Boundaries(NamedTuple):
    """A number goes right at a split if it reaches an odd count of that split's boundaries."""

    split: Nodes
    value: Floats


def grow(trees: Trees, boundaries: Boundaries, max_nodes: int, *, keeps_nan: bool) -> Trees | None:
    """Make trees with a cut at each boundary, or None if they would outgrow `max_nodes`.

    Subtrees are repeated below the new cuts, less what cannot be reached there. The old cuts are
    ignored, and so is `nan_left` unless `keeps_nan`.
    """
    if len(trees) > max_nodes:
        return None
    # A number is known by its rank: the last of these values that it reaches.
    values = np.unique(np.append(boundaries.value, -np.inf))
    keys = np.unique(boundaries.split * len(values) + np.searchsorted(values, boundaries.value))
    grown = _GrownTrees(max_nodes, values)
    # Each open node of the new trees stands for a node of the old ones.
    nodes, old = grown.add(np.full(len(trees), -1)), trees.roots
    while len(nodes):
        is_leaf = trees.is_leaf[old]
        grown.leaf[nodes[is_leaf]] = old[is_leaf]
        nodes, old = nodes[~is_leaf], old[~is_leaf]
        low, high, has_nan = grown.reach(nodes, trees.feature[old])
        base, nan_right = old.astype(np.int64) * len(values), ~trees.nan_left[old]
        first = np.searchsorted(keys, base)
        begin, end = (np.searchsorted(keys, base + rank, "right") for rank in (low, high))
        goes_right = np.where(low > high, nan_right, (begin - first) % 2 == 1)

        # A node whose values all go one way moves on; any other is split, and asked again.
        has_boundary = begin < end
        is_split = has_boundary | (keeps_nan & has_nan & (goes_right != nan_right))
        if grown.count + 2 * is_split.sum() > max_nodes:
            return None
        # The middle boundary keeps the tree shallow. A cut of rank 0 parts NaN from all numbers.
        middle = (begin + end) // 2
        rank = np.zeros(len(nodes), int)
        rank[has_boundary] = keys[middle[has_boundary]] % len(values)
        nan_left = ~has_boundary | ((middle - first) % 2 == nan_right)
        children = grown.split(
            nodes[is_split], trees.feature[old[is_split]], rank[is_split], nan_left[is_split]
        )
        moved = trees.child[old] + goes_right
        nodes = np.concatenate([nodes[~is_split], children])
        old = np.concatenate([moved[~is_split], np.repeat(old[is_split], 2)])
    return grown.trees(trees)


class _GrownTrees:
    """The arrays of the new trees take up memory only as they fill."""

    def __init__(self, capacity: int, values: Floats) -> None:
        self.count, self._values = 0, values
        self.parent, self.left, self.feature, self.rank, self.leaf = np.zeros((5, capacity), "i4")
        self.nan_left = np.zeros(capacity, bool)

    def add(self, parents: Nodes) -> Nodes:
        nodes = np.arange(self.count, self.count + len(parents))
        self.parent[nodes], self.left[nodes] = parents, -1
        self.count += len(parents)
        return nodes

    def split(self, nodes: Nodes, feature: Nodes, rank: Nodes, nan_left: Flags) -> Nodes:
        children = self.add(np.repeat(nodes, 2))
        self.left[nodes], self.feature[nodes] = children[::2], feature
        self.rank[nodes], self.nan_left[nodes] = rank, nan_left
        return children

    def reach(self, nodes: Nodes, feature: Nodes) -> tuple[Nodes, Nodes, Flags]:
        """Find the lowest and highest rank of an input that gets to each node, and if NaN does."""
        low, high = np.zeros(len(nodes), int), np.full(len(nodes), len(self._values) - 1)
        rows, has_nan = np.arange(len(nodes)), np.ones(len(nodes), bool)
        while len(rows):
            parents = self.parent[nodes]
            if not (has_parent := parents >= 0).all():
                rows, nodes, parents = rows[has_parent], nodes[has_parent], parents[has_parent]
                feature = feature[has_parent]
            hits = np.flatnonzero(self.feature[parents] == feature)
            at, rank = rows[hits], self.rank[parents[hits]]
            is_left = self.left[parents[hits]] == nodes[hits]
            low[at] = np.where(is_left, low[at], np.maximum(low[at], rank))
            high[at] = np.where(is_left, np.minimum(high[at], rank - 1), high[at])
            has_nan[at] &= is_left == self.nan_left[parents[hits]]
            nodes = parents
        return low, high, has_nan

    def trees(self, old: Trees) -> Trees:
        left, cut = self.left[: self.count], self._values[self.rank[: self.count]]
        return Trees.link(
            np.arange(len(old)),
            old.output,
            self.feature,
            round_up(cut),
            left,
            left + 1,
            self.nan_left,
            old.value[self.leaf[: self.count]],
            cut,
        )
