"""These functions combine trees in other ways than by one plain sum."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from koza.model.activations import Activation
from koza.model.arrays import Floats, Floats32, step_down, step_up, to_float32
from koza.model.base import Model
from koza.model.building import lookup, reduce, reshape, sum_trees, take
from koza.model.forest import Forest
from koza.model.operators import Node, Operand, apply, as_node
from koza.model.trees import Trees


def pooled(models: Sequence[Model], weights: Floats) -> Forest | None:
    """Make one forest of a weighted sum of models, if all are plain sums of trees that agree."""
    forests = [
        each for each in models if isinstance(each, Forest) and each.link is Activation.LINEAR
    ]
    kinds = {
        (
            each.trees.leaf_width,
            each.missing.sentinel.tobytes(),
            each.missing.sentinel_end.tobytes(),
        )
        for each in forests
    }
    if len(forests) < len(models) or len(kinds) > 1:
        return None
    parts = [forest.trees for forest in forests]
    starts = np.cumsum([0, *(len(trees.child) for trees in parts)])
    left = np.hstack(
        [np.where(t.is_leaf, -1, t.child + n) for t, n in zip(parts, starts, strict=False)]
    )
    in_double = any(forest.takes_doubles for forest in forests)
    trees = Trees.link(
        np.hstack([trees.roots + start for trees, start in zip(parts, starts, strict=False)]),
        np.hstack([trees.output for trees in parts]),
        np.hstack([trees.feature for trees in parts]),
        np.hstack([trees.cut for trees in parts]),
        left,
        left + 1,
        np.hstack([trees.nan_left for trees in parts]),
        np.vstack([trees.value * weight for trees, weight in zip(parts, weights, strict=True)]),
        np.hstack([_double_cuts(trees) for trees in parts]) if in_double else None,
    )
    offset = weights @ np.array([forest.offset for forest in forests])
    return replace(forests[0], trees=trees, offset=offset, reference=None)


def first_doubles(values: Floats32) -> Floats:
    """Find the first double that rounds to each float32."""
    halfway = (step_down(values).astype(np.float64) + values) / 2
    return np.where(to_float32(halfway) == values, halfway, step_up(halfway))


def _double_cuts(trees: Trees) -> Floats:
    return first_doubles(trees.cut) if trees.double_cut is None else trees.double_cut


def weighted_median(x: Node, trees: Trees, weights: ArrayLike) -> Node:
    """Sort the trees by their leaves for the row `x`, and give the leaf at half of their weight.

    That is the first at which the running sum of the weights is at least half of the total.
    """
    ranks, leaves = _ranks(x, trees)
    half = np.sum(weights) / 2
    median = _last_rank(lambda rank: apply("less", _below(rank, ranks, weights), half), len(leaves))
    return reshape(lookup(median, leaves), 1)


def mean_around_median(x: Node, trees: Trees, weights: ArrayLike, windows: ArrayLike) -> Node:
    """Sort the trees by their leaves for the row `x`, and average a stretch of those leaves.

    If it takes t trees to pass half of the weight, `windows[t]` is that stretch's start and stop.
    Trees with equal leaves keep their order.
    """
    ranks, leaves = _ranks(x, trees)

    def first_past(amount: Operand, each: ArrayLike) -> Node:
        return _last_rank(
            lambda rank: apply("less_equal", _below(rank, ranks, each), amount), len(leaves)
        )

    window = lookup(_below(first_past(np.sum(weights) / 2, weights) + 1, ranks, 1), windows)
    start, stop = take(window, 0), take(window, 1)
    is_inside = apply("less_equal", first_past(start, 1), ranks) * apply(
        "less_equal", ranks, first_past(stop - 1, 1)
    )
    return reduce("sum", is_inside * lookup(ranks, leaves), [0], keepdims=True) / (stop - start)


def _ranks(x: Node, trees: Trees) -> tuple[Node, Floats]:
    """Give the place of each tree's leaf among all leaves of all trees, and those in order."""
    nodes = np.flatnonzero(trees.is_leaf)
    nodes = nodes[np.argsort(trees.value[nodes, 0], kind="stable")]
    rank = np.zeros((len(trees.child), 1))
    rank[nodes, 0] = np.arange(len(nodes))
    apart = replace(trees, value=rank, output=np.arange(len(trees), dtype=np.int32))
    return sum_trees(x, apart, len(trees)), trees.value[nodes, 0]


def _below(rank: Node, ranks: Node, weights: ArrayLike) -> Node:
    return reduce("sum", apply("less", ranks, rank) * weights, [0])


def _last_rank(holds: Callable[[Node], Node], count: int) -> Node:
    """Bisect, which costs one pass over the trees for each bit, where a sort would cost many."""
    rank = as_node(0)
    for bit in reversed(range(count.bit_length())):
        rank = rank + holds(rank + 2**bit) * 2**bit
    return rank
