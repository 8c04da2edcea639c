"""A forest's tables for kernels/scan.hpp."""

from typing import NamedTuple

import numpy as np

from koza.model import Trees
from koza.model.arrays import Indices
from koza.writers.cpp.source import keys_of, records, table
from koza.writers.cpp.walk import Slots

_BYTE_VALUES = 256
_CUTS_PER_COLUMN = _BYTE_VALUES - 1
_BLOCK = 16
_BAND_WIDTH = 128
_SUMMED_TOGETHER = 8
_NO_CUT = np.iinfo(np.int32).max
LEAVES_READ_AHEAD = 64


class Scan(NamedTuple):
    members: list[str]
    leaf: Indices  # of each leaf, its row in the table of leaves


def plan_scan(trees: Trees, slots: Slots) -> Scan | None:
    """None for a forest whose leaves or columns are too many to number with a byte."""
    n_splits = np.diff(trees.start) // 2
    if not 0 < n_splits.max() < _BYTE_VALUES:
        return None
    splits = np.flatnonzero(~trees.is_leaf)
    cuts, cut_of_split = np.unique(
        slots.of_node[splits].astype(np.int64) << 32 | keys_of(trees.cut[splits]) + np.int64(2**31),
        return_inverse=True,
    )
    slot = cuts >> 32
    rank = (np.arange(len(cuts)) - np.searchsorted(slot, slot)) % _CUTS_PER_COLUMN
    firsts = np.flatnonzero(rank == 0)
    if len(firsts) > _BYTE_VALUES:
        return None
    column = np.cumsum(rank == 0) - 1
    columns = [_with_pivots(keys) for keys in np.split(cuts % 2**32 - 2**31, firsts[1:])]
    first_cut = _starts([len(each) for each in columns])

    # Stumps of zeros fill up the last of the trees that are summed together.
    order = np.argsort(-n_splits, kind="stable")
    padding = 0, -len(trees) % _SUMMED_TOGETHER
    sizes = np.pad(n_splits[order], padding)
    band, lane = np.divmod(np.arange(len(sizes)), _BAND_WIDTH)
    heights = sizes[::_BAND_WIDTH]
    first_row = _starts(heights)[band]
    first_leaf = np.pad(1 + _starts(n_splits[order] + 1), padding)

    place = np.argsort(order)[trees.owner]
    step = np.cumsum(~trees.is_leaf) - 1 - _starts(n_splits)[trees.owner]
    label = _leaf_labels(trees, step)
    rows = np.zeros((heights.sum() + 1, 3, _BAND_WIDTH), np.int64)
    rows[:, 1] = 127  # no rank passes it
    rows[first_row[place[splits]] + step[splits], :, lane[place[splits]]] = np.column_stack(
        [column[cut_of_split], rank[cut_of_split] - 128, label[splits]]
    )
    column_slots = np.column_stack([slots.input, slots.missing_key])[slot[firsts]]
    outputs = np.pad(trees.output[order], padding)
    members = [
        records("Column", "columns", column_slots, first_cut),
        table("Key", "cuts", np.concatenate(columns)),
        records("ScannedTree", "trees", first_row * rows[0].size + lane, sizes, outputs),
        table("std::uint32_t", "first_leaf", first_leaf),
        table("std::int8_t", "splits", rows.astype(np.int8)),
    ]
    return Scan(members, first_leaf[place] + label)


def _leaf_labels(trees: Trees, step: Indices) -> Indices:
    """The leaf at which the scan holds an event that has come as far as each node."""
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
