"""These calls read events, whole or in chunks. Several sources follow one another in order."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.data.selection import Selection, read_together
from koza.data.sources import open_tables
from koza.data.tables.base import (
    TEXT,
    Columns,
    ColumnType,
    Table,
    Types,
    cast,
    common_type,
    joined,
    pieces,
)
from koza.errors import KozaError, naming
from koza.model import jagged
from koza.model.awkward_arrays import to_awkward
from koza.model.columns import fill_matrix
from koza.model.expression import Rules
from koza.model.jagged import Column, Jagged

CHUNK_SIZE = 100_000
CHUNK_VALUES = 1 << 23  # so that events with long lists need no more memory


def column_types(data: Any) -> Types:
    """List the columns that every source has, in order.

    Args:
        data: The events.

    Returns:
        The numpy type of each column, which is `object` for text, and `None` for a jagged one.

    Raises:
        KozaError: A source cannot be opened.

    Example:
        >>> from koza.data import column_types
        >>> column_types({"met": [31.5, 12.0], "Jet_pt": [[40.0, 25.0], []]})
        {'met': dtype('float64'), 'Jet_pt': None}
    """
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
    """Count the stored events of all sources.

    Args:
        data: The events.

    Returns:
        The number of events.

    Raises:
        KozaError: A source cannot be opened.

    Example:
        >>> from koza.data import count_events
        >>> count_events([{"pt": [40, 60]}, {"pt": [20]}])
        3
    """
    return sum(table.count for table in open_tables(data))


def read_events(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    text: Collection[str] = (),
    first: int = 0,
    count: int | None = None,
    selection: str | None = None,
    per_object: bool = False,
    rules: Rules = "numpy",
) -> dict[str, Any]:
    """Read columns in their own types.

    Args:
        data: The events.
        columns: The names to read, or else all. A name that is no column is an expression.
        text: The columns that may hold text.
        first: The first stored event to read, counted from 0.
        count: The most stored events to read, before `selection`. Of `Labelled` data, `first` and
            `count` apply to each class, as in training.
        selection: An expression that keeps the events for which it is true, by ROOT's rules.
        per_object: Give one row an object, and repeat the event's columns for each. A jagged
            `selection` then picks objects.
        rules: Whose arithmetic computes the columns that are expressions: "numpy" or "root".

    Returns:
        A numpy array for each name, or an Awkward array where the column is jagged.

    Raises:
        KozaError: A source cannot be read, or lacks a column.

    Example:
        >>> from koza.data import read_events
        >>> events = {"met": [31.5, 12.0], "Jet_pt": [[40.0, 25.0], []]}
        >>> read_events(events, ["Jet_pt"], selection="met > 20")["Jet_pt"].tolist()
        [[40.0, 25.0]]
    """
    reading = Reading(data, columns, text, first, count, rules, selection, per_object)
    # The empty chunk also makes each column a copy, which the caller may change.
    empty = {name: kind.empty() for name, kind in reading.kinds.items()}
    return _for_users(joined([empty, *(chunk.columns for chunk in reading.chunks())]))


def iter_events(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    text: Collection[str] = (),
    first: int = 0,
    count: int | None = None,
    selection: str | None = None,
    per_object: bool = False,
    rules: Rules = "numpy",
    chunk_size: int = CHUNK_SIZE,
) -> Iterator[dict[str, Any]]:
    """Read as `read_events` does, in chunks that all have the same types.

    Args:
        data: The events.
        columns: The names to read, or else all. A name that is no column is an expression.
        text: The columns that may hold text.
        first: The first stored event to read, counted from 0.
        count: The most stored events to read, before `selection`. Of `Labelled` data, `first` and
            `count` apply to each class, as in training.
        selection: An expression that keeps the events for which it is true, by ROOT's rules.
        per_object: Give one row an object, and repeat the event's columns for each. A jagged
            `selection` then picks objects.
        rules: Whose arithmetic computes the columns that are expressions: "numpy" or "root".
        chunk_size: The most stored events in a chunk. Long lists make chunks shorter.

    Returns:
        The chunks, of which none is empty.

    Raises:
        KozaError: A source cannot be read, or lacks a column.

    Example:
        >>> from koza.data import iter_events
        >>> [chunk["pt"].tolist() for chunk in iter_events({"pt": [40, 60, 20]}, chunk_size=2)]
        [[40, 60], [20]]
    """
    if chunk_size < 1:
        raise KozaError(f"chunk_size must be at least 1, not {chunk_size}")
    reading = Reading(data, columns, text, first, count, rules, selection, per_object)
    return (_for_users(chunk.columns) for chunk in reading.chunks(chunk_size))


def read_matrix(
    data: Any,
    columns: Sequence[str],
    *,
    dtype: DTypeLike = np.float32,
    first: int = 0,
    count: int | None = None,
    selection: str | None = None,
    per_object: bool = False,
    rules: Rules = "numpy",
) -> NDArray[Any]:
    """Read columns into one array, chunk by chunk, so that no second copy is held.

    Args:
        data: The events.
        columns: The names to read. A name that is no column is an expression.
        dtype: The type of the result.
        first: The first stored event to read, counted from 0.
        count: The most stored events to read, before `selection`. Of `Labelled` data, `first` and
            `count` apply to each class, as in training.
        selection: An expression that keeps the events for which it is true, by ROOT's rules.
        per_object: Give one row an object, and repeat the event's columns for each. A jagged
            `selection` then picks objects.
        rules: Whose arithmetic computes the columns that are expressions: "numpy" or "root".

    Returns:
        An array of shape (events, columns), or (objects, columns).

    Raises:
        KozaError: A source cannot be read or lacks a column, or a column is jagged and
            `per_object` is not set.

    Example:
        >>> from koza.data import read_matrix
        >>> events = {"met": [31.5, 12.0], "Jet_pt": [[40.0, 25.0], []]}
        >>> read_matrix(events, ["Jet_pt", "met"], per_object=True).tolist()
        [[40.0, 31.5], [25.0, 31.5]]
    """
    reading = Reading(data, columns, (), first, count, rules, selection, per_object)
    if reading.jagged and not per_object:
        name = reading.jagged[0]
        raise KozaError(
            f"column {name!r} is jagged; choose from it, as in {name}[0], or ask for a row for "
            "each object with per_object=True"
        )
    is_counted = selection is None and not per_object
    matrix, start = np.empty((reading.count if is_counted else 0, len(columns)), dtype), 0
    for chunk in reading.chunks():
        if (stop := start + len(chunk.entries)) > len(matrix):
            matrix.resize((stop, len(columns)), refcheck=False)
        fill_matrix(matrix[start:stop], [np.asarray(chunk.columns[name]) for name in columns])
        start = stop
    return matrix


def _for_users(columns: Columns) -> dict[str, Any]:
    return {n: to_awkward(v) if isinstance(v, Jagged) else v for n, v in columns.items()}


class Chunk(NamedTuple):
    table: Table
    entries: NDArray[np.int64]  # the stored event of each row, counted from the table's first
    columns: Columns
    passes_cuts: NDArray[np.bool_] | None


class Reading:
    """A reading says which events of which tables to read, and which type each column gets."""

    def __init__(
        self,
        data: Any,
        names: Sequence[str] | None = None,
        text: Collection[str] = (),
        first: int = 0,
        count: int | None = None,
        rules: Rules = "numpy",
        selection: str | None = None,
        per_object: bool = False,
        cuts: str | None = None,  # a second selection, which only marks the rows
    ) -> None:
        tables = open_tables(data)
        names = list(column_types(tables)) if names is None else names
        if isinstance(names, str) or not len(names):
            raise KozaError(f"columns must be a list of at least one name, not {names!r}")
        given = {"selection": selection, "cuts": cuts}
        self._conditions = {role: text for role, text in given.items() if text is not None}
        self._per_object = per_object
        wanted = [Selection(table, names, text, rules) for table in tables]
        self._parts = [
            ([each, *self._conditions_on(each.table)], events)
            for each, events in zip(wanted, event_ranges(tables, first, count), strict=True)
        ]
        self.count = sum(len(events) for _, events in self._parts)  # before the selection
        self.kinds = {name: _joint_kind(name, wanted) for name in names}  # of what is yielded
        self.jagged = [name for name, kind in self.kinds.items() if kind.depth]  # as stored
        if per_object:
            jagged.per_object({name: kind.empty() for name, kind in self.kinds.items()})
            self.kinds = {name: ColumnType(kind.dtype) for name, kind in self.kinds.items()}

    def chunks(self, size: int = CHUNK_SIZE) -> Iterator[Chunk]:
        for selections, events in self._parts:
            table, step = selections[0].table, size
            if any(name in table.lists for each in selections for name in each.number_types):
                n_values = sum(each.values_per_event for each in selections)
                step = min(size, int(CHUNK_VALUES / n_values) + 1)
            read = read_together(selections, events, step)
            for piece, (columns, *conditions) in zip(pieces(events, step), read, strict=True):
                with naming(table.name):
                    chunk = Chunk(table, *self._rows(piece, columns, conditions))
                if len(chunk.entries):
                    yield chunk

    def _conditions_on(self, table: Table) -> Iterator[Selection]:
        for role, text in self._conditions.items():
            with naming(role):
                if not isinstance(text, str):
                    raise KozaError(f"must be an expression, such as 'pt > 20', not {text!r:.60}")
                condition = Selection(table, [text], rules="root")
                if condition.jagged and not self._per_object:
                    raise KozaError(
                        f"{text!r} is true or false for each object, but a row is an event; count "
                        f"the objects, as in Sum$({text}) > 0"
                    )
            yield condition

    def _rows(
        self, events: range, columns: Columns, conditions: list[Columns]
    ) -> tuple[NDArray[np.int64], Columns, NDArray[np.bool_] | None]:
        entries = np.arange(events.start, events.stop)
        rows = {n: cast(n, columns[n], np.dtype(kind.dtype)) for n, kind in self.kinds.items()}
        keys = {role: f"the {role} {text}" for role, text in self._conditions.items()}
        for (role, text), condition in zip(self._conditions.items(), conditions, strict=True):
            rows[keys[role]] = condition[text]
        key = keys.get("selection", "")
        if key and not isinstance(rows[key], Jagged):
            # Dropping events first lets a selection rule out those whose lists differ in length.
            entries, rows = _passing(entries, rows, rows.pop(key))
        if self._per_object:
            rows, offsets = jagged.per_object(rows)
            entries = entries if offsets is None else np.repeat(entries, np.diff(offsets))
        if key and key in rows:
            entries, rows = _passing(entries, rows, rows.pop(key))
        return entries, rows, _passes(rows.pop(keys["cuts"])) if "cuts" in keys else None


def _passes(verdicts: Any) -> NDArray[np.bool_]:
    """NaN stands for an object that is not there."""
    return np.asarray((verdicts != 0) & ~np.isnan(verdicts))


def _passing(
    entries: NDArray[np.int64], rows: Columns, verdicts: Any
) -> tuple[NDArray[np.int64], Columns]:
    passes = _passes(verdicts)
    return entries[passes], {name: _kept(column, passes) for name, column in rows.items()}


def _kept(column: Column, passes: NDArray[np.bool_]) -> Column:
    if not isinstance(column, Jagged):
        return column[passes]
    values = _kept(column.values, np.repeat(passes, column.counts))
    return Jagged.of_counts(column.counts[passes], values)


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


def _joint_kind(name: str, selections: Sequence[Selection]) -> ColumnType:
    # A table without events has no say: its types are a guess.
    voters = [each for each in selections if each.table.count] or selections
    by_content = {_content(each.kinds[name]): each.table.name for each in voters}
    if len(by_content) > 1:
        found = [f"{what} in {by_content[what]}" for what in sorted(by_content, reverse=True)]
        raise KozaError(f"column {name!r} holds {' and '.join(found)}")
    return voters[0].kinds[name]._replace(dtype=common_type([each.types[name] for each in voters]))


def _content(kind: ColumnType) -> str:
    return "lists of " * kind.depth + ("text" if kind.dtype == TEXT else "numbers")
