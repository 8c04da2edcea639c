"""These functions move a forest's cuts to where a transformed input passes them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Flags, round_up, step_down, to_float32
from koza.model.trees import Trees


def recut(
    trees: Trees, boundary: Events, lowest_goes_right: Flags, parts_infinity: Flags | bool = False
) -> Trees:
    """Give each split, in the order of the nodes, the boundary that `find_boundaries` found."""
    splits = np.flatnonzero(~trees.is_leaf)
    # Where all numbers go one way, the cut lies below them all.
    is_constant = np.isinf(boundary) & np.logical_not(parts_infinity)
    exact, mirror = np.zeros(len(trees.cut)), np.zeros(len(trees.cut), bool)
    exact[splits] = np.where(is_constant, -np.inf, boundary)
    mirror[splits] = lowest_goes_right != is_constant
    cut, double_cut = to_float32(exact), None
    # Doubles need cuts of their own unless each boundary is one of rounding to float32.
    if (
        boundary.dtype == np.float64
        and (np.isfinite(exact) & (to_float32(step_down(exact)) == cut))[splits].any()
    ):
        cut, double_cut = round_up(exact), exact
    left, right = trees.child + mirror, trees.child + ~mirror
    nan_left = trees.nan_left ^ mirror
    return Trees.link(
        trees.roots,
        trees.output,
        trees.feature,
        cut,
        left,
        right,
        nan_left,
        trees.value,
        double_cut,
    )


def find_boundaries(
    holds: Callable[[Events], Flags], count: int, dtype: DTypeLike = np.float32
) -> tuple[Events, Flags]:
    """Find the first number at which each condition changes, and whether it holds below that.

    `holds` takes one number for each condition, which changes once at most. If it never does, the
    boundary is infinite. Algebra would miss the source's rounding, so this is a search.
    """
    floats = np.dtype(dtype)
    bits = np.dtype(f"i{floats.itemsize}")
    infinity = int(np.array(np.inf, floats).view(bits))

    def number_at(rank: NDArray[Any]) -> Events:
        """Give the number that lies `rank` steps from zero."""
        magnitude = np.abs(rank).astype(bits).view(floats)
        return np.where(rank < 0, -magnitude, magnitude)

    below, above = np.full(count, 1 - infinity), np.full(count, infinity)
    with np.errstate(all="ignore"):
        holds_below = holds(number_at(below))
        while (above > below + 1).any():
            middle = (below >> 1) + (above >> 1) + (below & above & 1)  # a sum would overflow
            has_changed = holds(number_at(middle)) != holds_below
            below, above = (
                np.where(has_changed, below, middle),
                np.where(has_changed, middle, above),
            )
    return number_at(above), holds_below
