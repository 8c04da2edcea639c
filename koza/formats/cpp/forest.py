"""The trees of a node become the members of a C++ struct."""

from dataclasses import replace

import numpy as np

from koza.formats.cpp.limits import MAX_NODES, MAX_WIDTH, require_at_most
from koza.formats.cpp.scan import plan_scan
from koza.formats.cpp.source import constant, keys_of, struct, table
from koza.formats.cpp.walk import find_slots, walk_members
from koza.model import Trees
from koza.model.arrays import Floats, round_up
from koza.model.operators import SumTrees

_COARSEST_EXPONENT = -40


def forest_members(node: SumTrees) -> tuple[list[str], bool]:
    """Give the members, and whether the vector kernels can read them."""
    n_inputs = node.operands[0].size
    require_at_most(MAX_NODES, len(node.trees.child), "nodes")
    require_at_most(MAX_WIDTH, max(n_inputs, node.n_outputs), "inputs or outputs of trees")
    sizes = [
        constant("std::size_t", "n_inputs", n_inputs),
        constant("std::size_t", "n_outputs", node.n_outputs),
    ]
    members, is_scanned = _members(node.trees, node.n_outputs)
    members += [constant("bool", "has_double_cuts", node.trees.double_cut is not None)]
    ranked = None
    if node.trees.double_cut is not None:
        stand_ins, ranked = _stand_ins(node.trees, node.trees.double_cut, n_inputs)
        members += stand_ins
    members.append(constant("bool", "needs_ranks", ranked is not None))
    if ranked is not None:
        ranked_members, are_ranks_scanned = _members(ranked, node.n_outputs)
        members.append(struct("Ranked", [*sizes, *ranked_members]))
        is_scanned |= are_ranks_scanned
    return [*sizes, *members], is_scanned


def _members(trees: Trees, n_outputs: int) -> tuple[list[str], bool]:
    slots, values = find_slots(trees), np.pad(_summable(trees), [(0, 1), (0, 0)])
    scan = plan_scan(trees, slots, values, n_outputs)
    # Row 0 holds zeros. Large trees mostly end in the same few values, so their leaves share rows.
    others = np.setdiff1d(np.flatnonzero(trees.is_leaf), scan.leaves)
    _, first, alike = np.unique(values[others], axis=0, return_index=True, return_inverse=True)
    kept, shared_row = np.unique(first[alike.ravel()], return_inverse=True)  # in the trees' order
    leaves = values[np.concatenate([[-1], scan.leaves, others[kept]])]
    row = np.empty(len(values), np.int32)
    row[scan.leaves] = 1 + np.arange(len(scan.leaves))
    row[others] = 1 + len(scan.leaves) + shared_row
    members = [
        constant("bool", "is_scanned", bool(scan.members)),
        constant("std::size_t", "leaf_width", trees.leaf_width),
        table("double", "leaves", leaves),
        *walk_members(trees, slots, row[:-1][trees.is_leaf]),
        *scan.members,
    ]
    return members, bool(scan.members)


def _stand_ins(trees: Trees, cuts: Floats, n_inputs: int) -> tuple[list[str], Trees | None]:
    """Give each stretch between double cuts a float32 that passes the same cuts.

    If some stretch holds no float32, ranks stand in, and trees that cut on ranks come with them.
    """
    is_split = ~trees.is_leaf
    # Every input starts with a cut that all numbers pass.
    feature = np.append(np.arange(n_inputs), trees.feature[is_split])
    cut = np.append(np.full(n_inputs, -np.inf), cuts[is_split])
    pairs = np.column_stack([feature, keys_of(cut)])
    distinct, first, rank = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    stand_in, ranked = round_up(cut[first]), None
    if ((stand_in[1:] == stand_in[:-1]) & (np.diff(distinct[:, 0]) == 0)).any():
        stand_in = np.arange(len(first), dtype=np.float32)
        rank_cut = np.zeros(len(cuts), np.float32)
        rank_cut[is_split] = rank.ravel()[n_inputs:]
        ranked = replace(trees, cut=rank_cut, double_cut=None)
    members = [
        table("int", "first_double_cut", np.searchsorted(distinct[:, 0], np.arange(n_inputs + 1))),
        table("Key64", "double_cuts", distinct[:, 1]),
        table("std::uint32_t", "stand_ins", stand_in.view(np.uint32)),
    ]
    return members, ranked


def _summable(trees: Trees) -> Floats:
    """Round the leaves to multiples of the last bit of their largest sum: then no sum rounds.

    So the kernels agree to the bit, in whatever order they add. Where leaves are huge, the small
    ones keep 12 decimal places, and the sums round as any do.
    """
    exponent = np.clip(np.frexp(trees.largest_sum)[1] - 52, -1000, _COARSEST_EXPONENT)
    quantum = 2.0 ** int(exponent)
    return trees.value - np.fmod(trees.value, quantum)
