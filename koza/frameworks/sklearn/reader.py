"""Fitted scikit-learn estimators."""

from collections.abc import Callable
from typing import Any

from koza.errors import KozaError, naming
from koza.frameworks.sklearn import averaging, boosting, perceptron, pipelines
from koza.frameworks.sklearn.estimators import kind_of, original, require_fitted, unwrapped
from koza.model import Model, Source
from koza.spec.options import Options

_READERS: dict[str, Callable[[Any], Model]] = {
    "AdaBoostClassifier": boosting.adaboost,
    "AdaBoostRegressor": boosting.refuse_median,
    "GradientBoostingClassifier": boosting.gradient,
    "GradientBoostingRegressor": boosting.gradient,
    "HistGradientBoostingClassifier": boosting.histogram,
    "HistGradientBoostingRegressor": boosting.histogram,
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
}


def read(model: Any, options: Options, read_inner: Callable[[Any, Options], Source]) -> Source:
    """`read_inner` reads what a search or a pipeline holds, which may be of any framework."""
    if (inner := unwrapped(model)) is not model:
        return read_inner(inner, options)
    with naming(type(model).__name__):
        if kind_of(model, ["Pipeline"]):
            return pipelines.read(model, options, read_inner)
        if (kind := kind_of(model, _READERS)) is None:
            raise KozaError(
                "koza does not support this estimator; of scikit-learn's, it takes boosted, "
                "bagged and single trees, forests and MLPs, alone or in a search or a Pipeline"
            )
        require_fitted(model, "estimators_", "tree_", "_predictors", "coefs_")
        converted = _READERS[kind](model)
    return Source(converted, lambda: original(model, converted, options))
