"""A forest as the members of a C++ struct."""

import numpy as np

from koza.formats.cpp.kernel_files import SCAN, Tables
from koza.formats.cpp.limits import MAX_NODES, MAX_WIDTH, require_at_most
from koza.formats.cpp.scan import LEAVES_READ_AHEAD, plan_scan
from koza.formats.cpp.source import activation, constant, table
from koza.formats.cpp.walk import walk_members
from koza.model import Forest, Trees
from koza.model.arrays import Floats

_COARSEST_EXPONENT = -40


def forest_tables(forest: Forest) -> Tables:
    trees = forest.trees
    require_at_most(MAX_NODES, len(trees.child), "nodes")
    require_at_most(MAX_WIDTH, max(forest.n_inputs, forest.n_outputs), "inputs or outputs")
    scan, values = plan_scan(trees), _summable(trees)[trees.is_leaf]
    is_scanned = scan.is_scanned[trees.owner[trees.is_leaf]]
    # Row 0 holds zeros. Large trees mostly end in the same few values, so their leaves share rows.
    shared_row = np.unique(values[~is_scanned], axis=0, return_inverse=True)[1].ravel()
    leaf = np.empty(len(values), np.int32)
    leaf[is_scanned], leaf[~is_scanned] = scan.leaf, 1 + len(scan.leaf) + shared_row
    leaves = np.zeros((1 + leaf.max() + LEAVES_READ_AHEAD, trees.leaf_width))
    leaves[leaf] = values
    members = [
        activation("link", forest.link),
        constant("std::size_t", "leaf_width", trees.leaf_width),
        table("double", "offset", forest.offset),
        table("double", "leaves", leaves),
        *walk_members(trees, leaf, scan.is_scanned),
        *scan.members,
    ]
    return Tables(members, "walk", SCAN if scan.members else None)


def _summable(trees: Trees) -> Floats:
    """The leaves as multiples of the last bit of their largest sum, which makes every sum exact.

    So the kernels agree to the bit, in whatever order they add. Where leaves are huge, the small
    ones keep 12 decimal places, and the sums round as any do.
    """
    exponent = np.clip(np.frexp(trees.largest_sum)[1] - 52, -1000, _COARSEST_EXPONENT)
    quantum = 2.0 ** int(exponent)
    return trees.value - np.fmod(trees.value, quantum)
