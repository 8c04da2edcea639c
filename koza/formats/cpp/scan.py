"""These functions make a forest's tables for the vector kernels, kernels/scan*.hpp."""

from typing import NamedTuple

import numpy as np

from koza.formats.cpp.leaf_bytes import NO_LEAF_BYTES, leaf_bytes
from koza.formats.cpp.ranks import RankedCuts
from koza.formats.cpp.source import constant, records, starts_of, table
from koza.formats.cpp.tops import choose_tops, cut_off, from_leaves
from koza.formats.cpp.walk import GROUP_SIZE, Slots, depths_of, group_trees
from koza.model import Trees
from koza.model.arrays import Flags, Floats, Indices

_BAND_WIDTH = 64
_TWIG_SPLITS = 5
_ROWS_FOR_TWIGS = 16  # fetching the twigs takes as long as scanning so many rows
_NO_SPLIT = 0, 127, 0  # no rank passes its cut


class Scan(NamedTuple):
    members: list[str]
    leaves: Indices  # those of the small trees, in the order that they must have from row 1 on


class _Order(NamedTuple):
    """Each field but the first has an entry for each node of the tops."""

    is_symmetric: bool
    step: Indices  # how many of its tree's splits are tried before it
    exit: Indices  # at which the scan holds an event that has come so far
    is_in_row: Flags  # the other splits are in twigs, or repeat the first of a symmetric level
    twig: Indices  # the root of the twig that holds a split, or -1


def plan_scan(trees: Trees, slots: Slots, values: Floats, n_outputs: int) -> Scan:
    """`values` has a row for each node, and a last one of zeros."""
    if (chosen := choose_tops(trees, slots)) is None:
        return Scan([], np.empty(0, np.int32))
    scanned, steps = chosen.trees, chosen.steps
    n_splits = np.bincount(scanned.owner, chosen.is_top).astype(np.int32)
    groups = group_trees(2 * scanned.output + (steps > 0), 256 * steps + n_splits)
    tops, before = cut_off(scanned, chosen.is_top, groups.ravel())
    before = np.append(chosen.node, -1)[before] % len(values)  # the last row is for new leaves
    order, is_split = _order_of_splits(tops), ~tops.is_leaf
    cuts = RankedCuts(slots.of_node[before[is_split]], tops.cut[is_split])

    # The exits of the large trees, which come first, are nodes. Those of the others are leaves.
    depth, n_exits = steps[groups[:, 0]], np.diff(tops.start) // 2 + 1
    first_exit, is_large = starts_of(n_exits), np.repeat(depth > 0, GROUP_SIZE)
    exits = np.empty(n_exits.sum(), np.int32)
    exits[(first_exit[tops.owner] + order.exit)[tops.is_leaf]] = before[tops.is_leaf]
    nodes, leaves = np.split(exits, [n_exits[is_large].sum()])
    starts = np.where(is_large, first_exit, 1 + first_exit - len(nodes)).reshape(groups.shape)
    output = scanned.output[groups[:, 0]]
    as_bytes = NO_LEAF_BYTES
    if not steps.any():
        as_bytes = leaf_bytes(values[leaves], n_exits, np.repeat(output, GROUP_SIZE), n_outputs)
    has_rows = len(cuts) <= 256  # since a byte numbers their columns
    members = [
        *cuts.members(slots),
        constant("bool", "is_symmetric", order.is_symmetric),
        constant("std::size_t", "n_steps_saved", depths_of(trees).sum() - steps.sum()),
        records("Group", "scanned_groups", depth, output, starts),
        table("std::uint32_t", "exits", np.append(nodes, 0)),
        *_for_blocks(tops, order, cuts),
        *as_bytes,
        constant("bool", "has_rows", has_rows),
        *(_for_one_event(tops, order, cuts) if has_rows else []),
    ]
    return Scan(members, leaves)


