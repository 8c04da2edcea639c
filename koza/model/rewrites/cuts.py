"""Folding a transformation of the inputs into a forest's cuts."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import LARGEST, Flags, Floats32
from koza.model.trees import Trees


def recut(trees: Trees, goes_right: Callable[[Floats32], Flags]) -> Trees:
    """Move each cut to where a transformed input passes it, to the very float32.

    `goes_right` takes one raw value for each split, in the order of the nodes, and says which way
    the source sends it. It may rise or fall with the value, or be constant. Algebra on the cut
    would miss the source's rounding, so the boundary is searched for.
    """
    splits = np.flatnonzero(~trees.is_leaf)
    with np.errstate(all="ignore"):
        lowest_goes_right = goes_right(np.full(len(splits), -LARGEST))
        boundary = first_float32(lambda x: goes_right(x) != lowest_goes_right, len(splits))
    # Where all numbers go one way, the cut lies below them all.
    is_constant = np.isinf(boundary)
    cut, mirror = trees.cut.copy(), np.zeros(len(trees.cut), bool)
    cut[splits] = np.where(is_constant, -np.inf, boundary)
    mirror[splits] = lowest_goes_right != is_constant
    left, right = trees.child + mirror, trees.child + ~mirror
    nan_left = trees.nan_left ^ mirror
    return Trees.link(
        trees.roots, trees.output, trees.feature, cut, left, right, nan_left, trees.value
    )


def first_float32(holds: Callable[[Floats32], Flags], count: int) -> Floats32:
    """For `count` conditions that stay true once true: the first finite float32, or infinity."""
    infinity = int(np.float32(np.inf).view(np.int32))
    fails, passes = np.full(count, -infinity), np.full(count, infinity)
    while (is_open := passes - fails > 1).any():
        middle = ((fails + passes) // 2).clip(1 - infinity, infinity - 1)
        is_passed = holds(_float32_at(middle))
        passes = np.where(is_open & is_passed, middle, passes)
        fails = np.where(is_open & ~is_passed, middle, fails)
    return _float32_at(passes)


def _float32_at(rank: NDArray[np.int64]) -> Floats32:
    """The float32 that lies `rank` steps from zero."""
    magnitude = np.abs(rank).astype(np.int32).view(np.float32)
    return np.where(rank < 0, -magnitude, magnitude)
