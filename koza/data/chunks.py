"""The selected events of several tables come in chunks, which all have the same types."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.data.selection import Selection, read_together
from koza.data.sources import open_tables
from koza.data.tables.base import TEXT, Columns, ColumnType, Table, Types, cast, common_type, pieces
from koza.errors import KozaError, naming
from koza.model import jagged
from koza.model.expression import Rules
from koza.model.jagged import Jagged

CHUNK_SIZE = 100_000
CHUNK_VALUES = 1 << 22  # so that many columns or long lists need no more memory


def events_in_chunk(values_per_event: float, most: int) -> int:
    return min(most, int(CHUNK_VALUES / values_per_event) + 1)


def shared_types(tables: Sequence[Table]) -> Types:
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
        names = list(shared_types(tables)) if names is None else names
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
                step = events_in_chunk(sum(each.values_per_event for each in selections), size)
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
    kept = np.flatnonzero(_passes(verdicts))
    return entries[kept], {name: jagged.taken(column, kept) for name, column in rows.items()}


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