def _order_of_splits(tops: Trees) -> _Order:
    is_split = ~tops.is_leaf
    if _are_symmetric(tops):
        place = _place_in_level(tops)
        return _Order(True, tops.depth, place, is_split & (place == 0), np.full_like(place, -1))
    is_in_row = from_leaves(tops, np.add) > _TWIG_SPLITS
    saved = _count_in_bands(tops, is_split).max(1) - _count_in_bands(tops, is_in_row).max(1)
    n_bands_with_twigs = np.flatnonzero(saved > _ROWS_FOR_TWIGS).max(initial=-1) + 1
    is_in_row |= is_split & (tops.owner // _BAND_WIDTH >= n_bands_with_twigs)
    # The splits of a twig follow each other, after those in rows.
    twig = np.where(is_in_row, -1, np.arange(len(is_split), dtype=np.int32))
    for nodes in tops.levels():
        splits = nodes[is_split[nodes] & ~is_in_row[nodes]]
        twig[tops.child[splits]] = twig[tops.child[splits] + 1] = twig[splits]
    step = np.argsort(np.lexsort([twig, tops.is_leaf, tops.owner])) - tops.start[tops.owner]
    exit = np.zeros(len(step), np.int32)
    for nodes in tops.levels():
        splits = nodes[is_split[nodes]]
        exit[tops.child[splits]] = exit[splits]
        exit[tops.child[splits] + 1] = step[splits] + 1
    return _Order(False, step.astype(np.int32), exit, is_in_row, np.where(is_split, twig, -1))


def _count_in_bands(tops: Trees, is_counted: Flags) -> Indices:
    """Count the chosen nodes of each tree, and give a row for each band."""
    counts = np.bincount(tops.owner, is_counted).astype(np.int32)
    return np.pad(counts, (0, -len(tops) % _BAND_WIDTH)).reshape(-1, _BAND_WIDTH)


def _are_symmetric(trees: Trees) -> bool:
    """Tell whether in each tree all nodes of a level are alike, as CatBoost's are."""
    if (np.diff(trees.start) != 2 ** (depths_of(trees) + 1.0) - 1).any():
        return False
    first = np.arange(len(trees.child)) - _place_in_level(trees)
    return all((each == each[first]).all() for each in (trees.feature, trees.cut, trees.nan_left))


def _place_in_level(full_trees: Trees) -> Indices:
    root = full_trees.start[full_trees.owner]
    return np.arange(len(root)) - root - (2**full_trees.depth - 1)


def _for_blocks(tops: Trees, order: _Order, cuts: RankedCuts) -> list[str]:
    is_split = ~tops.is_leaf
    n_splits = depths_of(tops) if order.is_symmetric else np.diff(tops.start) // 2
    first = starts_of(np.append(n_splits, 0))
    splits = np.empty((first[-1], 3), np.int32)
    splits[(first[tops.owner] + order.step)[is_split]] = np.column_stack(
        [*cuts.masks(), order.exit[is_split] * (not order.is_symmetric)]
    )
    return [
        table("std::uint32_t", "first_split", first),
        table("std::uint16_t", "splits", 4 * splits),  # masks are counted in quarters
    ]


def _for_one_event(tops: Trees, order: _Order, cuts: RankedCuts) -> list[str]:
    is_split, is_in_row = ~tops.is_leaf, order.is_in_row
    splits = np.zeros((len(is_split), 3), np.int32)
    splits[is_split] = np.column_stack([cuts.column, cuts.place - 128, order.exit[is_split]])

    n_rows = _count_in_bands(tops, is_in_row)
    heights = n_rows.max(axis=1)
    first_row = starts_of(np.append(heights, 0))
    band, lane = np.divmod(tops.owner, _BAND_WIDTH)
    row = first_row[band] + order.step
    if order.is_symmetric:
        row += heights[band] - n_rows[band, lane]  # a row after its last would double its exit
    # There is one row to spare, since C++ has no empty arrays.
    rows = np.tile(np.array(_NO_SPLIT)[:, None], (first_row[-1] + 1, 1, _BAND_WIDTH))
    rows[row[is_in_row], :, lane[is_in_row]] = splits[is_in_row]

    n_bands = band[order.twig >= 0].max(initial=-1) + 1
    return [
        table("std::uint32_t", "first_row", first_row),
        table("std::int8_t", "rows", rows.astype(np.int8)),
        constant("std::size_t", "n_bands_with_twigs", n_bands),
        *(_twigs(tops, order, splits, n_rows[:n_bands].ravel() + 1) if n_bands else []),
    ]


def _twigs(tops: Trees, order: _Order, splits: Indices, n_twigs: Indices) -> list[str]:
    """Each exit that the rows lead to gets a twig, which may be empty."""
    first_twig, is_in_twig = starts_of(n_twigs), order.twig >= 0
    root = order.twig[is_in_twig]
    twig = first_twig[tops.owner[root]] + order.exit[root]
    place = order.step[is_in_twig] - order.step[root]
    twigs = np.tile([*_NO_SPLIT * _TWIG_SPLITS, 0], (n_twigs.sum(), 1))
    twigs[twig[:, None], 3 * place[:, None] + np.arange(3)] = splits[is_in_twig]
    twigs[twig, -1] = order.step[root]
    return [
        table("std::uint32_t", "first_twig", first_twig),
        table("std::int8_t", "twigs", twigs.astype(np.int8)),
    ]
