"""A jagged column holds a list for each event, such as the momenta of its jets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError


@dataclass(frozen=True, eq=False)
class Jagged:
    """Event i has `values[offsets[i]:offsets[i + 1]]`. Arrays of a fixed size are held so too."""

    offsets: NDArray[np.int64]  # from 0 to len(values)
    values: "NDArray[Any] | Jagged"  # jagged again for lists of lists

    @classmethod
    def of_counts(cls, counts: NDArray[Any], values: "NDArray[Any] | Jagged") -> "Jagged":
        offsets = np.zeros(len(counts) + 1, np.int64)
        np.cumsum(counts, out=offsets[1:])
        return cls(offsets, values)

    @classmethod
    def joined(cls, parts: Sequence["Jagged"]) -> "Jagged":
        counts = np.concatenate([part.counts for part in parts])
        return cls.of_counts(counts, concatenate([part.values for part in parts]))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, events: slice) -> "Jagged":
        start, stop, _ = events.indices(len(self))
        offsets = self.offsets[start : max(start, stop) + 1]
        return Jagged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])


Column = NDArray[Any] | Jagged


def concatenate(parts: Sequence[Any]) -> Any:
    """Join the pieces of one column, with their masks."""
    if isinstance(parts[0], Jagged):
        return Jagged.joined(parts)
    join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
    return join(parts)


def taken(column: Column, positions: NDArray[np.int64], is_found: Any = True) -> Any:
    """Gather numbers or lists. One that is not found is any number, or an empty list."""
    if not isinstance(column, Jagged):
        return (column if len(column) else np.zeros(1, column.dtype)).take(positions, mode="clip")
    counts = taken(column.counts, positions) * is_found
    offsets = np.concatenate([[0], np.cumsum(counts)])
    shifts = np.repeat(taken(column.offsets, positions) - offsets[:-1], counts)
    values = taken(column.values, np.arange(offsets[-1]) + shifts)
    return replace(column, offsets=offsets, values=values)


def per_object(columns: Mapping[str, Column]) -> tuple[dict[str, Any], NDArray[np.int64] | None]:
    """Give one row an object, and the events' offsets. Flat columns are repeated for each object.

    Where no column is jagged, a row is an event, and there are no offsets.
    """
    lists = {name: column for name, column in columns.items() if isinstance(column, Jagged)}
    if not lists:
        return dict(columns), None
    first_name, first = next(iter(lists.items()))
    for name, column in lists.items():
        if isinstance(column.values, Jagged):
            raise KozaError(f"{name!r} has a list for each object; choose from it with an index")
        require_same_lengths(first_name, first, name, column)
    rows = {
        name: column.values if isinstance(column, Jagged) else np.repeat(column, first.counts)
        for name, column in columns.items()
    }
    return rows, first.offsets


def require_same_lengths(first_name: str, first: Jagged, name: str, other: Jagged) -> None:
    if other.offsets is first.offsets or np.array_equal(other.offsets, first.offsets):
        return
    if len(other) != len(first):
        raise KozaError(f"{name!r} has {len(other)} events, but {first_name!r} has {len(first)}")
    event = np.argmax(other.counts != first.counts)
    raise KozaError(
        f"{first_name!r} and {name!r} are of different collections: an event has "
        f"{first.counts[event]} of one and {other.counts[event]} of the other. Index one "
        f"of them, as in {name}[0], or sum it with Sum$"
    )
