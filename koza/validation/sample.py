"""A sample holds a user's events, each with its label, weight, fold and selection."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.data import Expression, Labelled, read_events
from koza.data.sources import text_labels
from koza.data.tables.base import Columns
from koza.errors import KozaError, naming
from koza.metrics.roc import one_number_each
from koza.model import Model
from koza.model.arrays import Events, Flags, Floats
from koza.model.columns import as_matrix, column_names, fill_matrix, float_type
from koza.model.switch import folds_of
from koza.validation.truth import Truth, truth_of, truth_of_signal


@dataclass(frozen=True, eq=False)
class Sample:
    events: Events  # in float32 only where that loses nothing
    truth: Truth | None
    weights: Floats
    fold: NDArray[Any]  # all 0 without folds
    selected: Flags | None  # by the user's cuts


def read_sample(
    X: Any,
    labels: Any,
    weights: Any,
    model: Model,
    signal: object,
    fold_by: str | None,
    n_folds: int,
    cuts: str | None = None,
) -> Sample:
    if isinstance(X, Labelled) and labels is None:
        labels = X.label
    with naming("cuts"):
        selection = None if cuts is None else Expression(cuts)
    label_names, weight_names = names_in(labels, model.n_outputs), names_in(weights, 1)
    others = [*weight_names, *filter(None, [fold_by]), *(selection.columns if selection else ())]
    given, columns = _read(X, model, label_names, others)
    if not (count := len(given)):
        raise KozaError("there are no events")

    truth = None
    if label_names:
        labels = np.column_stack([columns[name] for name in label_names])
    if isinstance(X, Labelled) and label_names == [X.label]:
        truth = truth_of_signal(labels[:, 0] == 1, model, signal)
    elif labels is not None:
        if (labels := np.asarray(labels)).ndim not in (1, 2) or len(labels) != count:
            raise KozaError(f"there are {count:,} events, but labels of shape {labels.shape}")
        truth = truth_of(labels, model, signal)
    if weight_names:
        weights = columns[weight_names[0]]
    with naming(f"column {fold_by!r}"):
        fold = folds_of(columns[fold_by], n_folds) if fold_by else np.zeros(count, int)
    return Sample(
        given,
        truth,
        np.ones(count) if weights is None else one_number_each(weights, "weights", count),
        fold,
        np.broadcast_to(selection.evaluate(columns) != 0, count) if selection else None,
    )


def names_in(given: Any, count: int) -> list[str]:
    """List the columns that `labels` or `weights` names; none, if it holds the values."""
    names = [given] if isinstance(given, str) else given
    is_short = isinstance(names, list | tuple) and len(names) in (1, count)
    return list(names) if is_short and all(isinstance(name, str) for name in names) else []


def _read(
    X: Any, model: Model, labels: list[str], others: list[str]
) -> tuple[NDArray[Any], Columns]:
    """Read the model's inputs, in float32 only where that loses nothing, and the other columns."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    is_plain = not isinstance(first, str | PathLike | Labelled) and column_names(first) is None
    if is_plain or model.takes_tensors(X):
        given = (
            model.as_events(X)
            if model.takes_doubles or not is_plain
            else as_matrix(X, (), model.n_inputs, None)
        )
        for name in {*labels, *others} - {*model.variables}:
            raise KozaError(f"the events are a plain array, so they have no column {name!r}")
        return given, dict(zip(model.variables, given.T, strict=False))
    if not model.inputs:
        raise KozaError(
            "neither the model nor the file names its inputs, so columns cannot be matched to "
            "them; give the names with variables= (--variables), or the events as an array"
        )
    numeric = [*model.variables, *others]
    names = list(dict.fromkeys([*numeric, *labels]))
    text = text_labels(X, [name for name in labels if name not in numeric])
    columns = read_events(X, names, text=text, rules=model.expression_rules)
    inputs = [columns[name] for name in model.variables]
    given = np.empty((len(inputs[0]), len(inputs)), float_type(inputs))
    fill_matrix(given, inputs)
    return given, columns
