"""A sample holds a user's events, each with its label, weight and fold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from koza.data import Labelled, column_types, read_events
from koza.data.sources import open_tables, text_labels
from koza.errors import KozaError, naming
from koza.metrics.roc import one_number_each
from koza.model import Model
from koza.model.arrays import Events, Flags, Floats, Scores
from koza.model.columns import as_matrix, column_names, fill_matrix, float_type
from koza.model.expression import Expression
from koza.model.switch import folds_of
from koza.validation.truth import Truth, truth_of, truth_of_signal

_ENTRY = "koza_entry"


class Choice(NamedTuple):
    """This chooses among the stored events, as `read_events` does."""

    first: int = 0
    count: int | None = None
    selection: str | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    """A row is an event, or an object if the model's variables are jagged."""

    events: Events  # in float32 only where that loses nothing
    entries: NDArray[Any]  # the stored event that each row comes from
    unit: str  # "events" or "objects"
    truth: Truth | None
    weights: Floats
    fold: NDArray[Any]  # all 0 without folds
    selected: Flags | None  # by the user's cuts
    stored: Scores | None  # the scores that the model is held to

    def take(self, rows: NDArray[Any]) -> Self:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{n: x[rows] for n, x in parts.items() if isinstance(x, np.ndarray)})  # type: ignore[arg-type]


@dataclass(frozen=True)
class SampleReader:
    """A reader knows the model, and reads its test events and its training events alike."""

    model: Model
    signal: object
    fold_by: str | None
    n_folds: int

    def read(
        self,
        X: Any,
        labels: Any,
        weights: Any,
        choice: Choice,
        *,
        cuts: str | None = None,
        stored: Any = None,
    ) -> Sample:
        """`labels`, `weights` and `stored` are names of columns, or arrays."""
        model = self.model
        if isinstance(X, Labelled) and labels is None:
            labels = X.label
        with naming("cuts"):
            passing = None if cuts is None else Expression(cuts)
        label_names = names_in(labels, model.n_outputs)
        others = [*names_in(weights, 1), *names_in(stored, model.n_outputs)]
        others += [*filter(None, [self.fold_by]), *(passing.columns if passing else ())]
        rows = _read(X, model, label_names, others, choice)
        if not (count := len(rows.events)):
            raise KozaError(f"there are no {rows.unit}" + " among those chosen" * any(choice))

        truth = None
        if labels is not None:
            labels = rows.values("labels", labels, model.n_outputs)
            if isinstance(X, Labelled) and label_names == [X.label]:
                truth = truth_of_signal(labels[:, 0] == 1, model, self.signal)
            else:
                truth = truth_of(labels, model, self.signal)
        if weights is not None:
            weights = one_number_each(rows.values("weights", weights, 1), "weights", count)
        if stored is not None:
            stored = as_scores(rows.values("scores", stored, model.n_outputs), model, count)
        fold = np.zeros(count, int)
        if self.fold_by:
            with naming(f"column {self.fold_by!r}"):
                fold = folds_of(rows.columns[self.fold_by], self.n_folds).astype(int)
        selected = np.broadcast_to(passing.evaluate(rows.columns) != 0, count) if passing else None
        weights = np.ones(count) if weights is None else weights
        return Sample(rows.events, rows.entries, rows.unit, truth, weights, fold, selected, stored)

    def read_training(
        self, X: Any, own: tuple[Any, Any], of_test: tuple[Any, Any], selection: str | None
    ) -> Sample:
        """Without labels and weights of their `own`, they have the test events' columns."""
        labels, weights = own
        if labels is None and not isinstance(X, Labelled):
            labels = names_in(of_test[0], self.model.n_outputs) or None
        if weights is None:
            weights = names_in(of_test[1], 1) or None
        with naming("the training events"):
            sample = self.read(X, labels, weights, Choice(selection=selection))
            if sample.truth is None:
                raise KozaError("they need labels too, train_labels=")
        return sample


def names_in(given: Any, count: int) -> list[str]:
    """List the columns that `labels` or `weights` names; none, if it holds the values."""
    names = [given] if isinstance(given, str) else given
    is_short = isinstance(names, list | tuple) and len(names) in (1, count)
    return list(names) if is_short and all(isinstance(name, str) for name in names) else []


def as_scores(given: Any, model: Model, count: int) -> Scores:
    """Check that these are the model's number of scores for each of so many rows."""
    try:
        scores = np.ma.asarray(given, np.float64).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise KozaError(f"scores must be numbers: {error}") from error
    if (scores := scores[:, None] if scores.ndim == 1 else scores).shape != (
        count,
        model.n_outputs,
    ):
        raise KozaError(
            f"the model gives scores of shape {(count, model.n_outputs)}, but is held to some of "
            f"shape {scores.shape}; give one column for each output, in the model's order"
        )
    return np.asarray(scores)


class _Rows(NamedTuple):
    events: Events
    columns: Mapping[str, NDArray[Any]]
    entries: NDArray[Any]
    n_stored: int
    unit: str = "events"

    def values(self, what: str, given: Any, width: int) -> NDArray[Any]:
        """Get named columns, or an array that has a value for each stored event or each row."""
        if names := names_in(given, width):
            return np.column_stack([self.columns[name] for name in names])
        values, count = np.asanyarray(given), len(self.events)
        if values.ndim not in (1, 2) or len(values) not in (count, self.n_stored):
            raise KozaError(f"there are {count:,} {self.unit}, but {what} of shape {values.shape}")
        if len(values) == count == self.n_stored and (self.entries != np.arange(count)).any():
            raise KozaError(
                f"there are as many events as objects, so the {what} could be of either; "
                "give them as a column"
            )
        return values if len(values) == count else values[self.entries]


def _read(X: Any, model: Model, labels: list[str], others: list[str], choice: Choice) -> _Rows:
    """Read the model's inputs, in float32 only where that loses nothing, and the other columns."""
    if is_plain(X) or model.takes_tensors(X):
        if model.takes_doubles or not is_plain(X):
            given = model.as_events(X)
        else:
            given = as_matrix(X, (), model.n_inputs, None)
        for name in {*labels, *others} - {*model.variables}:
            raise KozaError(f"the events are a plain array, so they have no column {name!r}")
        inputs = model.variables or [f"input {index}" for index in range(model.n_inputs)]
        X = dict(zip(inputs, given.T, strict=True))
        if choice == Choice():
            return _Rows(given, X, np.arange(len(given)), len(given))
    elif model.inputs:
        inputs = model.variables_in(column_types(X))
    else:
        raise KozaError(
            "neither the model nor the file names its inputs, so columns cannot be matched to "
            "them; give the names with variables= (--variables), or the events as an array"
        )
    tables = open_tables(X)
    numeric, n_stored = [*inputs, *others], sum(table.count for table in tables)
    names = list(dict.fromkeys([*numeric, *labels]))
    text = text_labels(tables, [name for name in labels if name not in numeric])
    columns = read_events(tables, names, text=text, rules=model.expression_rules)
    values = [columns[name] for name in inputs]
    events = np.empty((len(values[0]), len(values)), float_type(values))
    fill_matrix(events, values)
    return _Rows(events, columns, np.arange(n_stored), n_stored)


def is_plain(X: Any) -> bool:
    first = X[0] if isinstance(X, list | tuple) and X else X
    return not isinstance(first, str | PathLike | Labelled) and column_names(first) is None
