"""Writing events to ROOT, Parquet or CSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from koza.data.location import Location
from koza.data.reading import iter_events
from koza.data.tables.base import Columns, PlainTypes
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming
from koza.files import AnyPath, staged
from koza.version import VERSION


def write_events(path: AnyPath, columns: Any) -> None:
    """Write a table in memory, all or nothing. A ROOT tree is `events` unless the path names it."""
    target = Location.parse(path)
    with naming(target.path):
        require_replaceable(target)
        table = MemoryTable(columns)
        types = {name: table.checked_type(name, may_be_text=True) for name in table.types}
        with staged(target.path) as scratch:
            write_chunks(target, scratch, types, iter_events(table, text=types), f"koza {VERSION}")


def require_replaceable(target: Location) -> None:
    if target.tree and target.path.is_file():
        target.format.require_nothing_else(target)


def write_chunks(
    target: Location, scratch: Path, types: PlainTypes, chunks: Iterable[Columns], title: str
) -> None:
    """Write to `scratch` what is meant for `target`."""
    for name in types:
        if not name.strip() or not name.isprintable():
            raise KozaError(f"{name!r} is no name for a column")
    target.format.write(target._replace(path=scratch), types, chunks, title)
