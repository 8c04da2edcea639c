"""These functions read AdaBoost and gradient boosting."""

from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError, listing
from koza.frameworks.sklearn import members
from koza.frameworks.sklearn.estimators import RELEASE, description, n_classes, require_fitted
from koza.model import Activation, Forest, Graph, Missing, ScoreKind, Trees
from koza.model.arrays import Floats
from koza.model.building import input_row
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.ensembles import weighted_median

_LINKS = {
    "log_loss": Activation.SIGMOID,
    "exponential": Activation.SIGMOID,
    "squared_error": Activation.LINEAR,
    "absolute_error": Activation.LINEAR,
    "huber": Activation.LINEAR,
    "quantile": Activation.LINEAR,
    "poisson": Activation.EXP,
    "gamma": Activation.EXP,
}


def adaboost(estimator: Any) -> Forest:
    require_fitted(estimator, "classes_")  # a fit that failed leaves its unfitted member behind
    count = n_classes(estimator)
    members.require_trees(estimator.estimators_, classifiers=True)
    trees = members.join([members.tree_of(member) for member in estimator.estimators_])
    is_real = getattr(estimator, "algorithm", None) == "SAMME.R"
    votes = _real_votes(trees) if is_real else _discrete_votes(trees, estimator.estimator_weights_)
    votes /= estimator.estimator_weights_.sum()
    leaves = np.diff(votes) if count == 2 else votes / (count - 1)
    return Forest(
        trees=members.with_leaves(trees, leaves),
        offset=np.zeros(leaves.shape[1]),
        link=Activation.SIGMOID if count == 2 else Activation.SOFTMAX,
        missing=Missing.refused(estimator.n_features_in_),
        tolerance=DOUBLE_TOLERANCE,
        **description(estimator, ScoreKind.ADABOOST),
    )


def _discrete_votes(trees: Trees, weights: Floats) -> Floats:
    """SAMME: a leaf votes for its largest class, with the weight of its tree."""
    count = trees.leaf_width
    is_chosen = trees.value[trees.is_leaf].argmax(axis=1)[:, None] == np.arange(count)
    against = -1 / (count - 1) if RELEASE >= (1, 3, 1) else 0.0
    return np.where(is_chosen, 1.0, against) * weights[trees.owner[trees.is_leaf], None]


def _real_votes(trees: Trees) -> Floats:
    """SAMME.R: a leaf votes with the centred logarithms of its class shares."""
    if RELEASE >= (1, 6):
        raise KozaError(
            "it was trained with SAMME.R, which scikit-learn dropped in release 1.6 and now scores "
            "as SAMME; convert it with the release that trained it"
        )
    logs = np.log(members.class_shares(trees).clip(np.finfo(np.float64).eps))
    return (trees.leaf_width - 1) * (logs - logs.mean(axis=1, keepdims=True))


def adaboost_median(estimator: Any) -> Graph:
    fitted, n_inputs = estimator.estimators_, estimator.n_features_in_
    members.require_trees(fitted, classifiers=False)
    for member in fitted:
        require_fitted(member, "tree_")
    trees = members.join([members.tree_of(member) for member in fitted])
    # A first tree that is no better than chance stays alone, with a weight of 0.
    weights = estimator.estimator_weights_[: len(fitted)] if len(fitted) > 1 else [1.0]
    return Graph.of(
        weighted_median(input_row(n_inputs), trees, weights),
        missing=Missing.refused(n_inputs),
        tolerance=DOUBLE_TOLERANCE,
        **description(estimator, ScoreKind.ADABOOST),
    )


def gradient(estimator: Any) -> Forest:
    if estimator.init not in (None, "zero"):
        raise KozaError(
            f"a custom init estimator ({type(estimator.init).__name__}) is not supported; "
            'train with init=None or init="zero"'
        )
    members.refuse_categories(estimator)
    trees = members.join(
        [
            members.tree_of(member, output)
            for stage in estimator.estimators_.tolist()
            for output, member in enumerate(stage)
        ]
    )
    # The prior is the same for any event, but its clipping and centring depend on the release.
    prior = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
    # The exponential loss fits half of the log-odds.
    factor = 2.0 if estimator.loss == "exponential" else 1.0
    trees = replace(trees, value=trees.value * (factor * estimator.learning_rate))
    return boosted(estimator, trees, factor * prior, Missing.refused(estimator.n_features_in_))


def boosted(estimator: Any, trees: Trees, offset: Floats, missing: Missing) -> Forest:
    loss = estimator.loss
    if not (isinstance(loss, str) and loss in _LINKS):
        name = repr(loss) if isinstance(loss, str) else type(loss).__name__
        raise KozaError(f"the custom loss {name} is not supported; koza knows {listing(_LINKS)}")
    return Forest(
        trees=trees,
        offset=offset,
        link=Activation.SOFTMAX if len(offset) > 1 else _LINKS[loss],
        missing=missing,
        tolerance=DOUBLE_TOLERANCE,
        **description(estimator, ScoreKind.BOOSTED),
    )
