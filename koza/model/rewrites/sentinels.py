"""A forest's routes for missing values become plain cuts around the sentinel."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import Flags, Floats32, step_down, step_up
from koza.model.forest import Forest
from koza.model.missing import Missing
from koza.model.rewrites.growth import Boundaries, Nodes, grow


def cut_out_sentinels(forest: Forest, max_nodes: int, *, keeps_nan: bool = False) -> Forest:
    """Make a forest without sentinels that gives every float32 the same score; NaN if `keeps_nan`.

    Where a sentinel lies on the other side of a cut than the one it must take, further cuts
    isolate it.
    """
    if not forest.missing.has_sentinel:
        return forest
    boundaries = _boundaries(forest)
    if (trees := grow(forest.trees, boundaries, max_nodes, keeps_nan=keeps_nan)) is None:
        raise KozaError(
            f"cutting out the missing value would grow the {len(forest.trees.child):,} nodes to "
            f"more than the limit of {max_nodes:,} (to at most "
            f"{_most_nodes(forest, boundaries):.2g}); use shallower trees, or a format that "
            "routes missing values"
        )
    missing = Missing.refused(forest.n_inputs)
    if keeps_nan:
        missing = replace(forest.missing, sentinel=missing.sentinel, sentinel_end=missing.sentinel)
    return replace(forest, trees=replace(trees, double_cut=None), missing=missing, reference=None)


def _goes_right(forest: Forest, splits: Nodes, values: Floats32) -> Flags:
    trees, missing = forest.trees, forest.missing
    feature = trees.feature[splits]
    is_missing = (values >= missing.sentinel[feature]) & (values <= missing.sentinel_end[feature])
    return np.where(is_missing, ~trees.nan_left[splits], values >= trees.cut[splits])


def _boundaries(forest: Forest) -> Boundaries:
    """A split's decision can change at its cut, and at both ends of the sentinel."""
    trees, missing = forest.trees, forest.missing
    splits = np.flatnonzero(~trees.is_leaf)
    feature = trees.feature[splits]
    ends = missing.sentinel[feature], step_up(missing.sentinel_end[feature])
    edges = np.array([trees.cut[splits], *ends])
    before = _goes_right(forest, splits, step_down(edges)) & (edges > -np.inf)
    is_change = before != _goes_right(forest, splits, edges)
    return Boundaries(splits[is_change.nonzero()[1]], edges[is_change].astype(np.float64))


def _most_nodes(forest: Forest, boundaries: Boundaries) -> float:
    """Count the nodes of the new forest if nothing could be pruned."""
    trees = forest.trees
    size = np.ones(len(trees.child))
    n_cuts = np.bincount(boundaries.split, minlength=len(size))
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        below = size[trees.child[splits]] + size[trees.child[splits] + 1]
        size[splits] = np.minimum(n_cuts[splits] + (n_cuts[splits] // 2 + 1) * below, 1e300)
    return float(size[trees.roots].sum())
