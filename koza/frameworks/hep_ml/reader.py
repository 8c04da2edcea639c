"""hep_ml's models are made of scikit-learn's trees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.frameworks.sklearn import members
from koza.frameworks.sklearn.estimators import calling_sklearn, kind_of, require_fitted
from koza.frameworks.sklearn.scoring import nan_where_refused
from koza.model import (
    Activation,
    Forest,
    Graph,
    Missing,
    Model,
    Origin,
    ScoreKind,
    Scorer,
    Source,
    Tree,
    Variable,
)
from koza.model.arrays import Events, Scores
from koza.model.building import reduce
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.operators import apply

_LEAST_SHARE = 1e-5  # to which SAMME.R raises a class's share of a leaf
_LEAST_SMOOTHING = 1e-4  # up to this, uBoost counts hard votes


def read(estimator: Any) -> Source:
    with naming(type(estimator).__name__):
        kind = kind_of(estimator, [*_READERS, "FoldingReweighter"], "hep_ml")
        if kind == "FoldingReweighter":
            raise KozaError(
                "it picks an event's fold by shuffling the rows of each call, so no file can know "
                "that fold; pass its .reweighters with fold_by=, which picks by the event number"
            )
        if kind is None:
            raise KozaError(f"koza does not support this; of hep_ml it takes {', '.join(_READERS)}")
        require_fitted(estimator, "gb", "estimators", "estimators_", "classifiers")
        read_model, method = _READERS[kind]
        names = getattr(estimator, "train_features", None)
        names = [] if names is None else list(names)
        model = replace(
            read_model(estimator),
            origin=Origin("hep_ml", version("hep_ml"), type(estimator).__name__),
            inputs=tuple(Variable(str(name)) for name in names if isinstance(name, str)),
        )
    return Source(model, lambda: _original(getattr(estimator, method), names))


def _original(predict: Any, names: Sequence[Any]) -> Scorer:
    import pandas as pd  # which hep_ml needs

    def score(events: Events) -> Scores:
        with calling_sklearn():
            scores = predict(pd.DataFrame(events, columns=names) if names else events)
        return np.reshape(scores, (len(events), -1))[:, -1:]

    return Scorer(f"hep_ml {version('hep_ml')} {predict.__name__}", nan_where_refused(score, 1))


def _gradient_sum(booster: Any) -> Forest:
    fitted, leaves = zip(*booster.estimators, strict=True)
    trees = [
        members.tree_of(member)._replace(value=booster.learning_rate * values)
        for member, values in zip(fitted, leaves, strict=True)
    ]
    # It walks the trees without scikit-learn's checks, so NaN always gets a score.
    return _summed(fitted, trees, [booster.initial_step], takes_nan=True)


def _uboost_sums(boosters: Sequence[Any]) -> Forest:
    """Give the `decision_function` of each `uBoostBDT` an output of its own."""
    fitted = [member for booster in boosters for member in booster.estimators_]
    members.require_trees(fitted, classifiers=True)
    trees = [
        _votes(member, booster.algorithm, weight)._replace(output=output)
        for output, booster in enumerate(boosters)
        for member, weight in zip(booster.estimators_, booster.estimator_weights_, strict=True)
    ]
    return _summed(fitted, trees, np.zeros(len(boosters)), members.takes_nan(fitted[0]))


def _votes(member: Any, algorithm: str, weight: float) -> Tree:
    tree = members.tree_of(member)
    if algorithm == "SAMME":
        votes = 2.0 * member.classes_[tree.value.argmax(axis=1)] - 1
    else:
        shares = tree.value / tree.value.sum(axis=1, keepdims=True)
        votes = np.diff(np.log(shares.clip(_LEAST_SHARE)))[:, 0]
    return tree._replace(value=weight * votes)


def _summed(fitted: Sequence[Any], trees: Sequence[Tree], offset: Any, takes_nan: bool) -> Forest:
    n_inputs = fitted[0].tree_.n_features
    routed = Missing.routed(n_inputs, learned=members.have_learned_nan(fitted, trees))
    return Forest(
        trees=members.join(trees),
        offset=offset,
        score=ScoreKind.REGRESSION,
        origin=Origin("hep_ml", "", ""),
        missing=routed if takes_nan else Missing.refused(n_inputs),
        tolerance=DOUBLE_TOLERANCE,
    )


def _classifier(sums: Forest) -> Forest:
    return replace(sums, link=Activation.SIGMOID, score=ScoreKind.BOOSTED, classes=("0", "1"))


def _reweighter(reweighter: Any) -> Forest:
    note = "the score is predict_weights for a weight of 1; multiply it by the event's own weight"
    return replace(_gradient_sum(reweighter.gb), link=Activation.EXP, notes=(note,))


def _uboost(classifier: Any) -> Graph:
    """Each booster votes, by a smoothed step, on whether the event passes its cut."""
    if classifier.smoothing <= _LEAST_SMOOTHING:
        raise KozaError(
            "without smoothing, the rounding of a sum decides the vote of the events on each "
            "booster's cut; train it with the default smoothing"
        )
    boosters = classifier.classifiers
    sums = _uboost_sums(boosters)
    margins = sums.nodes[-1] - [booster.score_cut for booster in boosters]
    votes = apply("sigmoid", margins / [booster.smoothing for booster in boosters])
    p = reduce("sum", votes, [0]) / classifier.efficiency_steps
    return Graph.like(sums, p, score=ScoreKind.PROBABILITY, classes=("0", "1"))


# Each kind has its reader, and the method that gives its scores.
_READERS: dict[str, tuple[Callable[[Any], Model], str]] = {
    "GBReweighter": (_reweighter, "predict_weights"),
    "UGradientBoostingClassifier": (lambda each: _classifier(_gradient_sum(each)), "predict_proba"),
    "UGradientBoostingRegressor": (_gradient_sum, "predict"),
    "uBoostBDT": (lambda each: _classifier(_uboost_sums([each])), "predict_proba"),
    "uBoostClassifier": (_uboost, "predict_proba"),
}
