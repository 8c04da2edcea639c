"""The nodes of many decision trees share one layout and one comparison rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError
from koza.model.arrays import (
    Flags,
    Floats,
    Floats32,
    Indices,
    freeze,
    round_up,
    step_up,
    to_float32,
)
from koza.model.limits import MAX_TREE_DEPTH


class Tree(NamedTuple):
    """Frameworks store a tree so: an entry a node, the root first, in any order after."""

    feature: NDArray[Any]
    threshold: NDArray[Any]
    left: NDArray[Any]  # negative at a leaf
    right: NDArray[Any]
    nan_left: NDArray[Any]
    value: NDArray[Any]  # (nodes,) or (nodes, leaf width)
    output: int = 0


@dataclass(frozen=True, eq=False)
class Trees:
    """An event goes left if `x[feature] < cut` in float32, right if `>=`; NaN as `nan_left` says.

    Tree t owns the nodes from `start[t]` up to `start[t + 1]`, breadth first from its root, so
    siblings are neighbours and a child comes after its parent. `join` and `link` make that so.
    """

    start: Indices  # (trees + 1,)
    output: Indices  # (trees,) a leaf's values add to the outputs from this one on
    feature: Indices  # (nodes,) -1 at a leaf
    cut: Floats32  # (nodes,) never NaN; 0 at a leaf
    child: Indices  # (nodes,) the left child, with the right one after it; -1 at a leaf
    nan_left: Flags  # (nodes,) false at a leaf
    value: Floats  # (nodes, leaf width) finite; 0 at a split
    # (nodes,) For a source that compares in double. `cut` is this, rounded up: the two send every
    # float32 the same way.
    double_cut: Floats | None = None

    def __post_init__(self) -> None:
        freeze(self, start=np.int32, output=np.int32, feature=np.int32, child=np.int32)
        freeze(self, cut=np.float32, nan_left=np.bool_, value=np.float64)
        if self.double_cut is not None:
            freeze(self, double_cut=np.float64)
        self._refuse(np.isnan(self.cut), "a cut that is not a number")
        self._refuse(~np.isfinite(self.value).all(axis=1), "a leaf value that is not finite")
        self._refuse((self.feature < 0) != self.is_leaf, "a cut on a negative variable index")

    @classmethod
    def join(
        cls, trees: Sequence[Tree], *, left_if: Literal["<", "<="], in_double: bool = False
    ) -> Self:
        """Join a framework's trees, given its test against a threshold, and the type of that."""
        if not trees:
            raise KozaError("the model has no trees")
        *fields, output = zip(*trees, strict=True)
        lengths = np.array([[len(array) for array in field] for field in fields])
        sizes = lengths[0]
        if (is_bad := (lengths != sizes).any(axis=0) | (sizes == 0)).any():
            raise KozaError(f"tree {is_bad.argmax()} is empty, or its arrays differ in length")
        feature, threshold, left, right, nan_left, value = map(np.concatenate, fields)
        nan_left = nan_left.astype(bool)

        roots = np.cumsum(sizes) - sizes
        root, size = np.repeat(roots, sizes), np.repeat(sizes, sizes)
        is_split = left >= 0
        if (is_bad := is_split & ((left >= size) | (right < 0) | (right >= size))).any():
            tree = np.searchsorted(roots, is_bad.argmax(), side="right") - 1
            raise KozaError(f"tree {tree} has a child that is not one of its nodes")
        left, right = np.where(is_split, left + root, -1), right + root

        exact = threshold.astype(np.float64)
        if left_if == "<=":
            # No cut lies above infinity, so "every number goes left" is written mirrored.
            mirror = is_split & (threshold == np.inf)
            exact = np.where(mirror, -np.inf, step_up(exact))
            left, right = np.where(mirror, right, left), np.where(mirror, left, right)
            nan_left ^= mirror
        cut = round_up(exact) if in_double or left_if == "<=" else to_float32(exact)
        double_cut = exact if in_double else None
        return cls.link(
            roots, np.array(output), feature, cut, left, right, nan_left, value, double_cut
        )

    @classmethod
    def link(
        cls,
        roots: NDArray[Any],
        output: NDArray[Any],
        feature: NDArray[Any],
        cut: Floats32,
        left: NDArray[Any],
        right: NDArray[Any],
        nan_left: Flags,
        value: NDArray[Any],
        double_cut: Floats | None = None,
    ) -> Self:
        """Link a pool of nodes that obey koza's rule, and drop those that no root reaches."""
        if not len(roots):
            raise KozaError("the model has no trees")
        order, owner = _breadth_first(roots, left, right)
        position = np.empty(len(left), np.int32)
        position[order] = np.arange(len(order))
        is_split = left[order] >= 0
        return cls(
            start=np.searchsorted(owner, np.arange(len(roots) + 1)).astype(np.int32),
            output=output,
            # Clipped, so that a wild index cannot wrap round to a valid one in 32 bits.
            feature=np.where(is_split, feature[order].clip(-1, np.iinfo(np.int32).max), -1),
            cut=np.where(is_split, cut[order], 0),
            child=np.where(is_split, position[np.maximum(left[order], 0)], -1),
            nan_left=is_split & nan_left[order],
            value=np.where(is_split[:, None], 0, value.reshape(len(left), -1)[order]),
            double_cut=None if double_cut is None else np.where(is_split, double_cut[order], 0),
        )

    def __len__(self) -> int:
        return len(self.output)

    def cuts_for(self, dtype: DTypeLike) -> NDArray[Any]:
        """Give the cuts with which values of this type are compared."""
        return self.cut if self.double_cut is None or dtype == np.float32 else self.double_cut

    @property
    def roots(self) -> Indices:
        return self.start[:-1]

    @property
    def leaf_width(self) -> int:
        return self.value.shape[1]

    @property
    def largest_sum(self) -> float:
        """No sum of one leaf from each tree is larger in size."""
        return np.maximum.reduceat(np.abs(self.value).max(axis=1), self.roots).sum()

    @cached_property
    def is_leaf(self) -> Flags:
        return self.child < 0

    @cached_property
    def owner(self) -> Indices:
        """Give the tree of each node."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.start))

    @cached_property
    def depth(self) -> Indices:
        """Give each node's depth; a root has 0."""
        depth = np.empty(len(self.child), np.int32)
        for level, nodes in enumerate(self.levels()):
            depth[nodes] = level
        return depth

    @cached_property
    def parent(self) -> Indices:
        """Give each node's parent; a root has -1."""
        parent = np.full(len(self.child), -1, np.int32)
        splits = np.flatnonzero(~self.is_leaf)
        parent[self.child[splits]] = parent[self.child[splits] + 1] = splits
        return parent

    def levels(self) -> Iterator[Indices]:
        """Give the nodes of all trees depth by depth, for algorithms on whole arrays."""
        nodes = self.roots
        while len(nodes):
            yield nodes
            left = self.child[nodes][~self.is_leaf[nodes]]
            nodes = np.column_stack([left, left + 1]).ravel()

    def _refuse(self, is_bad: Any, what: str) -> None:
        if is_bad.any():
            raise KozaError(f"tree {self.owner[is_bad.argmax()]} has {what}")


def _breadth_first(
    roots: NDArray[Any], left: NDArray[Any], right: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """List the reachable nodes, tree by tree and level by level, and the tree of each."""
    nodes, owners = [roots], [np.arange(len(roots))]
    n_reached = len(roots)
    while (is_split := left[nodes[-1]] >= 0).any() and n_reached <= len(left):
        if len(nodes) > MAX_TREE_DEPTH:
            tree = owners[-1][is_split][0]
            raise KozaError(f"tree {tree} is deeper than koza's limit of {MAX_TREE_DEPTH} levels")
        splits = nodes[-1][is_split]
        nodes.append(np.column_stack([left[splits], right[splits]]).ravel())
        owners.append(np.repeat(owners[-1][is_split], 2))
        n_reached += len(nodes[-1])
    order, owner = np.concatenate(nodes), np.concatenate(owners)
    if (is_repeated := np.bincount(order)[order] > 1).any():
        raise KozaError(f"tree {owner[is_repeated.argmax()]} reaches one node in several ways")
    by_tree = np.argsort(owner, kind="stable")
    return order[by_tree], owner[by_tree]
