"""A linear or logistic regression is a network of one layer."""

from copy import copy
from typing import Any

import numpy as np
from scipy.special import expit

from koza.frameworks.sklearn.estimators import calling_sklearn, description
from koza.frameworks.sklearn.voting import shares
from koza.model import Graph, Missing, Model, ScoreKind
from koza.model.building import dense, input_row, softmax
from koza.model.operators import Node, apply


def weighted_sum(estimator: Any) -> Model:
    """Read a regressor's `predict`, or a classifier's `decision_function`."""
    weights = np.atleast_2d(estimator.coef_)
    bias = np.broadcast_to(estimator.intercept_, len(weights))
    return Graph.of(
        dense(input_row(weights.shape[1]), weights, bias),
        missing=Missing.refused(weights.shape[1]),
        takes_doubles=True,
        **description(estimator, ScoreKind.PROBABILITY),
    )


def logistic(estimator: Any) -> Model:
    margin = weighted_sum(estimator)
    z: Node = margin.nodes[-1]
    if _is_one_against_rest(estimator):
        p = apply("sigmoid", z)
        return Graph.like(margin, p if z.size == 1 else shares(p, 1 / z.size))
    return Graph.like(margin, apply("sigmoid", 2 * z) if z.size == 1 else softmax(z))


def _is_one_against_rest(estimator: Any) -> bool:
    """Ask the estimator with known margins, since this depends on the release and the solver."""
    trial = copy(estimator)
    trial.intercept_ = 1.0 + np.arange(len(estimator.coef_))
    with calling_sklearn():
        *_, before, last = trial.predict_proba(np.zeros((1, estimator.n_features_in_)))[0]
    odds = expit([-1.0, *trial.intercept_])
    return bool(np.isclose(last / before, odds[-1] / odds[-2]))
