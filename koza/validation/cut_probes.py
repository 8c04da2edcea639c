"""These events reach a forest's cuts, one float32 or double step apart on their two sides."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model import Forest, Trees
from koza.model.arrays import LARGEST, Events, Flags, Floats, Indices, step_down
from koza.validation.limits import MAX_CLIMBING_STEPS

_TRIES = 32
_CLIMBS = 32  # steps that an event may take on average
_FLAT = 0.01  # a sigmoid's slope at p = 0.99


@dataclass(frozen=True)
class Coverage:
    probed: int  # cuts with an event on each side
    cuts: int  # all, less those that were found to have only one side that a number can reach
    untraced: int = 0  # those that no probe can aim at

    @classmethod
    def total(cls, parts: Iterable[Self | None]) -> Self | None:
        counts = [astuple(part) for part in parts if part]
        return cls(*map(sum, zip(*counts, strict=True))) if counts else None

    @property
    def share(self) -> float:
        return self.probed / self.cuts if self.cuts else 1.0

    def __str__(self) -> str:
        percent = np.floor(1000 * self.share) / 10  # never rounded up to 100
        text = f"{self.probed:,} of {self.cuts:,} cuts ({percent:g}%) probed from both sides"
        rest = (
            f"; {self.untraced:,} lie behind steps that mix or sort inputs, and are met by chance"
        )
        return text + rest if self.untraced else text


@dataclass(frozen=True, eq=False)
class _Boxes:
    """A node's box holds the values of each input that reach it; both ends are included."""

    low: Events
    high: Events
    takes_missing: Flags

    @classmethod
    def of(cls, trees: Trees, nodes: NDArray[Any], n_inputs: int, dtype: DTypeLike) -> Self:
        shape = len(nodes), n_inputs
        boxes = cls(
            np.full(shape, -LARGEST, dtype), np.full(shape, LARGEST, dtype), np.ones(shape, bool)
        )
        rows = np.arange(len(nodes))
        while (has_parent := trees.parent[nodes] >= 0).any():
            rows, children = rows[has_parent], nodes[has_parent]
            nodes = trees.parent[children]
            boxes.narrow(trees, rows, nodes, goes_right=children != trees.child[nodes])
        return boxes

    def narrow(self, trees: Trees, rows: NDArray[Any], nodes: Indices, goes_right: Flags) -> None:
        cell, cut = (rows, trees.feature[nodes]), self.cuts(trees, nodes)
        self.low[cell] = np.maximum(self.low[cell], np.where(goes_right, cut, -LARGEST))
        self.high[cell] = np.minimum(self.high[cell], np.where(goes_right, LARGEST, step_down(cut)))
        self.takes_missing[cell] &= goes_right != trees.nan_left[nodes]

    def cuts(self, trees: Trees, nodes: NDArray[Any]) -> Events:
        return trees.cuts_for(self.low.dtype)[nodes].astype(self.low.dtype)

    def __getitem__(self, rows: NDArray[Any]) -> "_Boxes":
        return _Boxes(self.low[rows], self.high[rows], self.takes_missing[rows])


def splits_as_stumps(trees: Trees, is_kept: Flags) -> Trees:
    """Make a tree of each kept split. If there is none, one lone leaf stands for them."""
    splits = np.flatnonzero(is_kept & ~trees.is_leaf)
    count = len(splits)
    nodes = np.append(splits, np.zeros(2 * count + 1, int))
    left = np.append(count + 2 * np.arange(count), np.full(2 * count + 1, -1))
    roots = np.append(np.arange(count), 3 * count)
    return Trees.link(
        roots,
        np.zeros(len(roots), int),
        trees.feature[nodes],
        trees.cut[nodes],
        left,
        left + 1,
        trees.nan_left[nodes],
        np.arange(len(nodes), dtype=float) % 2,
        None if trees.double_cut is None else trees.double_cut[nodes],
    )


