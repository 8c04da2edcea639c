"""A forest as the members of a C++ struct."""

import numpy as np

from koza.errors import KozaError
from koza.model import Forest, Trees
from koza.model.arrays import Floats
from koza.writers.cpp.source import constant, table
from koza.writers.cpp.walk import MAX_NODES, find_slots, walk_members

_COARSEST_EXPONENT = -40


def forest_members(forest: Forest) -> list[str]:
    trees = forest.trees
    if len(trees.child) > MAX_NODES:
        raise KozaError(
            f"the forest has {len(trees.child):,} nodes; a C++ header holds up to {MAX_NODES:,}"
        )
    values = _summable(trees)
    leaves, leaf = np.unique(values, axis=0, return_inverse=True)
    leaves = np.vstack([np.zeros(trees.leaf_width), leaves])
    return [
        constant("Activation", "link", f"Activation::{forest.link.name.lower()}"),
        constant("std::size_t", "leaf_width", trees.leaf_width),
        table("double", "offset", forest.offset),
        table("double", "leaves", leaves),
        *walk_members(trees, find_slots(trees), leaf.ravel() + 1),
    ]


def _summable(trees: Trees) -> Floats:
    """The leaves as multiples of the last bit of their largest sum, which makes every sum exact.

    So the kernels agree to the bit, in whatever order they add. Where leaves are huge, the small
    ones keep 12 decimal places, and the sums round as any do.
    """
    largest_sum = np.maximum.reduceat(np.abs(trees.value).max(axis=1), trees.roots).sum()
    exponent = np.clip(np.frexp(largest_sum)[1] - 52, -1000, _COARSEST_EXPONENT)
    quantum = 2.0 ** int(exponent)
    return trees.value - np.fmod(trees.value, quantum)
