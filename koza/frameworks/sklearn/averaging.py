"""Random forests, extra trees, bagged trees and single trees average their leaves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.frameworks.sklearn import members
from koza.frameworks.sklearn.estimators import RELEASE, description, n_classes
from koza.model import Forest, Missing, ScoreKind, Tree
from koza.model.arrays import Flags
from koza.model.description import DOUBLE_TOLERANCE


def single_tree(estimator: Any) -> Forest:
    takes_nan = np.full(estimator.n_features_in_, members.takes_nan(estimator))
    return _average(estimator, [estimator], [members.tree_of(estimator)], takes_nan)


def forest(estimator: Any) -> Forest:
    members.refuse_categories(estimator)
    fitted = estimator.estimators_
    # Single trees took NaN one release before forests did.
    takes_nan = np.full(
        estimator.n_features_in_, RELEASE >= (1, 4) and members.takes_nan(fitted[0])
    )
    return _average(estimator, fitted, [members.tree_of(member) for member in fitted], takes_nan)


def bagging(estimator: Any) -> Forest:
    count, fitted = n_classes(estimator), estimator.estimators_
    members.require_trees(fitted, classifiers=count > 0)
    trees = []
    for member, features in zip(fitted, estimator.estimators_features_, strict=True):
        tree = members.tree_of(member)
        # A member numbers the inputs and the classes of its own bag, which may lack some.
        value = tree.value @ np.eye(count)[member.classes_] if count else tree.value
        trees.append(tree._replace(feature=features[tree.feature.clip(0)], value=value))
    is_drawn = np.isin(
        np.arange(estimator.n_features_in_), np.hstack(estimator.estimators_features_)
    )
    return _average(estimator, fitted, trees, ~is_drawn | members.takes_nan(fitted[0]))


def _average(
    estimator: Any, fitted: Sequence[Any], trees: Sequence[Tree], takes_nan: Flags
) -> Forest:
    count, joined = n_classes(estimator), members.join(trees)
    leaves = members.class_shares(joined) if count else joined.value[joined.is_leaf]
    if count == 2:
        leaves = leaves[:, 1:]
    learned = bool(takes_nan.all()) and members.have_learned_nan(fitted, trees)
    return Forest(
        trees=members.with_leaves(joined, leaves / len(trees)),
        offset=np.zeros(leaves.shape[1]),
        missing=replace(Missing.routed(len(takes_nan), learned=learned), takes_nan=takes_nan),
        tolerance=DOUBLE_TOLERANCE,
        **description(estimator, ScoreKind.PROBABILITY),
    )
