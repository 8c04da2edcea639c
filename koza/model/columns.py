"""These functions find a model's variables among a user's columns, and make a matrix of them."""

import math
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError, listing, naming, suggestion
from koza.model.arrays import Shape
from koza.model.expression import Expression, Rules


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


class ColumnPlan:
    """A plan says which columns to read for some names. A name that is no column is computed."""

    def __init__(self, names: Sequence[str], available: Collection[str], rules: Rules) -> None:
        self._available = available
        self.stored: dict[str, str] = {}  # the table's spelling of each column that is read
        self.computed: dict[str, Expression] = {}
        self._asked: dict[str, str] = {}
        for name in names:
            if not self._take(name):
                self.computed[name] = self._expression(name, rules)

    def complete(self, stored: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Add the computed columns to those that were read."""
        return stored | {name: each.evaluate(stored) for name, each in self.computed.items()}

    def _take(self, name: str) -> bool:
        if (own := find_column(name, self._available)) is None:
            return False
        if (other := self._asked.setdefault(own, name)) != name:
            raise KozaError(f"{other!r} and {name!r} are both needed, but there is only {own!r}")
        self.stored[name] = own
        return True

    def _expression(self, name: str, rules: Rules) -> Expression:
        try:
            expression = Expression(name, rules)
            for column in () if expression.is_name else expression.columns:
                if not self._take(column):
                    raise KozaError(self._absence(column))
        except KozaError as error:
            cause = f"as an expression it fails too: {error}"
            raise KozaError(f"{self._absence(name)} ({cause})") from None
        if expression.is_name or not expression.columns:
            raise KozaError(self._absence(name))
        return expression

    def _absence(self, name: str) -> str:
        array, bracket, _ = name.partition("[")
        if bracket and array in self._available:
            return (
                f"{name!r} is an element of the jagged column {array!r}, or is past its end; koza "
                "reads elements only of a TTree's fixed arrays, so write it to a column of its own"
            )
        return f"there is no column {name!r}; {suggestion(name, map(str, self._available))}"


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


def as_matrix(
    table: Any,
    variables: Sequence[str],
    n_inputs: int,
    dtype: DTypeLike | None = np.float32,
    rules: Rules = "numpy",
) -> NDArray[Any]:
    """Make (events, inputs): by name if both sides have names, and else by position.

    Without a `dtype`, the matrix is float32 where that loses nothing, and else double.
    """
    table = by_name(table)
    if (available := column_names(table)) is None or not (variables or available):
        matrix = np.atleast_2d(_as_numbers(table))
        with np.errstate(over="ignore"):
            matrix = np.ascontiguousarray(matrix, dtype or float_type([matrix]))
    else:
        columns = _named_columns(table, variables or available, available, rules)
        matrix = np.empty((len(columns[0]), len(columns)), dtype or float_type(columns))
        fill_matrix(matrix, columns)
    if matrix.ndim != 2 or matrix.shape[1] != n_inputs:
        raise KozaError(
            f"the model has {n_inputs} inputs, so events must have the shape "
            f"(events, {n_inputs}), not {matrix.shape}"
        )
    return matrix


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


def stored_column(table: Any, name: str | None) -> NDArray[Any]:
    """Get a column in its own type: the named one, or else the last."""
    table = by_name(table)
    if (available := column_names(table)) is None:
        return np.atleast_2d(_as_numbers(table))[:, -1]
    if (own := find_column(name or available[-1], available)) is None:
        raise KozaError(f"the event number must be a column, but {name!r} is none")
    return np.atleast_1d(_as_numbers(table[own]))


def join_tensors(tensors: Mapping[str, Any], shapes: Mapping[str, Shape]) -> NDArray[Any]:
    """Flatten each of a graph's inputs row by row, and join them."""
    parts = []
    for name, shape in shapes.items():
        values, size = _as_numbers(tensors[name]), math.prod(shape)
        if values.shape != shape and values.shape[1:] not in (shape, (size,) * (size > 1)):
            raise KozaError(
                f"input {name!r} must have the shape (events, *{shape}), not {values.shape}"
            )
        parts.append(values.reshape(-1, size))
    if len({len(part) for part in parts}) > 1:
        raise KozaError(f"the inputs {listing(shapes)} differ in their number of events")
    return np.concatenate(parts, axis=1, dtype=float_type(parts))


def is_single_event(table: Any, variable: str, rules: Rules) -> bool:
    """Tell whether a variable's named columns are plain numbers, in place of arrays."""
    plan = ColumnPlan([variable], column_names(table) or (), rules)
    return all(_as_numbers(table[own]).ndim == 0 for own in plan.stored.values())


def by_name(table: Any) -> Any:
    """Turn a row that carries names, or a list of such, into a mapping: position would mislead."""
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
) -> list[NDArray[Any]]:
    plan = ColumnPlan(wanted, dict.fromkeys(available), rules)
    stored: dict[str, NDArray[Any]] = {}
    for name, own in plan.stored.items():
        with naming(f"column {name!r}"):
            stored[name] = column = np.atleast_1d(_as_numbers(table[own]))
            if column.ndim != 1:
                raise KozaError("holds more than one number an event")
            if len(column) != len(stored[first := next(iter(stored))]):
                raise KozaError(f"has {len(column)} events, but {first!r} has {len(stored[first])}")
    columns = plan.complete(stored)
    return [columns[name] for name in wanted]


def _as_numbers(values: Any) -> NDArray[Any]:
    """Keep the values' own type, but make NaN of whatever is masked or empty."""
    try:
        if hasattr(type(values), "layout"):  # Awkward's None becomes a mask
            values = values.to_numpy()
        array = np.ma.asarray(values) if isinstance(values, list | tuple) else np.asanyarray(values)
        if np.ma.is_masked(array):
            array = np.where(np.ma.getmaskarray(array), np.float32(np.nan), np.ma.getdata(array))
        if array.dtype.kind in "biuf":
            return np.asarray(array)
        if array.dtype == object:  # pandas' NA is no float
            array = np.where(np.vectorize(str, otypes=[object])(array) == "<NA>", np.nan, array)
        if array.dtype.kind in "cmM":
            raise TypeError(f"these are of type {array.dtype}")
        return np.asarray(array, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise KozaError(f"events must be plain numbers: {str(error).splitlines()[0]}") from error
