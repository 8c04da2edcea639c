"""From whatever a user calls data to a list of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np

from koza.data.location import Location
from koza.data.tables.base import Columns, Table
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming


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
            return [open_file(Location.parse(data))]
        case Labelled(signal, background, label):
            classes = ((1, signal), (0, background))
            return [
                _WithLabel(t, label, value) for value, part in classes for t in open_tables(part)
            ]
        case []:
            raise KozaError("no events are given")
        case [*parts]:
            return [table for part in parts for table in open_tables(part)]
    return [MemoryTable(data)]


def open_file(location: Location) -> Table:
    return _open_unchanged(location, location.stamp())


@lru_cache(maxsize=64)
def _open_unchanged(location: Location, stamp: object) -> Table:
    """Remembered, because learning the types of a CSV file takes a pass over all of it."""
    with naming(location.path):
        return location.format.read(location)


class _WithLabel(Table):
    def __init__(self, table: Table, label: str, value: int) -> None:
        if label in table.types:
            raise KozaError(
                f"{table.name}: has a column {label!r} of its own, so the label that tells signal "
                "events from background events needs another name"
            )
        self._table, self._label, self._value = table, label, value
        self.name, self.count = table.name, table.count
        self.types = {**table.types, label: np.dtype(np.int32)}

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        if not (own := [name for name in names if name != self._label]):
            for start in range(0, len(events), size):
                yield {self._label: np.full(min(size, len(events) - start), self._value, np.int32)}
            return
        for chunk in self._table.chunks(own, events, size):
            yield {**chunk, self._label: np.full(len(chunk[own[0]]), self._value, np.int32)}

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        owner = super() if name == self._label else self._table
        return owner.checked_type(name, may_be_text=may_be_text)
