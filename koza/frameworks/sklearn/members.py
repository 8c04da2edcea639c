"""These functions read the single trees of which ensembles are made."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, listing, naming
from koza.frameworks.sklearn.estimators import kind_of
from koza.model import Tree, Trees
from koza.model.arrays import Floats


def require_trees(members: Sequence[Any], *, classifiers: bool) -> None:
    expected = "DecisionTreeClassifier" if classifiers else "DecisionTreeRegressor"
    for member in {type(member): member for member in members}.values():
        with naming(f"its member {type(member).__name__}"):
            if kind_of(member, [expected]) is None:
                raise KozaError(f"koza takes this ensemble only if it is made of {expected}s")


def refuse_categories(estimator: Any) -> None:
    is_categorical = getattr(estimator, "is_categorical_", None)
    if is_categorical is not None and is_categorical.any():
        names = getattr(estimator, "feature_names_in_", np.arange(len(is_categorical)))
        raise KozaError(
            f"categorical splits, here on {listing(names[is_categorical].tolist())}, are not "
            "supported; train with categorical_features=None, or use histogram boosting"
        )


def tree_of(member: Any, output: int = 0) -> Tree:
    """Read a tree with a value for each class or target."""
    refuse_categories(member)
    state = member.tree_.__getstate__()  # one call, where each attribute would rebuild the nodes
    nodes = state["nodes"]
    return Tree(
        nodes["feature"],
        nodes["threshold"],
        nodes["left_child"],
        nodes["right_child"],
        nodes["missing_go_to_left"],
        state["values"].reshape(len(nodes), -1),
        output,
    )


def join(trees: Sequence[Tree]) -> Trees:
    return Trees.join(trees, left_if="<=")


def with_leaves(trees: Trees, leaves: Floats) -> Trees:
    """Give each leaf a new row of values."""
    value = np.zeros((len(trees.child), leaves.shape[1]))
    value[trees.is_leaf] = leaves
    return replace(trees, value=value)


def class_shares(trees: Trees) -> Floats:
    """Compute each leaf's `predict_proba`. Before release 1.4, a leaf stored sums of weights."""
    weights = trees.value[trees.is_leaf]
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total == 0, 1, total)


def takes_nan(member: Any) -> bool:
    """This depends on the release, the splitter, the criterion and any monotonic constraint."""
    return bool(member._support_missing_values(np.zeros((1, 1))))


def have_learned_nan(fitted: Sequence[Any], trees: Sequence[Tree]) -> bool:
    return any(map(has_learned_nan, trees, (member.tree_.n_node_samples for member in fitted)))


def has_learned_nan(tree: Tree, n_events: NDArray[Any]) -> bool:
    """A split that met no NaN in training sends it to the child with more events."""
    splits = tree.left >= 0
    is_left_larger = n_events[tree.left[splits]] > n_events[tree.right[splits]]
    only_parts_nan = np.isinf(tree.threshold[splits])
    return bool(((tree.nan_left[splits] != is_left_larger) | only_parts_nan).any())
