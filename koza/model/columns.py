"""These functions find a model's variables among a user's columns, and make a matrix of them."""

import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError, listing, naming, suggestion
from koza.model.arrays import Shape
from koza.model.awkward_arrays import is_awkward
from koza.model.expression import Expression, Rules, evaluate_all
from koza.model.jagged import Column, Jagged, per_object
from koza.model.numbers import as_column, as_numbers
from koza.model.records import Fields


def find_column(name: str, available: Collection[str]) -> str | None:
    """Find the column of this name, or else the only one that differs from it in letter case."""
    if name in available:
        return name
    wanted = caseless(name)
    matches = [own for own in available if isinstance(own, str) and caseless(own) == wanted]
    if len(matches) > 1:
        raise KozaError(f"there is no column {name!r}, and it could mean {listing(matches)}")
    return matches[0] if matches else None


def caseless(name: str) -> str:
    """Give one spelling, whatever the letter case and the spaces around it."""
    # macOS writes an accent as a character of its own.
    return unicodedata.normalize("NFC", name).strip().casefold()


class _Available:
    """A name is in here if `find_column` finds it. Tables may have thousands of columns."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def find(self, name: str) -> str | None:
        if name in self.names:
            return name
        return find_column(name, self._by_spelling.get(caseless(name), ()))

    def __contains__(self, name: object) -> bool:
        return self.find(str(name)) is not None

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.names:
            if isinstance(name, str):
                groups.setdefault(caseless(name), []).append(name)
        return groups


class ColumnPlan:
    """A plan says which columns to read for some names. A name that is no column is computed.

    Some of the `available` names may be a tree's `aliases`, whose formulas follow ROOT's rules.
    """

    def __init__(
        self,
        names: Sequence[str],
        available: Collection[str],
        rules: Rules,
        aliases: Mapping[str, str] = {},
    ) -> None:
        self._available, self._rules, self._formulas = _Available(available), rules, aliases
        self.stored: dict[str, str] = {}  # the table's spelling of each column that is read
        self.computed: dict[str, Expression] = {}
        self._aliases: dict[str, Expression] = {}  # each after those that it uses
        self._asked: dict[str, str] = {}
        for name in names:
            if not self._take(name):
                self.computed[name] = self._expression(name)
            if name not in self.stored and not self.columns_behind(name):
                constant = f"{name!r} stands for a constant, and for no column"
                raise KozaError(constant if name in self._aliases else self._absence(name))

    @property
    def operands(self) -> set[str]:
        """Collect the names that go into some formula."""
        return {name for each in (self.computed | self._aliases).values() for name in each.columns}

    def columns_behind(self, name: str) -> list[str]:
        if name in self.stored:
            return [self.stored[name]]
        formula = self.computed.get(name) or self._aliases[name]
        return [*{own: None for each in formula.columns for own in self.columns_behind(each)}]

    def complete(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Add the computed columns to those that were read. Each is an array, or `Jagged`."""
        if not (self.computed or self._aliases):
            return dict(stored)
        return {**stored, **evaluate_all(self.computed, stored, self._rules, self._aliases)}

    def _take(self, name: str) -> bool:
        if (own := self._available.find(name)) is None:
            return False
        if (other := self._asked.setdefault(own, name)) != name:
            raise KozaError(f"{other!r} and {name!r} are both needed, but there is only {own!r}")
        self._follow(name, own, ())
        return True

    def _follow(self, name: str, own: str, within: tuple[str, ...]) -> None:
        """Note what a name stands for. `within` has the aliases that led here."""
        if own in within:
            raise KozaError(f"the alias {own!r} is defined by itself")
        if own not in self._formulas:
            self.stored[name] = own
        elif name not in self._aliases:
            with naming(f"{own!r} stands for {self._formulas[own]!r}"):
                self._define(name, self._formulas[own], (*within, own))

    def _define(self, name: str, formula: str, within: tuple[str, ...]) -> None:
        if own := self._available.find(formula):  # a second name keeps the column's type
            self._follow(name, own, within)
            return
        expression = Expression(formula, "root", self._available)
        for column in expression.columns:
            if (own := self._available.find(column)) is None:
                raise KozaError(self._absence(column))
            self._follow(column, own, within)
        self._aliases[name] = expression

    def _expression(self, name: str) -> Expression:
        try:
            expression = Expression(name, self._rules, self._available)
            for column in () if expression.is_name else expression.columns:
                if not self._take(column):
                    raise KozaError(self._absence(column))
        except KozaError as error:
            cause = f"as an expression it fails too: {error}"
            raise KozaError(f"{self._absence(name)} ({cause})") from None
        if expression.is_name:
            raise KozaError(self._absence(name))
        return expression

    def _absence(self, name: str) -> str:
        return f"there is no column {name!r}; {suggestion(name, map(str, self._available.names))}"


