"""What XGBoost and LightGBM have in common: their limits, names and scikit-learn wrappers."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from koza.errors import KozaError
from koza.model import Activation, Forest, ScoreKind, Variable
from koza.model.arrays import Events, Scores
from koza.model.labels import label_text

MAX_INPUTS = 100_000
MAX_OUTPUTS = 10_000

CATEGORICAL = "koza does not convert categorical splits; train on numbers, such as one-hot columns"
CUSTOM_OBJECTIVE = (
    "the model has a custom objective, so koza cannot know what its score means; "
    "train with a built-in one"
)


def require_sane_shape(n_inputs: int, n_outputs: int) -> None:
    for count, most, what in (n_inputs, MAX_INPUTS, "inputs"), (n_outputs, MAX_OUTPUTS, "outputs"):
        if not 0 < count <= most:
            raise KozaError(f"the model declares {count:,} {what}; koza takes 1 to {most:,}")


def real_inputs(names: Sequence[str], *stand_ins: str) -> tuple[Variable, ...]:
    """The names, unless they are only one of the stand-in prefixes and the column's position."""
    for prefix in stand_ins:
        if all(name == f"{prefix}{index}" for index, name in enumerate(names)):
            return ()
    return tuple(map(Variable, names))


def score_after(link: Activation, n_outputs: int) -> ScoreKind:
    if link is Activation.SIGMOID and n_outputs == 1:
        return ScoreKind.BOOSTED
    is_classifier = link in (Activation.SIGMOID, Activation.SOFTMAX)
    return ScoreKind.MULTICLASS if is_classifier else ScoreKind.REGRESSION


def with_classes(forest: Forest, wrapper: Any) -> Forest:
    """With the labels of a classifier, if they are what the outputs stand for."""
    if not hasattr(wrapper, "predict_proba"):
        return forest
    classes = tuple(map(label_text, wrapper.classes_))
    if forest.link is Activation.SIGMOID and forest.n_outputs == 1:  # XGBoost's reg:logistic too
        return replace(forest, classes=classes, score=ScoreKind.BOOSTED)
    is_multilabel = forest.link is Activation.SIGMOID and len(classes) == 2
    if is_multilabel or forest.score is ScoreKind.REGRESSION:
        return forest
    return replace(forest, classes=classes)


def wrapper_scores(wrapper: Any, n_outputs: int, events: Events, **settings: Any) -> Scores:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        if not hasattr(wrapper, "predict_proba"):
            return wrapper.predict(events, **settings)
        return wrapper.predict_proba(events, **settings)[:, -n_outputs:]
