"""Read events from a mapping of arrays, a structured array, or a table of another library."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.data.tables.awkward_forms import form_members, member_column
from koza.data.tables.base import (
    FLOAT,
    TEXT,
    UNREADABLE,
    Columns,
    ColumnType,
    Table,
    fixed_lists,
    pieces,
    require_distinct,
)
from koza.errors import KozaError
from koza.model.awkward_arrays import is_awkward
from koza.model.columns import column_names
from koza.model.jagged import Column, Jagged, concatenate


class MemoryTable(Table):
    name = "the events"

    def __init__(self, table: Any) -> None:
        keys = column_names(table)
        if not keys:
            raise KozaError(
                "events are a path, a table with named columns (a DataFrame, a dict of arrays, a "
                f"structured array) or a list of these; this {type(table).__name__} has no names"
            )
        require_distinct([str(key) for key in keys])
        columns = [pair for key in keys for pair in _named_columns(str(key), table[key])]
        require_distinct([name for name, _ in columns])
        self._columns = dict(columns)
        self.declare({name: _type(values) for name, values in columns})
        first, self.count = columns[0][0], len(columns[0][1])
        for name, values in columns:
            if len(values) != self.count:
                raise KozaError(
                    f"column {name!r} has {len(values)} events, but {first!r} has {self.count}"
                )

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        for piece in pieces(events, size):
            yield {name: self._columns[name][piece.start : piece.stop] for name in names}

    def mean_length(self, name: str) -> float:
        values = self._columns[name]
        while isinstance(values, Jagged):
            values = values.values
        return len(values) / max(self.count, 1)


def _named_columns(name: str, values: Any) -> Iterator[tuple[str, Column]]:
    """Yield the column, or one with a dotted name for each member if it holds records."""
    if is_awkward(values):
        for path, kind in form_members(values.layout.form):
            column = _unreadable(values) if kind.dtype is None else member_column(values, path)
            yield ".".join([name, *path]), _as_column(column)
    elif _is_arrow(values):
        from koza.data.tables.arrow import member_columns  # only then is Arrow worth the wait

        for path, found in member_columns(values):
            yield ".".join([name, *path]), found
    elif isinstance(values, np.ndarray) and values.dtype.names:
        for member in values.dtype.names:
            yield from _named_columns(f"{name}.{member}", values[member])
    else:
        yield name, _as_column(values)


def _unreadable(values: Any) -> NDArray[Any]:
    return np.empty(len(values), "V0")


def _as_column(values: Any) -> Column:
    """Give a column that is masked where cells are empty."""
    if isinstance(values, Jagged):
        return Jagged(values.offsets, _as_column(values.values))
    if isinstance(values, np.ndarray) and values.ndim > 1:
        return _as_column(fixed_lists(values))
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind not in "biuf":
            return _as_column(values.tolist())
        return np.ma.array(_as_column(values.data), mask=values.mask)
    if getattr(values, "hasnans", False) and values.dtype.kind in "iu":
        values = values.astype(object)  # pandas would make floats of them
    try:
        column = np.atleast_1d(values)
    except ValueError:  # lists of several lengths
        return _lists(values)
    if column.ndim > 1:
        return _lists(values) if isinstance(values, list | tuple) else _as_column(column)
    if column.dtype.kind == "f" and column.itemsize not in (4, 8):  # no file format has these
        return column.astype(np.float32 if column.itemsize < 4 else FLOAT)
    if column.dtype.kind in "SUTMm":
        return (
            column.astype(TEXT) if column.dtype.kind != "S" else np.char.decode(column).astype(TEXT)
        )
    # numpy makes floats of Python integers on both sides of 2**63.
    if isinstance(values, list | tuple) and column.dtype == FLOAT:
        column = np.array(values, TEXT)
    return _unboxed(column) if column.dtype == TEXT else column


def _lists(cells: Any) -> Column:
    """Read cells that are Python lists or arrays. An empty cell is an empty list."""
    rows = [cell for cell in cells if _is_list(cell)]
    if not all(_is_list(cell) or _is_empty(cell) for cell in cells):
        return _unreadable(cells)
    counts = np.array([len(cell) if _is_list(cell) else 0 for cell in cells])
    are_arrays = all(isinstance(row, np.ndarray) for row in rows)
    values = (
        concatenate([row for row in rows if len(row)] or rows) if are_arrays else [*chain(*rows)]
    )
    return Jagged.of_counts(counts, _as_column(values))


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def _is_arrow(values: Any) -> bool:
    """Tell whether this is a column of pyarrow, polars or the like, and not of pandas."""
    offers_arrow = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
    return offers_arrow and not hasattr(values, "hasnans")


def _unboxed(cells: NDArray[Any]) -> Column:
    """Read Python objects as numbers or as text, with None, NaN and pandas' NA as empty cells."""
    if any(_is_list(cell) for cell in cells if not isinstance(cell, str | int | float)):
        return _lists(cells)
    is_empty = np.array([_is_empty(cell) for cell in cells], bool)
    present = cells[~is_empty].tolist()
    numbers = np.array(present)
    if numbers.dtype == FLOAT and present and all(type(n) is int and n >= 0 for n in present):
        numbers = np.array(present, np.uint64)
    if numbers.dtype.kind not in "biuf":
        texts = ["" if empty else str(cell) for cell, empty in zip(cells, is_empty, strict=True)]
        return np.array(texts, TEXT)
    column = np.zeros(len(cells), numbers.dtype)
    column[~is_empty] = numbers
    return _as_column(np.ma.array(column, mask=is_empty))


def _is_empty(cell: object) -> bool:
    return not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>")


def _type(column: Column) -> ColumnType:
    if isinstance(column, Jagged):
        return _type(column.values).in_list()
    if column.dtype.kind not in "biufO":
        return UNREADABLE
    if np.ma.is_masked(column) and column.dtype.kind != "f":
        return ColumnType(FLOAT)  # only a float has a value for an empty cell
    return ColumnType(column.dtype.newbyteorder("="))
