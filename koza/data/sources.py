"""From whatever a user calls data to a list of tables."""

from collections.abc import Iterator, Sequence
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
    """Signal events and then background events, with a column that is 1 and 0 for them."""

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


@lru_cache(maxsize=64)
def _open_file(location: Location, stamp: Stamp) -> Table:
    """Remembered, because learning the types of a CSV file takes a pass over all of it."""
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
        self.location, self.stamp, self.added = (
            table.location,
            table.stamp,
            (*table.added, label, value),
        )
        self.types = {**table.types, label: _LABEL_TYPE}

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        own = [name for name in names if name != self._label]
        read = self._table.chunks(own, events, size) if own else repeat({})
        for piece in pieces(events, size):
            yield {**next(read), self._label: np.full(len(piece), self._value, _LABEL_TYPE)}

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        if name == self._label:
            return _LABEL_TYPE
        return self._table.checked_type(name, may_be_text=may_be_text)
