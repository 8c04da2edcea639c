"""This module finds the reader of a fitted scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from koza.errors import KozaError, naming
from koza.frameworks import ReadInner
from koza.frameworks.sklearn import (
    averaging,
    boosting,
    calibration,
    histogram,
    linear,
    perceptron,
    pipelines,
    targets,
    voting,
)
from koza.frameworks.sklearn.estimators import kind_of, require_fitted, unwrapped
from koza.frameworks.sklearn.scoring import original
from koza.model import Forest, Model, Source
from koza.model.rewrites.composition import simplify
from koza.spec.options import Options

_LINEAR = ("LinearRegression", "Ridge", "RidgeCV", "ElasticNet", "LassoCV", "ElasticNetCV")
_READERS: dict[str, Callable[[Any], Model]] = {
    "AdaBoostClassifier": boosting.adaboost,
    "AdaBoostRegressor": boosting.adaboost_median,
    "GradientBoostingClassifier": boosting.gradient,
    "GradientBoostingRegressor": boosting.gradient,
    "HistGradientBoostingClassifier": histogram.read,
    "HistGradientBoostingRegressor": histogram.read,
    "RandomForestClassifier": averaging.forest,
    "RandomForestRegressor": averaging.forest,
    "ExtraTreesClassifier": averaging.forest,
    "ExtraTreesRegressor": averaging.forest,
    "BaggingClassifier": averaging.bagging,
    "BaggingRegressor": averaging.bagging,
    "DecisionTreeClassifier": averaging.single_tree,
    "DecisionTreeRegressor": averaging.single_tree,
    "MLPClassifier": perceptron.read,
    "MLPRegressor": perceptron.read,
    "LogisticRegression": linear.logistic,
    **dict.fromkeys(_LINEAR, linear.weighted_sum),
}
_WRAPPERS: dict[str, Callable[[Any, Options, ReadInner], Source]] = {
    "CalibratedClassifierCV": calibration.read,
    "TransformedTargetRegressor": targets.read,
    "OneVsRestClassifier": voting.one_against_rest,
    "VotingClassifier": voting.voting,
    "VotingRegressor": voting.voting,
}
_RESULTS = (
    *("estimators_", "tree_", "_predictors", "coefs_", "coef_"),
    *("calibrated_classifiers_", "regressor_"),
)


def read(estimator: Any, options: Options, read_inner: ReadInner) -> Source:
    """`read_inner` reads what a wrapper or a pipeline holds, which may be of any framework."""
    if (inner := unwrapped(estimator)) is not estimator:
        return read_inner(inner, options)
    with naming(type(estimator).__name__):
        if kind_of(estimator, ["Pipeline"]):
            return pipelines.read(estimator, options, read_inner)
        if (kind := kind_of(estimator, [*_READERS, *_WRAPPERS])) is None:
            raise KozaError(
                "koza does not support this estimator; of scikit-learn's, it takes boosted, "
                "bagged and single trees, forests, MLPs and linear and logistic regression, alone "
                f"or in a search, a Pipeline, {', '.join(_WRAPPERS)}"
            )
        require_fitted(estimator, *_RESULTS)
        if kind in _WRAPPERS:
            source = _WRAPPERS[kind](estimator, options, read_inner)
        else:
            source = Source(simplify(_READERS[kind](estimator)))
    model = _for_float32(source.model) if options.dtype == "float32" else source.model
    scorer = partial(original, estimator, model, options, by_name=kind in _WRAPPERS)
    return replace(source, model=model, original=scorer)


def _for_float32(model: Model) -> Model:
    if isinstance(model, Forest):
        return replace(model, trees=replace(model.trees, double_cut=None))
    return replace(model, takes_doubles=False)
