"""These functions make a forest's tables for kernels/walk.hpp."""

from typing import NamedTuple

import numpy as np

from koza.formats.cpp.limits import require_at_most
from koza.formats.cpp.source import INFINITY_KEY, constant, keys_of, records, table
from koza.model import Trees
from koza.model.arrays import Flags, Indices

_WALKED_TOGETHER = 10
_FIRST_LEAF_KEY = INFINITY_KEY + 2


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


def walk_members(trees: Trees, leaf: Indices, is_scanned: Flags) -> list[str]:
    """`leaf` gives each leaf's row in the table of leaves, whose row 0 holds zeros."""
    slots, n_nodes = find_slots(trees), len(trees.child)
    slot_bits = int(len(slots.input) - 1).bit_length()
    to_left = np.where(trees.is_leaf, 0, trees.child - np.arange(n_nodes))
    require_at_most(
        (1 << (32 - slot_bits)) - 1, to_left.max(), "nodes between a split and its child"
    )
    cut = keys_of(trees.cut).astype(np.int64)
    cut[trees.is_leaf] = _FIRST_LEAF_KEY + leaf
    # With the cut in the high half, g++ takes quadratic time: it hashes numbers by their low half.
    nodes = (to_left << slot_bits | slots.of_node) << 32 | cut % 2**32
    # One more tree, a leaf of zeros, fills up the groves.
    nodes = np.append(nodes, _FIRST_LEAF_KEY)
    depths = np.append(trees.depth[trees.start[1:] - 1], 0)
    unscanned, scanned = _groves(~is_scanned, depths), _groves(is_scanned, depths)
    groves = np.vstack([unscanned, scanned])
    outputs = np.append(trees.output, 0)
    return [
        constant("unsigned", "slot_bits", slot_bits),
        constant("bool", "is_lopsided", n_nodes < (2.0**depths).sum() / 4),
        constant("std::size_t", "n_unscanned_groves", len(unscanned)),
        constant("std::size_t", "n_steps_saved", depths[scanned[:, 0]].sum() * _WALKED_TOGETHER),
        records("Slot", "slots", slots.input, slots.missing_key),
        records("Grove", "groves", depths[groves[:, 0]], trees.start[groves], outputs[groves]),
        table("Node", "nodes", nodes.view(np.uint64)),
    ]


def _groves(is_chosen: Flags, depths: Indices) -> Indices:
    """Put the chosen trees in rows, the deepest first."""
    chosen = np.flatnonzero(is_chosen)
    order = chosen[np.argsort(-depths[chosen], kind="stable")]
    filled = np.pad(order, (0, -len(order) % _WALKED_TOGETHER), constant_values=len(is_chosen))
    return filled.reshape(-1, _WALKED_TOGETHER).astype(np.int32)
