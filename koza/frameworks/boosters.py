"""XGBoost, LightGBM and CatBoost share their limits, names, rounds and scikit-learn wrappers."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from typing import Any, NamedTuple

import numpy as np

from koza.errors import KozaError
from koza.model import Activation, Forest, Model, ScoreKind, Variable
from koza.model.arrays import Events, Floats, Scores
from koza.model.labels import label_text
from koza.model.limits import MAX_INPUTS, MAX_OUTPUTS
from koza.model.rewrites.categories import CategoricalSplits
from koza.spec.fields import Field
from koza.spec.json_values import numbers

Categories = Mapping[int, Floats | None]
"""A categorical input has the values that its codes stand for, or None if it holds the codes."""

CUSTOM_OBJECTIVE = (
    "the model has a custom objective, so koza cannot know what its score means; "
    "train with a built-in one"
)


class Rounds(NamedTuple):
    """A model takes the first of the rounds that its source holds."""

    taken: int
    held: int
    best: int | None  # the rounds up to and with the best iteration

    @classmethod
    def choose(cls, trees: str | int | None, held: int, best: int | None) -> "Rounds":
        """Follow the option `trees`, which may be None only where there is no choice."""
        if best is not None and not 0 < best <= held:
            raise KozaError(f"the best iteration ends round {best:,}, but there are {held:,}")
        if trees is None and best not in (None, held):
            raise KozaError(
                f"the best iteration ends round {best:,} of {held:,}, and the file does not say "
                'which rounds count; give trees="all" for what a Booster and C++ code compute, '
                'trees="best" to stop there, or a number of rounds (--trees)'
            )
        if trees == "best" and best is None:
            raise KozaError('the model stores no best iteration; leave out trees="best"')
        if isinstance(trees, int) and trees > held:
            raise KozaError(f"trees={trees} asks for more rounds than the model's {held:,}")
        taken = best if trees == "best" else trees
        return cls(taken if isinstance(taken, int) else held, held, best)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.taken == self.held and self.best in (None, self.held):
            return ()
        reason = f"; early stopping found round {self.best:,} best" if self.best else ""
        return (f"took {self.taken:,} of {self.held:,} rounds{reason}",)


class Reading(NamedTuple):
    """A reader's forest still has the numbers of `splits` for its categorical cuts."""

    forest: Forest
    rounds: Rounds
    categories: Categories
    splits: CategoricalSplits

    def model(self, wrapper: Any = None, zero_from: float = 0.0) -> Model:
        forest = replace(self.forest, notes=(*self.rounds.notes, *self.forest.notes))
        return self.splits.model(_with_classes(forest, wrapper), self.categories, zero_from)

    def taking_values(self, score: Callable[[Events], Scores]) -> Callable[[Events], Scores]:
        """Let a function that takes the categories' codes take their values."""
        return lambda events: score(_as_codes(events, self.categories))


def decoded(content: bytes) -> str:
    try:
        return TextIOWrapper(BytesIO(content), "utf-8-sig").read().lstrip()
    except UnicodeDecodeError as error:
        raise KozaError(f"is not UTF-8 text: {error}") from error


def single(field: Field, *, whole: bool = False) -> float:
    if (number := numbers(field, whole=whole)).ndim:
        field.refuse("must be one number")
    return number.item()


def require_sane_shape(n_inputs: int, n_outputs: int) -> None:
    for count, most, what in (n_inputs, MAX_INPUTS, "inputs"), (n_outputs, MAX_OUTPUTS, "outputs"):
        if not 0 < count <= most:
            raise KozaError(f"the model declares {count:,} {what}; koza takes 1 to {most:,}")


def real_inputs(names: Sequence[str], *stand_ins: str) -> tuple[Variable, ...]:
    """Keep the names, unless they are only a stand-in prefix and the column's position."""
    for prefix in stand_ins:
        if all(name == f"{prefix}{index}" for index, name in enumerate(names)):
            return ()
    return tuple(map(Variable, names))


def listed_names(variables: Any) -> list[str]:
    """Pick the names from the option `variables`, whose mistakes are reported later."""
    names = []
    for entry in variables or ():
        match entry:
            case (str() as name) | (str() as name, _):
                names.append(name)
    return names


def score_after(link: Activation, n_outputs: int) -> ScoreKind:
    if link is Activation.SIGMOID and n_outputs == 1:
        return ScoreKind.BOOSTED
    is_classifier = link in (Activation.SIGMOID, Activation.SOFTMAX)
    return ScoreKind.MULTICLASS if is_classifier else ScoreKind.REGRESSION


def text_categories(name: str | int) -> KozaError:
    return KozaError(
        f"the categories of input {name!r} are not numbers, and a converted model takes only "
        "numbers; train on the numbers that the ntuple holds"
    )


def _as_codes(events: Events, categories: Categories) -> Events:
    """Put pandas' codes in place of the categories' values, and NaN in place of unseen ones."""
    coded = events.copy()
    for index, values in categories.items():
        if values is not None:
            codes = {value: code for code, value in enumerate(values.tolist())}
            coded[:, index] = [codes.get(value, np.nan) for value in events[:, index].tolist()]
    return coded


def _with_classes(forest: Forest, wrapper: Any) -> Forest:
    """Add the labels of a classifier, if they are what the outputs stand for."""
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
