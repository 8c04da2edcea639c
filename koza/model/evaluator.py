"""The one evaluator of forests."""

import numba
import numpy as np

from koza.model.arrays import Events, Flags, Floats, Floats32, Indices, Scores
from koza.model.trees import Trees


class Evaluator:
    def __init__(self, trees: Trees, n_outputs: int) -> None:
        self._trees, self._n_outputs = trees, n_outputs

    def sum_leaves(self, events: Events) -> Scores:
        t = self._trees
        sums = np.zeros((len(events), self._n_outputs))
        _walk(events, t.start, t.output, t.feature, t.cut, t.child, t.nan_left, t.value, sums)
        return sums


@numba.njit(cache=True, nogil=True)
def _walk(
    events: Events,
    start: Indices,
    output: Indices,
    feature: Indices,
    cut: Floats32,
    child: Indices,
    nan_left: Flags,
    value: Floats,
    sums: Scores,
) -> None:
    for tree in range(len(output)):
        for event in range(len(events)):
            node = start[tree]
            while child[node] >= 0:
                x = events[event, feature[node]]
                node = child[node] + (x >= cut[node] or (x != x and not nan_left[node]))
            for k in range(value.shape[1]):
                sums[event, output[tree] + k] += value[node, k]
