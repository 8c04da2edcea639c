"""Small jobs walk the trees in numpy: all events go down all trees, a level at a time."""

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Scores
from koza.model.trees import Trees

_VALUES_PER_BLOCK = 1 << 14
_SECONDS_PER_STEP = 1e-8  # of one event in one tree
_STEPS_PER_CALL = 3000  # numpy's overhead at each level


class NumpyWalk:
    def __init__(self, trees: Trees) -> None:
        self._trees, self._depth = trees, int(trees.depth.max())

    def seconds(self, n_events: int) -> float:
        """Estimate the time of a call."""
        passes = self._depth + self._trees.leaf_width
        return (n_events * len(self._trees) + _STEPS_PER_CALL) * passes * _SECONDS_PER_STEP

    def add_leaves(self, events: Events, sums: Scores) -> None:
        trees = self._trees
        size = max(_VALUES_PER_BLOCK // (len(trees) * trees.leaf_width), 1)
        columns = trees.output[:, None] + np.arange(trees.leaf_width)
        places = np.arange(min(size, len(events)))[:, None, None] * sums.shape[1] + columns
        for first in range(0, len(events), size):
            block = sums[first : first + size]
            leaves = trees.value.take(self._leaves(events[first : first + size]), axis=0)
            # Unlike `sum`, `bincount` adds in the order of the trees.
            totals = np.bincount(places[: len(block)].ravel(), leaves.ravel(), block.size)
            block += totals.reshape(block.shape)

    def _leaves(self, events: Events) -> NDArray[np.intp]:
        trees, cuts = self._trees, self._trees.cuts_for(events.dtype)
        rows = np.arange(len(events))[:, None] * events.shape[1]
        at = np.tile(trees.roots.astype(np.intp), (len(events), 1))
        has_nan = np.isnan(events).any()
        for _ in range(self._depth):
            x = events.take(rows + trees.feature.take(at))
            goes_right = x >= cuts.take(at)
            if has_nan:
                goes_right |= np.isnan(x) & ~trees.nan_left.take(at)
            # A child comes after its parent, and a leaf's is -1: so an event stays in its leaf.
            at = np.maximum(at, trees.child.take(at) + goes_right)
        return at