def column_names(table: Any) -> list[str] | None:
    """List the names in a mapping, structured array, DataFrame, Arrow table or Awkward array."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    if isinstance(table, Mapping):
        return list(table)
    for attribute in ("column_names", "columns", "fields"):
        # Asked of the class, since a DataFrame also offers its columns as attributes.
        if hasattr(type(table), attribute):
            names = list(getattr(table, attribute))
            return names if any(isinstance(name, str) for name in names) else None
    return None


class Rows(NamedTuple):
    """A matrix has a row for each event, or else for each object of the events at these offsets."""

    matrix: NDArray[Any]
    offsets: NDArray[np.int64] | None = None


def as_rows(
    table: Any,
    variables: Sequence[str],
    n_inputs: int,
    dtype: DTypeLike | None = np.float32,
    rules: Rules = "numpy",
) -> Rows:
    """Make (rows, inputs): by name if both sides have names, and else by position.

    Without a `dtype`, the matrix is float32 where that loses nothing, and else double.
    """
    table, offsets = by_name(table), None
    if (available := column_names(table)) is None or not (variables or available):
        matrix = np.atleast_2d(as_numbers(table))
        with np.errstate(over="ignore"):
            matrix = np.ascontiguousarray(matrix, dtype or float_type([matrix]))
    else:
        named, offsets = per_object(_named_columns(table, variables or available, available, rules))
        columns = [named[name] for name in variables or available]
        matrix = np.empty((len(columns[0]), len(columns)), dtype or float_type(columns))
        fill_matrix(matrix, columns)
    if matrix.ndim != 2 or matrix.shape[1] != n_inputs:
        raise KozaError(
            f"the model has {n_inputs} inputs, so events must have the shape "
            f"(events, {n_inputs}), not {matrix.shape}"
        )
    return Rows(matrix, offsets)


def float_type(columns: Sequence[NDArray[Any]]) -> type[np.floating[Any]]:
    """Choose float32 if it holds all of the columns' types exactly, and else double."""
    return (
        np.float32 if all(np.can_cast(each.dtype, np.float32) for each in columns) else np.float64
    )


def fill_matrix(matrix: NDArray[Any], columns: Sequence[NDArray[Any]]) -> None:
    block = 4096  # rows that stay in the cache while one column after another is written
    with np.errstate(over="ignore"):
        for start in range(0, len(matrix), block):
            rows = slice(start, start + block)
            for index, column in enumerate(columns):
                matrix[rows, index] = column[rows]


def stored_column(table: Any, name: str | None) -> Column:
    """Get a column in its own type: the named one, or else the last."""
    table = by_name(table)
    if (available := column_names(table)) is None:
        return np.atleast_2d(as_numbers(table))[:, -1]
    if (own := find_column(name or available[-1], available)) is None:
        raise KozaError(f"the event number must be a column, but {name!r} is none")
    return _at_least_one_event(table[own])


def join_tensors(tensors: Mapping[str, Any], shapes: Mapping[str, Shape]) -> NDArray[Any]:
    """Flatten each of a graph's inputs row by row, and join them."""
    parts = []
    for name, shape in shapes.items():
        values, size = as_numbers(tensors[name]), math.prod(shape)
        if values.shape != shape and values.shape[1:] not in (shape, (size,) * (size > 1)):
            raise KozaError(
                f"input {name!r} must have the shape (events, *{shape}), not {values.shape}"
            )
        parts.append(values.reshape(-1, size))
    if len({len(part) for part in parts}) > 1:
        raise KozaError(f"the inputs {listing(shapes)} differ in their number of events")
    return np.concatenate(parts, axis=1, dtype=float_type(parts))


def needed_columns(table: Any, variables: Sequence[str], rules: Rules) -> dict[str, Any]:
    """Pick the columns that the variables need, as they are."""
    plan = ColumnPlan(variables, dict.fromkeys(column_names(table) or ()), rules)
    return {own: table[own] for own in plan.stored.values()}


def is_number(values: Any) -> bool:
    return not (isinstance(values, Jagged) or is_awkward(values) or as_numbers(values).ndim)


def by_name(table: Any) -> Any:
    """Turn a row that carries names, or a list of such, into a mapping: position would mislead."""
    if Fields.are_needed(table):
        return Fields(table)
    if isinstance(table, dict) or is_awkward(table):
        return table
    if isinstance(table, np.void):
        return {name: table[name] for name in table.dtype.names or ()}
    if hasattr(type(table), "_asdict"):  # a named tuple
        return table._asdict()
    if isinstance(table, list | tuple) and table and isinstance(by_name(table[0]), Mapping):
        rows = list(map(by_name, table))
        if not all(isinstance(row, Mapping) and row.keys() == rows[0].keys() for row in rows):
            raise KozaError("the events differ in their names; give them all the same columns")
        return {name: [row[name] for row in rows] for name in rows[0]}
    is_series = hasattr(type(table), "keys") and getattr(table, "ndim", None) == 1
    return dict(table) if is_series and all(isinstance(key, str) for key in table.index) else table


def _named_columns(
    table: Any, wanted: Sequence[str], available: Sequence[str], rules: Rules
) -> dict[str, Column]:
    plan = ColumnPlan(wanted, dict.fromkeys(available), rules)
    stored: dict[str, Column] = {}
    for name, own in plan.stored.items():
        with naming(f"column {name!r}"):
            stored[name] = column = _at_least_one_event(table[own])
            if len(column) != len(stored[first := next(iter(stored))]):
                raise KozaError(f"has {len(column)} events, but {first!r} has {len(stored[first])}")
    columns = plan.complete(stored)
    lists = [name for name in wanted if isinstance(columns[name], Jagged)]
    given = (table[own] for own in plan.stored.values())
    if lists and not any(isinstance(each, Jagged) or is_awkward(each) for each in given):
        raise KozaError(
            f"column {lists[0]!r}: holds more than one number an event; for a score an object, "
            "give it as an Awkward array"
        )
    return {name: columns[name] for name in wanted}


def _at_least_one_event(values: Any) -> Column:
    if isinstance(values, float | np.floating | np.integer):  # which must be quick
        return np.array([values])
    column = as_column(values)
    return column if isinstance(column, Jagged) or column.ndim else column.reshape(1)