def cut_probes(
    forest: Forest,
    all_splits: NDArray[Any],
    background: Events,
    with_nan: bool,
    max_cuts: int,
    random: np.random.Generator,
) -> tuple[Events, Coverage]:
    """Move a background event onto the two sides of each split's cut, and to a missing value."""
    trees, missing = forest.trees, forest.missing
    nodes = all_splits
    if len(nodes) > max_cuts:
        nodes = np.sort(random.choice(nodes, max_cuts, replace=False))
    n_unsampled = len(all_splits) - len(nodes)

    boxes = _Boxes.of(trees, nodes, forest.n_inputs, background.dtype)
    _aim_at_unequal_leaves(trees, nodes, boxes, random)
    has_token = ~np.isnan(missing.sentinel) | (missing.takes_nan & with_nan)
    can_be_missing = boxes.takes_missing & has_token
    has_numbers = boxes.low <= boxes.high
    is_reached = (has_numbers | can_be_missing).all(axis=1)

    base = background[random.integers(len(background), size=len(nodes))]
    base = np.where(has_numbers, np.clip(base, boxes.low, boxes.high), missing.sentinel)
    cell = np.arange(len(nodes)), trees.feature[nodes]
    cut, low, high = boxes.cuts(trees, nodes), boxes.low[cell], boxes.high[cell]
    # An infinite cut only tells numbers from missing values, and any number will do.
    below = np.where(np.isinf(cut), base[cell], np.minimum(step_down(cut), high))
    above = np.where(np.isinf(cut), base[cell], np.maximum(cut, low))
    has_below = is_reached & (low <= below) & (below < cut)
    has_above = is_reached & (above <= high) & (above >= cut)

    def moved(is_taken: Flags, values: Events) -> Events:
        events = base[is_taken]
        events[np.arange(len(events)), cell[1][is_taken]] = values[is_taken]
        _unsaturate(forest, events, boxes[is_taken], cell[1][is_taken], background, random)
        return events

    parts = [
        moved(has_below, below),
        moved(has_above, above),
        moved(is_reached & can_be_missing[cell], missing.sentinel[cell[1]]),
    ]
    n_probed = int((has_below & has_above).sum())
    return np.concatenate(parts), Coverage(n_probed, n_probed + n_unsampled)


def slopes(forest: Forest, events: Events) -> Floats:
    """Tell how far the score follows a change of the sum of leaves."""
    margins = forest.margin(forest.missing.as_nan(events))
    nudged = margins + 1e-3 * np.eye(forest.n_outputs)[margins.argmax(axis=1)]
    with np.errstate(invalid="ignore"):
        return 1e3 * np.abs(forest.link.apply(nudged) - forest.link.apply(margins)).max(axis=1)


def _unsaturate(
    forest: Forest,
    events: Events,
    boxes: _Boxes,
    held: Indices,
    background: Events,
    random: np.random.Generator,
) -> None:
    """Climb within each box, but for the held input, to where the link hides no wrong leaf."""
    slope = slopes(forest, events)
    budget = _CLIMBS * max(len(events), 2000)
    for _ in range(MAX_CLIMBING_STEPS):
        rows = np.flatnonzero(slope < _FLAT)
        if not len(rows) or (budget := budget - len(rows)) < 0:
            return
        low, high = boxes.low[rows], boxes.high[rows]
        drawn = background[
            random.integers(len(background), size=low.shape), np.arange(low.shape[1])
        ]
        is_redrawn = (random.random(low.shape) < random.random((len(rows), 1))) & (low <= high)
        is_redrawn[np.arange(len(rows)), held[rows]] = False
        trial = np.where(is_redrawn, np.clip(drawn, low, high), events[rows])
        is_better = (steeper := slopes(forest, trial)) >= slope[rows]
        events[rows[is_better]], slope[rows[is_better]] = trial[is_better], steeper[is_better]


def _aim_at_unequal_leaves(
    trees: Trees, nodes: NDArray[Any], boxes: _Boxes, random: np.random.Generator
) -> None:
    """Narrow each box to where its cut matters: between equal leaves, a moved cut is not seen."""
    child = trees.child[nodes]
    rows = np.flatnonzero(~(trees.is_leaf[child] & trees.is_leaf[child + 1]))
    for _ in range(_TRIES):
        trial, splits = boxes[rows], nodes[rows]
        cut = boxes.cuts(trees, splits)
        left = _descend(trees, trees.child[splits], splits, step_down(cut), trial, random)
        right = _descend(trees, trees.child[splits] + 1, splits, cut, trial, random)
        is_hit = (trees.value[left] != trees.value[right]).any(axis=1)
        boxes.low[rows[is_hit]], boxes.high[rows[is_hit]] = trial.low[is_hit], trial.high[is_hit]
        if not len(rows := rows[~is_hit]):
            return


def _descend(
    trees: Trees,
    nodes: Indices,
    probed: NDArray[Any],
    value: Events,
    boxes: _Boxes,
    random: np.random.Generator,
) -> Indices:
    """Take random open paths down to leaves, with the probed cut's input held at `value`."""
    nodes = nodes.copy()
    while len(rows := np.flatnonzero(~trees.is_leaf[nodes])):
        at = nodes[rows]
        feature, cut = trees.feature[at], boxes.cuts(trees, at)
        low, high = boxes.low[rows, feature], boxes.high[rows, feature]
        goes_right = (low >= cut) | ((high >= cut) & (random.random(len(rows)) < 0.5))
        is_held = feature == trees.feature[probed[rows]]
        goes_right = np.where(is_held, value[rows] >= cut, goes_right)
        goes_right = np.where(~is_held & (low > high), ~trees.nan_left[at], goes_right)
        boxes.narrow(trees, rows[~is_held], at[~is_held], goes_right[~is_held])
        nodes[rows] = trees.child[at] + goes_right
    return nodes
