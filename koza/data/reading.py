"""These calls read events, whole or in chunks. Several sources follow one another in order."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.data.selection import Selection
from koza.data.sources import open_tables
from koza.data.tables.base import TEXT, Columns, Table, Types, cast, common_type
from koza.errors import KozaError, naming
from koza.model.columns import fill_matrix
from koza.model.expression import Rules

CHUNK_SIZE = 100_000


def column_types(data: Any) -> Types:
    """List the columns that every source has, in order: object for text, None for a jagged one."""
    tables = open_tables(data)
    types: Types = {}
    for name in tables[0].types:
        found = [
            table.types[own]
            for table in tables
            # Another letter case will do, unless the first table has a column of that spelling.
            if (own := table.find(name)) and (own == name or own not in tables[0].types)
        ]
        if len(found) == len(tables):
            plain = [dtype for dtype in found if dtype is not None]
            types[name] = common_type(plain) if len(plain) == len(tables) else None
    return types


def count_events(data: Any) -> int:
    return sum(table.count for table in open_tables(data))


def iter_events(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    text: Collection[str] = (),
    first: int = 0,
    count: int | None = None,
    rules: Rules = "numpy",
    chunk_size: int = CHUNK_SIZE,
) -> Iterator[Columns]:
    """Read as `read_events`, in chunks of up to `chunk_size` events, all with the same types."""
    if chunk_size < 1:
        raise KozaError(f"chunk_size must be at least 1, not {chunk_size}")
    return (
        chunk for _, chunk in _Reading(data, columns, text, first, count, rules).chunks(chunk_size)
    )


def read_events(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    text: Collection[str] = (),
    first: int = 0,
    count: int | None = None,
    rules: Rules = "numpy",
) -> Columns:
    """Read columns in their own types, for at most `count` events from number `first` on.

    Only those in `text` may hold text. A name that is no column is computed, by `rules`. Of
    `Labelled` data, `first` and `count` apply to each class, as in training.
    """
    reading = _Reading(data, columns, text, first, count, rules)
    events = {name: np.empty(reading.count, dtype) for name, dtype in reading.types.items()}
    for rows, chunk in reading.chunks(CHUNK_SIZE):
        for name, values in chunk.items():
            events[name][rows] = values
    return events


def read_matrix(
    data: Any,
    columns: Sequence[str],
    *,
    dtype: DTypeLike = np.float32,
    first: int = 0,
    count: int | None = None,
    rules: Rules = "numpy",
) -> NDArray[Any]:
    """Fill (events, columns) chunk by chunk, so that no second copy is ever held."""
    reading = _Reading(data, columns, (), first, count, rules)
    matrix = np.empty((reading.count, len(columns)), dtype)
    for rows, chunk in reading.chunks(CHUNK_SIZE):
        fill_matrix(matrix[rows], [chunk[name] for name in columns])
    return matrix


class _Reading:
    """A plan says which events of which tables to read, and which type each column gets."""

    def __init__(
        self,
        data: Any,
        names: Sequence[str] | None,
        text: Collection[str],
        first: int,
        count: int | None,
        rules: Rules,
    ) -> None:
        tables = open_tables(data)
        names = list(column_types(tables)) if names is None else names
        if isinstance(names, str) or not len(names):
            raise KozaError(f"columns must be a list of at least one name, not {names!r}")
        selections = [Selection(table, names, text, rules) for table in tables]
        self._parts = list(zip(selections, event_ranges(tables, first, count), strict=True))
        self.count = sum(len(events) for _, events in self._parts)
        self.types = {name: _joint_type(name, selections) for name in names}

    def chunks(self, size: int) -> Iterator[tuple[slice, Columns]]:
        """Yield each chunk with its rows in the whole."""
        start = 0
        for selection, events in self._parts:
            for chunk in selection.chunks(events, size) if events else ():
                with naming(selection.table.name):
                    typed = {name: cast(name, chunk[name], t) for name, t in self.types.items()}
                stop = start + len(next(iter(typed.values())))
                yield slice(start, stop), typed
                start = stop


def event_ranges(tables: Sequence[Table], first: int, count: int | None) -> list[range]:
    """Give the events to read of each table. Each class of `Labelled` data counts on its own."""
    if count is not None and count < 0:
        raise KozaError(f"the count of events cannot be {count}")
    passed: Counter[object] = Counter()  # the events so far, by class
    ranges = []
    for table in tables:
        start = first - passed[table.added]
        stop = None if count is None else max(start + count, 0)
        ranges.append(range(table.count)[max(start, 0) : stop])
        passed[table.added] += table.count
    for label, total in passed.items():
        # A sample that lacks a class is not what anyone asked for.
        if not 0 <= first <= total or (label and 0 < first == total):
            raise KozaError(
                f"the first event is given as {first}, but there are {total} events"
                + (" of one class" if label else "")
            )
    return ranges


def _joint_type(name: str, selections: Sequence[Selection]) -> np.dtype[Any]:
    # A table without events has no say: its types are a guess.
    voters = [each for each in selections if each.table.count] or selections
    by_is_text = {each.types[name] == TEXT: each.table.name for each in voters}
    if len(by_is_text) > 1:
        raise KozaError(
            f"column {name!r} holds text in {by_is_text[True]} and numbers in {by_is_text[False]}"
        )
    return common_type([each.types[name] for each in voters])
