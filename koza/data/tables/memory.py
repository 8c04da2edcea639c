"""Read events from a mapping of arrays, a structured array, or a table of another library."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from koza.data.tables.base import (
    FLOAT,
    TEXT,
    Column,
    Columns,
    Table,
    pieces,
    require_distinct,
)
from koza.errors import KozaError
from koza.model.columns import column_names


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
        self._columns = {str(key): _as_column(table[key]) for key in keys}
        self.types = {name: _type(values) for name, values in self._columns.items()}
        self.count = len(self._columns[str(keys[0])])
        for name, values in self._columns.items():
            if len(values) != self.count:
                raise KozaError(
                    f"column {name!r} has {len(values)} events, but {keys[0]!r} has {self.count}"
                )

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        for piece in pieces(events, size):
            yield {name: self._columns[name][piece.start : piece.stop] for name in names}


def _as_column(values: Any) -> Column:
    """Give a flat array that is masked where cells are empty, or else one of two dimensions."""
    if type(values).__module__.startswith("awkward."):
        values = _from_awkward(values)
    elif _is_arrow(values):
        from koza.data.tables.arrow import any_column  # only then is Arrow worth the wait

        return any_column(values)
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind not in "biuf":
            return _as_column(values.tolist())
        return np.ma.array(_as_column(values.data), mask=values.mask)
    if getattr(values, "hasnans", False) and values.dtype.kind in "iu":
        values = values.astype(object)  # pandas would make floats of them
    try:
        column = np.atleast_1d(values)
    except ValueError:  # lists of several lengths
        return np.empty((len(values), 0))
    if column.dtype.kind == "f" and column.itemsize not in (4, 8):  # no file format has these
        return column.astype(np.float32 if column.itemsize < 4 else FLOAT)
    if column.dtype.kind in "SUTMm":
        return (
            column.astype(TEXT) if column.dtype.kind != "S" else np.char.decode(column).astype(TEXT)
        )
    # numpy makes floats of Python integers on both sides of 2**63.
    if isinstance(values, list | tuple) and column.ndim == 1 and column.dtype == FLOAT:
        column = np.array(values, TEXT)
    return _unboxed(column) if column.dtype == TEXT and column.ndim == 1 else column


def _from_awkward(values: Any) -> Any:
    if values.ndim > 1 or values.fields:
        return np.empty((len(values), 0))
    form = values.layout.form
    is_numbers = (form.content if form.is_option or form.is_indexed else form).is_numpy
    return values.to_numpy() if is_numbers else values.to_list()


def _is_arrow(values: Any) -> bool:
    """Tell whether this is a column of pyarrow, polars or the like, and not of pandas."""
    offers_arrow = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
    return offers_arrow and not hasattr(values, "hasnans")


def _unboxed(cells: Column) -> Column:
    """Read Python objects as numbers or as text, with None, NaN and pandas' NA as empty cells."""
    if any(np.ndim(cell) for cell in cells if not isinstance(cell, str | int | float)):
        return np.empty((len(cells), 0))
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


def _type(column: Column) -> np.dtype[Any] | None:
    is_plain = column.ndim == 1 and column.dtype.kind in "biufO"
    if is_plain and np.ma.is_masked(column) and column.dtype.kind != "f":
        return FLOAT  # only a float has a value for an empty cell
    return column.dtype.newbyteorder("=") if is_plain else None
