"""Costly figures are computed on a part of the events."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Flags, Floats


def subsample(truth: Flags | Floats, most: int) -> tuple[NDArray[Any], Floats]:
    """Draw up to `most` rows, evenly from the classes, and tell for how many each one stands."""
    if len(truth) <= most:
        return np.arange(len(truth)), np.ones(len(truth))
    random = np.random.default_rng(0)
    classes = (
        truth.any(axis=1) + truth.argmax(axis=1)
        if truth.dtype == bool
        else np.zeros(len(truth), int)
    )
    sizes = np.bincount(classes)
    factors = np.zeros(len(truth))
    for done, kind in enumerate(np.argsort(sizes)):  # a rare class leaves its share to the others
        count = min(sizes[kind], most // (len(sizes) - done))
        rows = random.choice(np.flatnonzero(classes == kind), count, replace=False)
        factors[rows] = sizes[kind] / max(count, 1)
        most -= count
    return np.flatnonzero(factors), factors[factors > 0]
