"""Every source of events is a `Table`, which gives its columns in chunks."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from koza.data.location import Location, Stamp
from koza.errors import KozaError, suggestion
from koza.model.columns import find_column
from koza.model.jagged import Column, Jagged, concatenate

Columns = dict[str, Column]
PlainTypes = dict[str, np.dtype[Any]]
Types = dict[str, np.dtype[Any] | None]  # None: not one plain value an event

TEXT = np.dtype(object)
FLOAT = np.dtype(np.float64)

WRITE_EVENTS = 100_000
WRITE_BYTES = 64 << 20


class ColumnType(NamedTuple):
    """A column holds values of `dtype` inside `depth` levels of lists."""

    dtype: np.dtype[Any] | None  # None for what koza cannot read
    depth: int = 0

    def in_list(self) -> "ColumnType":
        is_readable = self.dtype is not None and self.dtype != TEXT
        return self._replace(depth=self.depth + 1) if is_readable else UNREADABLE

    def empty(self) -> Column:
        column: Column = np.empty(0, self.dtype)
        for _ in range(self.depth):
            column = Jagged(np.zeros(1, np.int64), column)
        return column

    @classmethod
    def of(cls, column: Column) -> "ColumnType":
        return cls.of(column.values).in_list() if isinstance(column, Jagged) else cls(column.dtype)


UNREADABLE = ColumnType(None)


class DeclaredFriend(NamedTuple):
    """A TTree records these three names for each friend that was added before it was written."""

    alias: str
    tree: str
    file: str  # empty for the tree's own


class Table(ABC):
    """A table is one tree, file or table in memory. It can be pickled, and read elsewhere."""

    name: str  # for messages
    types: Types
    unlisted: Mapping[str, np.dtype[Any] | None] = {}  # more columns, read only if asked for
    lists: Mapping[str, ColumnType] = {}  # the jagged columns, listed or not
    aliases: Mapping[str, str] = {}  # names for expressions, which follow ROOT's rules
    count: int
    location: Location | None = None  # None in memory
    tree: str | None = None  # as a ROOT file spells it
    stamp: Stamp | None = None  # of the file when it was opened
    added: tuple[object, ...] = ()  # the name and value of the label that `Labelled` adds
    can_seek = True  # whether late events are as quick to reach as early ones
    declared_friends: Sequence[DeclaredFriend] = ()
    index: Sequence[str] | None = ()  # ROOT matches a friend by these expressions; None: unknown
    lost_friends: Sequence[str] = ()  # why each of the friends that did not open failed

    @abstractmethod
    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        """Yield the columns for each of `pieces(events, size)`, masked where cells are empty."""

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        """Do the same for columns whose checked type is text. In CSV, `007` is also a number."""
        return self.chunks(names, events, size)

    def declare(self, columns: Mapping[str, ColumnType]) -> None:
        self.types = {name: None if each.depth else each.dtype for name, each in columns.items()}
        self.lists = {name: each for name, each in columns.items() if each.depth}

    @property
    def all_types(self) -> Types:
        return {**self.unlisted, **self.types}

    def find(self, name: str) -> str | None:
        """Return the table's own spelling of a listed column."""
        return find_column(name, self.types)

    def origin(self, name: str) -> "tuple[Table, str]":
        """Give the table that holds a column, and its name there."""
        return self, name

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        """Return the type of the values in a column that is about to be read."""
        if name in self.lists:
            return np.dtype(self.lists[name].dtype)
        if (dtype := self.types[name] if name in self.types else self.unlisted[name]) is None:
            readable = [n for n, kind in self.types.items() if kind is not None or n in self.lists]
            raise KozaError(
                f"column {name!r} holds neither numbers nor lists of numbers; "
                + suggestion(name, readable)
            )
        if dtype == TEXT and not may_be_text:
            raise KozaError(f"column {name!r} holds text, not numbers")
        return dtype

    def mean_length(self, name: str) -> float:
        """Estimate how many values an event has in a jagged column."""
        return 1

    @property
    def files(self) -> list[Path]:
        """List the files that the user named for this table."""
        return [self.stamp.path] if self.stamp else []

    @property
    def identity(self) -> object:
        """Give a value whose `repr` changes if the table or a friend does, and in memory always."""
        return (self.stamp, self.tree) if self.stamp else uuid4()

    def require_unchanged(self) -> None:
        if (old := self.stamp) and self.location:
            new = self.location._replace(path=old.path).stamp()
            if (new.size, new.modified) != (old.size, old.modified):
                raise KozaError(f"{self.name} changed while it was being read")


