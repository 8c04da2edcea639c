"""Small changes to a forest, and an exact answer to whether one can alter a score."""

from dataclasses import replace

import numpy as np

from koza.model import Trees
from koza.model.arrays import LARGEST, step_down, step_up


def with_trees(forest, **arrays):
    return replace(forest, trees=replace(forest.trees, **arrays), reference=None)


def cut_moved(forest, node, step):
    cut = forest.trees.cut.copy()
    cut[node] = step(cut[node])
    return with_trees(forest, cut=cut)


def leaves_changed(forest, nodes, *, add=0.0, factor=1.0):
    value = forest.trees.value.copy()
    value[nodes, 0] = value[nodes, 0] * factor + add
    return with_trees(forest, value=value)


def tree_dropped(forest, index):
    old = forest.trees
    roots, output = np.delete(old.roots, index), np.delete(old.output, index)
    nodes = old.feature, old.cut, old.child, old.child + 1, old.nan_left, old.value
    return replace(forest, trees=Trees.link(roots, output, *nodes), reference=None)


def inputs_reordered(forest, order):
    """Each cut on input i is made on input order[i]."""
    feature = forest.trees.feature
    return with_trees(forest, feature=np.where(feature < 0, -1, np.array(order)[feature]))


def every_small_mutation(forest):
    """Each cut moved by one step either way and each leaf changed, if a number can show that."""
    trees = forest.trees
    for node in range(len(trees.child)):
        if trees.is_leaf[node]:
            if _box_of(trees, node) is not None:
                yield f"leaf {node}", leaves_changed(forest, node, add=0.01)
            continue
        # The one value that changes sides.
        for step, value in ((step_up, trees.cut[node]), (step_down, step_down(trees.cut[node]))):
            if _sides_differ(trees, node, value):
                yield f"cut {node}, {step.__name__}", cut_moved(forest, node, step)


def _narrowed(trees, box, node, goes_right):
    """A box maps inputs to the least and the largest value. None is the empty one."""
    feature, cut = trees.feature[node], trees.cut[node]
    low, high = box.get(feature, (-LARGEST, LARGEST))
    low, high = (max(low, cut), high) if goes_right else (low, min(high, step_down(cut)))
    return {**box, feature: (low, high)} if low <= high else None


def _box_of(trees, node):
    box = {}
    while box is not None and (parent := trees.parent[node]) >= 0:
        box, node = _narrowed(trees, box, parent, node != trees.child[parent]), parent
    return box


def _leaves(trees, node, box):
    if trees.is_leaf[node]:
        yield node, box
        return
    for goes_right in (0, 1):
        if (inner := _narrowed(trees, box, node, goes_right)) is not None:
            yield from _leaves(trees, trees.child[node] + goes_right, inner)


def _sides_differ(trees, node, value):
    box, feature = _box_of(trees, node), trees.feature[node]
    if box is None:
        return False
    low, high = box.get(feature, (-LARGEST, LARGEST))
    return low <= value <= high and any(
        (trees.value[left] != trees.value[right]).any()
        for left, inner in _leaves(trees, trees.child[node], {**box, feature: (value, value)})
        for right, _ in _leaves(trees, trees.child[node] + 1, inner)
    )
