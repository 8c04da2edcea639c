"""The kernel for few events, and for the lower parts of large trees, follows each path.

Many paths advance in turn, so the processor overlaps their loads and has no branch to mispredict.
Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Floats, Indices, Scores
from koza.model.evaluator.compiling import compiled, inlined
from koza.model.trees import Trees

PATH_ROWS = 4
_STEPS_PER_TURN = 3  # after so many, the paths that have ended are taken out

Unsigned = NDArray[np.uint32]


class Walk:
    """An event goes down all trees at once."""

    def __init__(self, trees: Trees, dtype: DTypeLike) -> None:
        nodes = linked_nodes(trees, trees.cuts_for(dtype))
        self._arrays = trees.roots, trees.output, nodes, trees.value

    def add_leaves(self, events: Events, sums: Scores) -> None:
        paths = np.empty((PATH_ROWS, len(self._arrays[0])), np.uint32)
        _add_leaves(events, *self._arrays, paths, sums)


def linked_nodes(trees: Trees, cuts: Events) -> NDArray[Any]:
    """Make a record of each node. A leaf is its own left child, and no value passes its cut."""
    links = [("feature", "u4"), ("child", "u4"), ("nan_right", "u4")]
    nodes = np.empty(len(cuts), np.dtype([("cut", cuts.dtype), *links], align=True))
    nodes["cut"] = np.where(trees.is_leaf, np.nan, cuts)
    nodes["feature"] = trees.feature.clip(0)
    nodes["child"] = np.maximum(trees.child, np.arange(len(cuts)))
    nodes["nan_right"] = ~trees.nan_left & ~trees.is_leaf
    return nodes


@compiled
def _add_leaves(
    events: Events,
    roots: Indices,
    output: Indices,
    nodes: NDArray[Any],
    value: Floats,
    paths: Unsigned,
    sums: Scores,
) -> None:
    at = paths[0]
    for event in range(len(events)):
        for tree in range(len(roots)):
            at[tree] = roots[tree]
        walk(nodes, events[event], np.int64(0), any_nan(events[event]), paths, len(roots))
        if value.shape[1] > 1:
            for tree in range(len(roots)):
                for part in range(value.shape[1]):
                    sums[event, output[tree] + part] += value[at[tree], part]
            continue
        # A total stays in a register for as long as the trees add to the same output.
        column, total = 0, sums[event, 0]
        for tree in range(len(roots)):
            if output[tree] != column:
                sums[event, column], column = total, output[tree]
                total = sums[event, column]
            total += value[at[tree], 0]
        sums[event, column] = total


@inlined
def any_nan(values: Events) -> bool:
    found = False
    for index in range(len(values)):
        found |= values[index] != values[index]
    return found


@inlined
def walk(
    nodes: NDArray[Any], values: Events, stride: int, has_nan: bool, paths: Unsigned, count: int
) -> None:
    """Move the first nodes of `paths[0]` to their leaves; the other rows are scratch.

    The inputs of path i start at `values[i * stride]`.
    """
    at, moving, reached, starts = paths[0], paths[1], paths[2], paths[3]
    n_moving = np.uint64(0)
    for path in range(count):
        moving[n_moving], reached[n_moving], starts[n_moving] = path, at[path], path * stride
        n_moving += np.uint64(nodes[at[path]].child != at[path])
    while n_moving:
        for _ in range(_STEPS_PER_TURN):
            if has_nan:
                for place in range(n_moving):
                    node = nodes[reached[place]]
                    x = values[starts[place] + node.feature]
                    reached[place] = node.child + ((x >= node.cut) | ((x != x) & node.nan_right))
            else:
                for place in range(n_moving):
                    node = nodes[reached[place]]
                    reached[place] = node.child + (values[starts[place] + node.feature] >= node.cut)
        n_kept = np.uint64(0)
        for place in range(n_moving):
            path, index = moving[place], reached[place]
            at[path] = index
            moving[n_kept], reached[n_kept], starts[n_kept] = path, index, starts[place]
            n_kept += np.uint64(nodes[index].child != index)
        n_moving = n_kept
