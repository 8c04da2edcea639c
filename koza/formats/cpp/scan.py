"""These functions make a forest's tables for kernels/scan.hpp."""

from typing import NamedTuple

import numpy as np

from koza.formats.cpp.source import constant, keys_of, records, table
from koza.formats.cpp.walk import find_slots
from koza.model import Trees
from koza.model.arrays import Flags, Indices

_BYTE_VALUES = 256
_CUTS_PER_COLUMN = _BYTE_VALUES - 1
_BLOCK = 16
_BAND_WIDTH = 128
_SUMMED_TOGETHER = 8
_NO_CUT = np.iinfo(np.int32).max
LEAVES_READ_AHEAD = 64


class Scan(NamedTuple):
    members: list[str]
    is_scanned: Flags  # of each tree
    leaf: Indices  # for each leaf of those trees, its row in the table of leaves


class _Columns(NamedTuple):
    members: list[str]
    column: Indices  # of each split
    rank: Indices  # of each split's cut in that column


def plan_scan(trees: Trees) -> Scan:
    """Leaves and columns are numbered by bytes. Unless most trees allow that, none is scanned."""
    n_splits = np.diff(trees.start) // 2
    is_small = n_splits < _BYTE_VALUES
    if is_small.mean() >= 0.5 and n_splits[is_small].any():
        roots, output, left = trees.roots[is_small], trees.output[is_small], trees.child
        small = Trees.link(
            roots, output, trees.feature, trees.cut, left, left + 1, trees.nan_left, trees.value
        )
        if columns := _columns(small):
            members, leaf = _bands(small, columns)
            return Scan([*columns.members, *members], is_small, leaf)
    return Scan([], np.zeros(len(trees), bool), np.empty(0, np.int32))


def _columns(trees: Trees) -> _Columns | None:
    slots, is_split = find_slots(trees), ~trees.is_leaf
    # One number for each cut, which sorts by slot and then by key.
    keys = keys_of(trees.cut[is_split]).astype(np.int64) + 2**31
    numbers = slots.of_node[is_split].astype(np.int64) << 32 | keys
    cuts, cut_of_split = np.unique(numbers, return_inverse=True)
    slot = cuts >> 32
    rank = (np.arange(len(cuts)) - np.searchsorted(slot, slot)) % _CUTS_PER_COLUMN
    firsts = np.flatnonzero(rank == 0)
    if len(firsts) > _BYTE_VALUES:
        return None
    columns = [_with_pivots(each) for each in np.split(cuts % 2**32 - 2**31, firsts[1:])]
    column_slots = np.column_stack([slots.input, slots.missing_key])[slot[firsts]]
    members = [
        records("Column", "columns", column_slots, _starts([len(each) for each in columns])),
        table("Key", "cuts", np.concatenate(columns)),
    ]
    return _Columns(members, np.cumsum(rank == 0)[cut_of_split] - 1, rank[cut_of_split])


def _bands(trees: Trees, columns: _Columns) -> tuple[list[str], Indices]:
    n_splits, is_split = np.diff(trees.start) // 2, ~trees.is_leaf
    is_symmetric = _are_symmetric(trees)
    n_rows = trees.depth[trees.start[1:] - 1] if is_symmetric else n_splits
    order = np.argsort(-n_rows, kind="stable")
    # Leaves of zeros fill up the last of the trees that are summed together.
    padding = 0, -len(trees) % _SUMMED_TOGETHER
    sizes, outputs = np.pad(n_rows[order], padding), np.pad(trees.output[order], padding)
    first_leaf = np.pad(1 + _starts(n_splits[order] + 1), padding)
    band, lane = np.divmod(np.arange(len(sizes)), _BAND_WIDTH)
    heights = sizes[::_BAND_WIDTH]
    first_row = _starts(heights)[band]

    # Of each node: where its tree stands, and how many of that tree's rows come before its own.
    place = np.argsort(order)[trees.owner]
    if is_symmetric:
        first_row += heights[band] - sizes  # a row after its last would double a tree's leaf
        step, label = trees.depth, _place_in_level(trees)
    else:
        step = np.cumsum(is_split) - 1 - _starts(n_splits)[trees.owner]
        label = _leaf_labels(trees, step)
    # One more row, so that the table reaches to where a band without splits begins.
    rows = np.zeros((heights.sum() + 1, 3, _BAND_WIDTH), np.int64)
    rows[:, 1] = 127  # no rank passes it
    rows[(first_row[place] + step)[is_split], :, lane[place][is_split]] = np.column_stack(
        [columns.column, columns.rank - 128, label[is_split] * (not is_symmetric)]
    )
    members = [
        constant("bool", "is_symmetric", is_symmetric),
        records("ScannedTree", "trees", first_row * rows[0].size + lane, sizes, outputs),
        table("std::uint32_t", "first_leaf", first_leaf),
        table("std::int8_t", "splits", rows.astype(np.int8)),
    ]
    return members, (first_leaf[place] + label)[trees.is_leaf]


def _are_symmetric(trees: Trees) -> bool:
    """Tell whether in each tree all nodes of a level are alike, as CatBoost's are."""
    depths = trees.depth[trees.start[1:] - 1]
    if (np.diff(trees.start) != 2 ** (depths + 1.0) - 1).any():
        return False
    first = np.arange(len(trees.child)) - _place_in_level(trees)
    return all((each == each[first]).all() for each in (trees.feature, trees.cut, trees.nan_left))


def _place_in_level(full_trees: Trees) -> Indices:
    root = full_trees.start[full_trees.owner]
    return np.arange(len(root)) - root - (2**full_trees.depth - 1)


def _leaf_labels(trees: Trees, step: Indices) -> Indices:
    """Find the leaf at which the scan holds an event that has come as far as each node."""
    label = np.zeros(len(trees.child), np.int32)
    for nodes in trees.levels():
        splits = nodes[~trees.is_leaf[nodes]]
        label[trees.child[splits]] = label[splits]
        label[trees.child[splits] + 1] = step[splits] + 1
    return label


def _with_pivots(keys: Indices) -> Indices:
    pivots = keys[_BLOCK - 1 :: _BLOCK]
    filled = [
        np.pad(part, (0, _BLOCK - len(part) % _BLOCK), constant_values=_NO_CUT)
        for part in (pivots, keys)
    ]
    return np.concatenate(filled)


def _starts(sizes: Indices | list[int]) -> Indices:
    return np.cumsum(sizes) - sizes
