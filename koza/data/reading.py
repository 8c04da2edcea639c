"""These calls read events, whole or in chunks. Several sources follow one another in order."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.data.chunks import CHUNK_SIZE, Reading, shared_types
from koza.data.sources import open_tables
from koza.data.tables.base import Columns, Types, joined
from koza.errors import KozaError
from koza.model.awkward_arrays import to_awkward
from koza.model.columns import fill_matrix
from koza.model.expression import Rules
from koza.model.jagged import Jagged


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
    return shared_types(open_tables(data))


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
