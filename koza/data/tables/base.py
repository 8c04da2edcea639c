"""Every source of events is a `Table`, which gives its columns in chunks."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.data.location import Location, Stamp
from koza.errors import KozaError, suggestion
from koza.model.columns import find_column

Column = NDArray[Any]
Columns = dict[str, Column]
PlainTypes = dict[str, np.dtype[Any]]
Types = dict[str, np.dtype[Any] | None]  # None: not one plain value an event

TEXT = np.dtype(object)
FLOAT = np.dtype(np.float64)

WRITE_BYTES = 128 << 20


class Table(ABC):
    """A table is one tree, file or table in memory. It keeps no file open between calls."""

    name: str  # for messages
    types: Types
    elements: Mapping[str, np.dtype[Any]] = {}  # such as cell[0], of arrays of a fixed size
    count: int
    location: Location | None = None  # None in memory
    tree: str | None = None  # as a ROOT file spells it
    stamp: Stamp | None = None  # of the file when it was opened
    added: tuple[object, ...] = ()  # whatever else decides the values that are read
    can_seek = True  # whether late events are as quick to reach as early ones

    @abstractmethod
    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        """Yield the columns for each of `pieces(events, size)`, masked where cells are empty."""

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        """Do the same for columns whose checked type is text. In CSV, `007` is also a number."""
        return self.chunks(names, events, size)

    def find(self, name: str) -> str | None:
        """Return the table's own spelling of a column."""
        return find_column(name, self.types)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        """Return the type of a column that is about to be read."""
        if (dtype := self.elements[name] if name in self.elements else self.types[name]) is None:
            plain = [other for other, kind in self.types.items() if kind is not None]
            raise KozaError(
                f"column {name!r} is jagged or nested, not one number an event; "
                + suggestion(name, plain)
            )
        if dtype == TEXT and not may_be_text:
            raise KozaError(f"column {name!r} holds text, not numbers")
        return dtype

    def require_unchanged(self) -> None:
        if (old := self.stamp) is not None:
            new = Stamp.of(old.path)
            if (new.size, new.modified) != (old.size, old.modified):
                raise KozaError(f"{self.name} changed while it was being read")


def pieces(events: range, size: int) -> Iterator[range]:
    return (events[start : start + size] for start in range(0, len(events), size))


def write_size(types: PlainTypes) -> int:
    """Return how many events to write at once. Each write has a fixed cost for each column."""
    return min(100_000, WRITE_BYTES // sum(dtype.itemsize for dtype in types.values()) + 1)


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
                yield _joined(held)
                room = size
    if held:
        yield _joined(held)


def _joined(chunks: list[Columns]) -> Columns:
    """Empty the list into one chunk, a column at a time, so that no second copy is held."""
    joined = {}
    for name in list(chunks[0]):
        parts = [chunk.pop(name) for chunk in chunks]
        join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
        joined[name] = join(parts)
    chunks.clear()
    return joined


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
