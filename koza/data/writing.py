"""Writing events to ROOT, Parquet or CSV."""

from typing import Any

from koza.data.location import Location
from koza.data.reading import iter_events, read_events
from koza.data.tables.memory import MemoryTable
from koza.errors import naming
from koza.files import AnyPath, staged
from koza.version import VERSION


def write_events(path: AnyPath, columns: Any) -> None:
    """Write a table in memory, all or nothing. A ROOT tree is `events` unless the path names it."""
    location = Location.parse(path)
    with naming(location.path), staged(location.path) as scratch:
        table = MemoryTable(columns)
        empty = read_events(table, text=table.types, count=0)
        chunks = iter_events(table, text=table.types)
        types = {name: values.dtype for name, values in empty.items()}
        location.format.write(location._replace(path=scratch), types, chunks, f"koza {VERSION}")
