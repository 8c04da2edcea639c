"""Turn whatever a user calls data into a list of tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from os import PathLike
from typing import Any

import numpy as np

from koza.data.location import Location, Stamp
from koza.data.tables.base import Columns, Table, pieces
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming

_LABEL_TYPE = np.dtype(np.int32)


@dataclass(frozen=True, eq=False)
class Labelled:
    """Signal events come first, then background events, with a column that is 1 and 0 for them."""

    signal: Any
    background: Any
    label: str = "label"


def open_tables(data: Any) -> list[Table]:
    match data:
        case Table():
            return [data]
        case str() | PathLike():
            location = Location.parse(data)
            return [_open_file(location, Stamp.of(location.path))]
        case Labelled(signal, background, label):
            classes = ((1, signal), (0, background))
            return [
                _WithLabel(t, label, value) for value, part in classes for t in open_tables(part)
            ]
        case list() | tuple():  # not a sequence pattern, which numpy 2.5's arrays match too
            if not data:
                raise KozaError("no events are given")
            return [table for part in data for table in open_tables(part)]
    return [MemoryTable(data)]


def text_labels(data: Any, names: Iterable[str]) -> list[str]:
    """Pick the labels to read with `text=`. The others are numbers, even if spelled `+1`."""
    tables = open_tables(data)
    return [name for name in names if not all(_holds_numbers(table, name) for table in tables)]


def _holds_numbers(table: Table, name: str) -> bool:
    try:
        if own := table.find(name):
            table.checked_type(own, may_be_text=False)
    except KozaError:
        return False
    return True


@lru_cache(maxsize=64)
def _open_file(location: Location, stamp: Stamp) -> Table:
    """Remember tables, because a CSV file is parsed when it is opened."""
    with naming(location.path):
        table = location.format.read(location)
    table.location, table.stamp = location, stamp
    return table


class _WithLabel(Table):
    def __init__(self, table: Table, label: str, value: int) -> None:
        if label in table.types:
            raise KozaError(
                f"{table.name}: has a column {label!r} of its own, so the label that tells signal "
                "events from background events needs another name"
            )
        self._table, self._label, self._value = table, label, value
        self.name, self.count, self.can_seek = table.name, table.count, table.can_seek
        self.location, self.tree, self.stamp = table.location, table.tree, table.stamp
        self.added = (*table.added, label, value)
        self.types, self.elements = {**table.types, label: _LABEL_TYPE}, table.elements

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        own = [name for name in names if name != self._label]
        read = self._table.chunks(own, events, size) if own else repeat({})
        for piece in pieces(events, size):
            yield {**next(read), self._label: np.full(len(piece), self._value, _LABEL_TYPE)}

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return self._table.text_chunks(names, events, size)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        if name == self._label:
            return _LABEL_TYPE
        return self._table.checked_type(name, may_be_text=may_be_text)
