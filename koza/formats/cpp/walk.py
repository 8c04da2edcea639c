"""These functions make a forest's tables for kernels/walk.hpp."""

from typing import NamedTuple

import numpy as np

from koza.formats.cpp.limits import require_at_most
from koza.formats.cpp.source import INFINITY_KEY, constant, keys_of, records, table
from koza.model import Trees
from koza.model.arrays import Indices

GROUP_SIZE = 8


class Slots(NamedTuple):
    """A slot pairs an input with a way for its missing values that some cut uses."""

    input: Indices
    missing_key: Indices
    of_node: Indices  # 0 at a leaf


def find_slots(trees: Trees) -> Slots:
    pair = 2 * trees.feature + trees.nan_left
    # A forest without any cut still gets a slot, since C++ has no empty arrays.
    pairs = np.unique(pair[~trees.is_leaf] if not trees.is_leaf.all() else 0)
    missing_key = np.where(pairs % 2, -INFINITY_KEY - 1, INFINITY_KEY + 1)
    return Slots(pairs // 2, missing_key, np.searchsorted(pairs, pair).astype(np.int32))


def depths_of(trees: Trees) -> Indices:
    return trees.depth[trees.start[1:] - 1]


def group_trees(kind: Indices, size: Indices) -> Indices:
    """Put trees of one kind in each row, the largest first. A -1 fills up a kind's last row."""
    order = np.lexsort([-size, kind])
    kinds = np.split(order, np.flatnonzero(np.diff(kind[order])) + 1)
    filled = [np.pad(each, (0, -len(each) % GROUP_SIZE), constant_values=-1) for each in kinds]
    groups = np.concatenate(filled).reshape(-1, GROUP_SIZE)
    return groups[np.argsort(-size[groups[:, 0]], kind="stable")].astype(np.int32)


def walk_members(trees: Trees, slots: Slots, leaf: Indices) -> list[str]:
    """`leaf` gives each leaf's row in the table of leaves, whose row 0 holds zeros."""
    n_nodes, depths = len(trees.child), depths_of(trees)
    slot_bits = max(int(len(slots.input) - 1).bit_length(), 8)  # a byte is quickest to read
    to_left = np.where(trees.is_leaf, 0, trees.child - np.arange(n_nodes))
    require_at_most(
        (1 << (32 - slot_bits)) - 1, to_left.max(), "nodes between a split and its child"
    )
    cut = 2**31 - keys_of(trees.cut).astype(np.int64)
    cut[trees.is_leaf] = leaf
    # One more tree, a leaf of zeros, fills up the groups.
    nodes = np.append((to_left << 32 | cut) << slot_bits | slots.of_node, 0)
    groups = group_trees(trees.output, depths)
    deepest = groups[:, 0]
    return [
        constant("unsigned", "slot_bits", slot_bits),
        constant("bool", "is_lopsided", n_nodes < (2.0**depths).sum() / 4),
        records("Slot", "slots", slots.input, slots.missing_key),
        records("Group", "groups", depths[deepest], trees.output[deepest], trees.start[groups]),
        table("Node", "nodes", nodes.view(np.uint64)),
    ]
