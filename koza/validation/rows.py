"""These functions read a model's inputs and other columns, one row an event or an object."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from itertools import pairwise
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.data import Labelled, WithFriends
from koza.data.chunks import Reading
from koza.data.sources import open_tables, text_labels
from koza.data.tables.base import Table
from koza.errors import KozaError
from koza.model import Model
from koza.model.arrays import Events, Flags
from koza.model.awkward_arrays import is_awkward
from koza.model.columns import as_rows, column_names, fill_matrix, float_type


@dataclass(frozen=True)
class Choice:
    """This chooses among the stored events, as `read_events` does."""

    first: int = 0
    count: int | None = None
    selection: str | None = None
    cuts: str | None = None  # which mark rows, and drop none


def names_in(given: Any, count: int) -> list[str]:
    """List the columns that `labels` or `weights` names; none, if it holds the values."""
    names = [given] if isinstance(given, str) else given
    is_short = isinstance(names, list | tuple) and len(names) in (1, count)
    return list(names) if is_short and all(isinstance(name, str) for name in names) else []


class Rows(NamedTuple):
    events: Events
    columns: Mapping[str, NDArray[Any]]
    given: Mapping[str, Any]  # the labels, weights and scores: names of columns, or arrays
    entries: NDArray[Any]
    n_stored: int
    unit: str = "events"
    passes_cuts: Flags | None = None

    def values(self, what: str, width: int) -> NDArray[Any]:
        """Get named columns, or an array that has a value for each stored event or each row."""
        if names := names_in(given := self.given[what], width):
            return np.column_stack([self.columns[name] for name in names])
        values, count = np.asanyarray(given), len(self.events)
        if values.ndim not in (1, 2) or len(values) not in (count, self.n_stored):
            raise KozaError(f"there are {count:,} {self.unit}, but {what} of shape {values.shape}")
        is_one_each = self.unit == "events" or np.array_equal(self.entries, np.arange(count))
        if len(values) == count == self.n_stored and not is_one_each:
            raise KozaError(
                f"there are as many events as objects, so the {what} could be of either; "
                "give them as a column"
            )
        return values if len(values) == count else values[self.entries]


def read_rows(
    X: Any, model: Model, given: dict[str, Any], others: list[str], choice: Choice
) -> Rows:
    """Read the model's inputs, in float32 only where that loses nothing, and the other columns."""
    if is_plain(X) or model.takes_tensors(X):
        is_converted = model.takes_doubles or not is_plain(X)
        events = model.as_events(X) if is_converted else as_rows(X, (), model.n_inputs, None).matrix
        named = [name for each in given.values() for name in names_in(each, model.n_outputs)]
        for name in {*named, *others} - {*model.variables}:
            raise KozaError(f"the events are a plain array, so they have no column {name!r}")
        inputs = model.variables or [f"input {index}" for index in range(model.n_inputs)]
        X = dict(zip(inputs, events.T, strict=True))
        if choice == Choice():
            return Rows(events, X, given, np.arange(len(events)), len(events))
        return _read_tables(open_tables(X), model, inputs, given, others, choice)
    if not model.inputs:
        raise KozaError(
            "neither the model nor the file names its inputs, so columns cannot be matched to "
            "them; give the names with variables= (--variables), or the events as an array"
        )
    tables = open_tables(X)
    inputs = model.variables_in(set.intersection(*({*t.all_types, *t.aliases} for t in tables)))
    return _read_tables(tables, model, inputs, given, others, choice)


def _read_tables(
    tables: list[Table],
    model: Model,
    inputs: list[str],
    given: dict[str, Any],
    others: list[str],
    choice: Choice,
) -> Rows:
    rules, ends = model.expression_rules, np.cumsum([table.count for table in tables])
    if is_per_object := bool(Reading(tables, inputs, rules=rules).jagged):
        tables, given = _with_jagged_arrays(tables, given)
    labels, weights, scores = (names_in(each, model.n_outputs) for each in given.values())
    numeric = [*inputs, *weights, *scores, *others]
    names = list(dict.fromkeys([*numeric, *labels]))
    text = text_labels(tables, [name for name in labels if name not in numeric])
    first, count, selection, cuts = astuple(choice)
    reading = Reading(tables, names, text, first, count, rules, selection, is_per_object, cuts)
    for name in () if is_per_object else reading.jagged:
        raise KozaError(
            f"column {name!r} has a value for each object, but the model scores events; choose "
            f"one, as in {name}[0]"
        )
    unit = "objects" if is_per_object else "events"
    if not (chunks := list(reading.chunks())):
        is_chosen = choice != Choice(cuts=cuts)
        raise KozaError(f"there are no {unit}" + " among those chosen" * is_chosen)
    columns = {
        name: np.concatenate([np.asarray(c.columns[name]) for c in chunks]) for name in names
    }
    starts = {table: end - table.count for table, end in zip(tables, ends, strict=True)}
    entries = np.concatenate([starts[chunk.table] + chunk.entries for chunk in chunks])
    passes = None if cuts is None else np.concatenate([np.asarray(c.passes_cuts) for c in chunks])
    del chunks
    values = [columns[name] for name in inputs]
    events = np.empty((len(entries), len(values)), float_type(values))
    fill_matrix(events, values)
    return Rows(events, columns, given, entries, ends[-1], unit, passes)


def _with_jagged_arrays(
    tables: list[Table], given: dict[str, Any]
) -> tuple[list[Table], dict[str, Any]]:
    """Make named columns of the Awkward arrays, so that their objects are chosen with the rest."""
    bounds, named = np.cumsum([0, *(table.count for table in tables)]), dict(given)
    for what, values in given.items():
        if not is_awkward(values) or values.ndim < 2:
            continue
        if len(values) != bounds[-1]:
            raise KozaError(f"there are {bounds[-1]:,} events, but {what} for {len(values):,}")
        outputs = [values] if values.ndim == 2 else [values[..., i] for i in range(_width(values))]
        columns = {f"the {what} {index}": each for index, each in enumerate(outputs)}
        friends = [
            {n: x[start:stop] for n, x in columns.items()} for start, stop in pairwise(bounds)
        ]
        tables, named[what] = open_tables(WithFriends(tables, friends)), list(columns)
    return tables, named


def _width(values: Any) -> int:
    import awkward as ak

    return int(ak.max(ak.num(values, axis=2)) or 1)


def is_plain(X: Any) -> bool:
    first = X[0] if isinstance(X, list | tuple) and X else X
    return (
        not isinstance(first, str | PathLike | Labelled | WithFriends)
        and column_names(first) is None
    )
