"""The formats that keep a forest in a ROOT file share these ways of laying out its trees."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model import Tree, Trees, Variable
from koza.model.limits import MAX_INPUTS
from koza.spec.options import Options

MAX_NODES = 20_000_000  # that koza writes


class SplitTable(NamedTuple):
    """A child above 0 is another split. Any other is a leaf, whose index is minus the child."""

    feature: NDArray[Any]
    cut: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    leaves: NDArray[Any]

    def as_nodes(self, *, nan_left: bool) -> Tree:
        """List the splits, and then the leaves."""
        n_splits, n_leaves = len(self.feature), len(self.leaves)
        if not n_splits or any(len(array) != n_splits for array in self[:4]):
            raise KozaError("is damaged: a tree has no splits, or its arrays differ in length")
        children = np.array([self.left, self.right], np.int64)
        if children.max() >= n_splits or children.min() <= -n_leaves:
            raise KozaError("is damaged: a split has a child that does not exist")
        if n_splits == 1 and not children.any():  # this is how a lone leaf is stored
            none, zero = np.array([[-1], [0]])
            return Tree(none, zero, none, none, zero, self.leaves[:1])
        children = np.where(children > 0, children, n_splits - children)
        left, right = np.concatenate([children, np.full((2, n_leaves), -1)], axis=1)
        return Tree(
            feature=np.concatenate([self.feature, np.full(n_leaves, -1)]),
            threshold=np.concatenate([self.cut, np.zeros(n_leaves, self.cut.dtype)]),
            left=left,
            right=right,
            nan_left=np.full(len(left), nan_left),
            value=np.concatenate([np.zeros(n_splits, self.leaves.dtype), self.leaves]),
        )


class Inputs(NamedTuple):
    n_inputs: int
    variables: tuple[Variable, ...]
    notes: tuple[str, ...]


def find_inputs(trees: Trees, names: Sequence[str], options: Options) -> Inputs:
    """Count the inputs of a file that does not, and may or may not name them.

    Without names, inputs after the last that a tree uses show only in the user's `variables`.
    """
    if names:
        # With a repeated name, the user must give others.
        is_distinct = len(set(names)) == len(names)
        return Inputs(len(names), tuple(map(Variable, names)) if is_distinct else (), ())
    n_used = max(int(trees.feature.max()) + 1, 1)
    if n_used > MAX_INPUTS:
        raise KozaError(f"cuts on input {n_used - 1:,}, past koza's limit of {MAX_INPUTS:,} inputs")
    if options.variables is not None:
        return Inputs(max(n_used, len(options.variables)), (), ())
    note = (
        f"the file does not count its inputs, and its trees use the first {n_used}; if there are "
        "more, name them all with variables= (--variables)"
    )
    return Inputs(n_used, (), (note,))


def scaled(trees: Trees, factors: Any) -> Trees:
    """Multiply the leaves by one number, or by one for each tree."""
    return replace(
        trees, value=trees.value * np.broadcast_to(factors, len(trees))[trees.owner, None]
    )
