"""A forest as the members of a C++ struct."""

import numpy as np

from koza.model import Forest, Trees
from koza.model.arrays import Floats
from koza.writers.cpp.kernel_files import SCAN, Tables
from koza.writers.cpp.limits import MAX_NODES, MAX_WIDTH, require_at_most
from koza.writers.cpp.scan import LEAVES_READ_AHEAD, plan_scan
from koza.writers.cpp.source import activation, constant, table
from koza.writers.cpp.walk import find_slots, walk_members

_COARSEST_EXPONENT = -40


def forest_tables(forest: Forest) -> Tables:
    trees = forest.trees
    require_at_most(MAX_NODES, len(trees.child), "nodes")
    require_at_most(MAX_WIDTH, max(forest.n_inputs, forest.n_outputs), "inputs or outputs")
    slots, values = find_slots(trees), _summable(trees)[trees.is_leaf]
    if scan := plan_scan(trees, slots):
        leaf = scan.leaf[trees.is_leaf]
        leaves = np.zeros((1 + len(values) + LEAVES_READ_AHEAD, trees.leaf_width))
    else:
        # Large trees, which mostly end in the same few values.
        leaf = 1 + np.unique(values, axis=0, return_inverse=True)[1].ravel().astype(np.int32)
        leaves = np.zeros((1 + leaf.max(), trees.leaf_width))
    leaves[leaf] = values
    members = [
        activation("link", forest.link),
        constant("std::size_t", "leaf_width", trees.leaf_width),
        table("double", "offset", forest.offset),
        table("double", "leaves", leaves),
        *walk_members(trees, slots, leaf),
    ]
    return Tables([*members, *scan.members], "walk", SCAN) if scan else Tables(members, "walk")


def _summable(trees: Trees) -> Floats:
    """The leaves as multiples of the last bit of their largest sum, which makes every sum exact.

    So the kernels agree to the bit, in whatever order they add. Where leaves are huge, the small
    ones keep 12 decimal places, and the sums round as any do.
    """
    largest_sum = np.maximum.reduceat(np.abs(trees.value).max(axis=1), trees.roots).sum()
    exponent = np.clip(np.frexp(largest_sum)[1] - 52, -1000, _COARSEST_EXPONENT)
    quantum = 2.0 ** int(exponent)
    return trees.value - np.fmod(trees.value, quantum)
