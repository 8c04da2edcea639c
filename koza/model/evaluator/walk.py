"""The kernel for large trees and for few events: each event follows its own path.

A block of events goes down a tree one level at a time, so the processor overlaps their loads and
has no branch to mispredict.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Floats, Indices, Scores
from koza.model.evaluator.compiling import compiled
from koza.model.trees import Trees

_BLOCK = 2048
_LINKS = [("feature", "u4"), ("child", "i4"), ("nan_right", "u4")]


class Walk:
    def __init__(self, trees: Trees, cuts: Events) -> None:
        self._trees = trees
        self._nodes = np.empty(len(cuts), np.dtype([("cut", cuts.dtype), *_LINKS], align=True))
        self._nodes["cut"], self._nodes["feature"] = cuts, trees.feature
        self._nodes["child"], self._nodes["nan_right"] = trees.child, ~trees.nan_left

    def add_leaves(self, events: Events, sums: Scores) -> None:
        trees = self._trees
        _add_leaves(events, trees.start, trees.output, self._nodes, trees.value, sums)


@compiled
def _add_leaves(
    events: Events,
    start: Indices,
    output: Indices,
    nodes: NDArray[Any],
    value: Floats,
    sums: Scores,
) -> None:
    # Unsigned indices spare numba's test for negative ones.
    size = min(len(events), _BLOCK)
    at, moving = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for first in range(0, len(events), _BLOCK):
        block, block_sums = events[first : first + _BLOCK], sums[first : first + _BLOCK]
        for tree in range(len(output)):
            for event in range(len(block)):
                at[event], moving[event] = start[tree], event
            n_moving = len(block) if nodes[start[tree]].child >= 0 else 0
            while n_moving:
                n_kept = np.uint64(0)
                for place in range(n_moving):
                    row = moving[place]
                    node = nodes[at[row]]
                    x = block[row, node.feature]
                    child = np.uint32(node.child + ((x >= node.cut) | ((x != x) & node.nan_right)))
                    at[row], moving[n_kept] = child, row
                    n_kept += np.uint64(nodes[child].child >= 0)
                n_moving = int(n_kept)
            for part in range(value.shape[1]):
                column = np.uint32(output[tree] + part)
                for event in range(len(block)):
                    block_sums[event, column] += value[at[event], part]
