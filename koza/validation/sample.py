"""A user's events, with whatever was said about each: label, weight, fold, selection."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.data import Expression, Labelled, read_events
from koza.errors import KozaError, naming
from koza.metrics.roc import one_number_each
from koza.model import Model
from koza.model.arrays import Events, Flags, Floats, to_float32
from koza.model.columns import as_matrix, column_names, fill_matrix
from koza.model.switch import folds_of
from koza.validation.truth import Truth, truth_of, truth_of_signal

Columns = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Sample:
    events: Events
    given: NDArray[Any]  # the events before they were rounded to float32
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
        to_float32(given),
        given,
        truth,
        np.ones(count) if weights is None else one_number_each(weights, "weights", count),
        fold,
        np.broadcast_to(selection.evaluate(columns) != 0, count) if selection else None,
    )


def names_in(given: Any, count: int) -> list[str]:
    """The columns that `labels` or `weights` names; none, if it holds the values themselves."""
    names = [given] if isinstance(given, str) else given
    is_short = isinstance(names, list | tuple) and len(names) in (1, count)
    return list(names) if is_short and all(isinstance(name, str) for name in names) else []


def _read(
    X: Any, model: Model, labels: list[str], others: list[str]
) -> tuple[NDArray[Any], Columns]:
    """The model's inputs, in float32 only where that loses nothing, and the other columns."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if not isinstance(first, str | PathLike | Labelled) and column_names(first) is None:
        is_float32 = getattr(X, "dtype", None) == np.float32
        given = as_matrix(X, (), model.n_inputs, np.float32 if is_float32 else np.float64)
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
    columns = read_events(X, names, text={*labels} - {*numeric})
    inputs = [columns[name] for name in model.variables]
    dtype = np.result_type(np.float32, *{column.dtype for column in inputs})
    given = np.empty((len(inputs[0]), len(inputs)), dtype)
    fill_matrix(given, inputs)
    return given, columns
