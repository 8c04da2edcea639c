"""Turning a forest's routes for missing values into plain cuts around the sentinel."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.arrays import Flags, Floats32, step_down, step_up
from koza.model.forest import Forest
from koza.model.missing import Missing
from koza.model.trees import Trees

Nodes = NDArray[Any]


def cut_out_sentinels(forest: Forest, max_nodes: int) -> Forest:
    """A forest that gives every event without NaN the same score, and knows no missing values.

    Where a sentinel lies on the other side of a cut than the one it must take, further cuts
    isolate it, and the subtrees are repeated below them, less what cannot be reached there.
    """
    if not forest.missing.has_sentinel:
        return forest
    old, grown = forest.trees, _Growth(max_nodes)
    # Each open node of the new trees stands for a node of the old ones.
    nodes, models = grown.add(np.full(len(old), -1)), old.roots
    while len(nodes):
        is_leaf = old.is_leaf[models]
        grown.model[nodes[is_leaf]] = models[is_leaf]
        nodes, models = nodes[~is_leaf], models[~is_leaf]
        low, high = grown.reach(nodes, old.feature[models])
        cut = _next_cut(forest, models, low, high)
        # A node whose values all go one way moves on; any other is split, and asked again.
        is_split = ~np.isnan(cut)
        moved = old.child[models] + _goes_right(forest, models, low)
        if grown.count + 2 * is_split.sum() > max_nodes:
            raise KozaError(
                f"cutting out the missing value would grow the {len(old.child):,} nodes to more "
                f"than the limit of {max_nodes:,} (to at most {_most_nodes(forest):.2g}); "
                "use shallower trees, or a format that routes missing values"
            )
        children = grown.split(nodes[is_split], old.feature[models[is_split]], cut[is_split])
        nodes = np.concatenate([nodes[~is_split], children])
        models = np.concatenate([moved[~is_split], np.repeat(models[is_split], 2)])
    missing = Missing.refused(forest.n_inputs)
    return replace(forest, trees=grown.trees(old), missing=missing, reference=None)


def _goes_right(forest: Forest, splits: Nodes, values: Floats32) -> Flags:
    trees, missing = forest.trees, forest.missing
    feature = trees.feature[splits]
    is_missing = (values >= missing.sentinel[feature]) & (values <= missing.sentinel_end[feature])
    return np.where(is_missing, ~trees.nan_left[splits], values >= trees.cut[splits])


def _turns(forest: Forest, splits: Nodes) -> list[Floats32]:
    """The three places where a split's decision can change: each the value, or NaN if it stays."""
    feature, missing = forest.trees.feature[splits], forest.missing
    edges = missing.sentinel[feature], step_up(missing.sentinel_end[feature])
    turns = []
    for edge in (forest.trees.cut[splits], *edges):
        is_turn = _goes_right(forest, splits, step_down(edge)) != _goes_right(forest, splits, edge)
        turns.append(np.where(is_turn, edge, np.float32(np.nan)))
    return turns


def _next_cut(forest: Forest, splits: Nodes, low: Floats32, high: Floats32) -> Floats32:
    """Where each split's decision changes between `low` and `high`, or NaN."""
    cut = np.full(len(splits), np.nan, np.float32)
    for turn in reversed(_turns(forest, splits)):
        cut = np.where((low < turn) & (turn <= high), turn, cut)
    return cut


def _most_nodes(forest: Forest) -> float:
    """The size of the new forest if nothing could be pruned."""
    trees = forest.trees
    size = np.ones(len(trees.child))
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        n_cuts = np.sum(~np.isnan(_turns(forest, splits)), axis=0)
        below = size[trees.child[splits]] + size[trees.child[splits] + 1]
        size[splits] = np.minimum(n_cuts + (n_cuts // 2 + 1) * below, 1e300)
    return float(size[trees.roots].sum())


class _Growth:
    """The new trees. Their arrays take up memory only as they fill."""

    def __init__(self, capacity: int) -> None:
        self.count = 0
        self.parent, self.left, self.feature, self.model = np.zeros((4, capacity), np.int32)
        self.cut = np.zeros(capacity, np.float32)

    def add(self, parents: Nodes) -> Nodes:
        nodes = np.arange(self.count, self.count + len(parents))
        self.parent[nodes], self.left[nodes] = parents, -1
        self.count += len(parents)
        return nodes

    def split(self, nodes: Nodes, feature: Nodes, cut: Floats32) -> Nodes:
        children = self.add(np.repeat(nodes, 2))
        self.left[nodes], self.feature[nodes], self.cut[nodes] = children[::2], feature, cut
        return children

    def reach(self, nodes: Nodes, feature: Nodes) -> tuple[Floats32, Floats32]:
        """The least and the greatest value of an input that arrives at each node."""
        low, high = (np.full(len(nodes), end, np.float32) for end in (-np.inf, np.inf))
        rows = np.arange(len(nodes))
        while len(rows):
            parents = self.parent[nodes]
            if not (has_parent := parents >= 0).all():
                rows, nodes, parents = rows[has_parent], nodes[has_parent], parents[has_parent]
                feature = feature[has_parent]
            hits = np.flatnonzero(self.feature[parents] == feature)
            at, cut = rows[hits], self.cut[parents[hits]]
            is_left = self.left[parents[hits]] == nodes[hits]
            low[at] = np.where(is_left, low[at], np.maximum(low[at], cut))
            high[at] = np.where(is_left, np.minimum(high[at], step_down(cut)), high[at])
            nodes = parents
        return low, high

    def trees(self, old: Trees) -> Trees:
        left = self.left[: self.count]
        return Trees.link(
            np.arange(len(old)),
            old.output,
            self.feature,
            self.cut,
            left,
            left + 1,
            np.ones(self.count, bool),
            old.value[self.model[: self.count]],
        )