def pieces(events: range, size: int) -> Iterator[range]:
    return (events[start : start + size] for start in range(0, len(events), size))


def to_write(chunks: Iterable[Columns]) -> Iterator[Columns]:
    """Join small chunks, since each write has a fixed cost for each column."""
    held: list[Columns] = []
    n_events = n_bytes = 0
    for chunk in chunks:
        held.append(dict(chunk))
        n_events += len(next(iter(chunk.values())))
        n_bytes += sum(map(_n_bytes, chunk.values()))
        if n_events >= WRITE_EVENTS or n_bytes >= WRITE_BYTES:
            yield joined(held)
            n_events = n_bytes = 0
    if n_events:
        yield joined(held)


def _n_bytes(column: Column) -> int:
    return _n_bytes(column.values) if isinstance(column, Jagged) else column.nbytes


def regrouped(chunks: Iterable[Columns], size: int) -> Iterator[Columns]:
    """Yield the same events in chunks of `size`, of which only the last may be shorter."""
    held: list[Columns] = []
    room = size
    for chunk in chunks:
        start, count = 0, len(next(iter(chunk.values())))
        while start < count:
            stop = min(start + room, count)
            held.append({name: values[start:stop] for name, values in chunk.items()})
            start, room = stop, room - (stop - start)
            if not room:
                yield joined(held)
                room = size
    if held:
        yield joined(held)


def joined(chunks: list[Columns]) -> Columns:
    """Empty the list into one chunk, a column at a time, so that no second copy is held."""
    if len(chunks) == 1:
        return chunks.pop()
    whole = {name: concatenate([chunk.pop(name) for chunk in chunks]) for name in list(chunks[0])}
    chunks.clear()
    return whole


def fixed_lists(values: NDArray[Any]) -> Column:
    """Make lists of an array's further dimensions, if it has any."""
    if values.ndim == 1:
        return values
    count, length, *rest = values.shape
    inner = fixed_lists(values.reshape(count * length, *rest))
    return Jagged(np.arange(count + 1) * length, inner)


def require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise KozaError(f"{count} columns have the name {name!r}")


def common_type(types: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    # numpy's own choice for int64 beside uint64 is a float.
    is_integer = all(dtype.kind in "biu" for dtype in types)
    widest = np.result_type(*types)
    return np.dtype(np.uint64) if is_integer and widest.kind == "f" else widest


def cast(name: str, values: Column, dtype: np.dtype[Any]) -> Column:
    """Widen the values, with NaN or no text for masked ones. No integer is rounded."""
    if isinstance(values, Jagged):
        inner = cast(name, values.values, dtype)
        return values if inner is values.values else Jagged(values.offsets, inner)
    if dtype.kind == "f" and values.dtype.kind in "iu" and values.itemsize == 8:
        present = np.ma.compressed(values)
        if len(present) and max(-int(present.min()), int(present.max())) > 2**53:
            raise KozaError(
                f"column {name!r} has integers too large for a float, beside empty cells or "
                "numbers of another type"
            )
    if dtype.kind == "u" and values.dtype.kind == "i" and (values < 0).any():
        raise KozaError(f"column {name!r} is negative here, but unsigned in another source")
    widened = values.astype(dtype, copy=False)
    if isinstance(widened, np.ma.MaskedArray):
        return (
            widened.filled("" if dtype == TEXT else np.nan) if widened.mask.any() else widened.data
        )
    return widened
