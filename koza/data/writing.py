"""Write events to ROOT, Parquet or CSV."""

from collections.abc import Collection
from typing import Any

from koza.common.files import AnyPath, staged
from koza.data.location import Location
from koza.data.reading import iter_events
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming
from koza.version import VERSION


def write_events(path: AnyPath, columns: Any) -> None:
    """Write a table in memory, all or nothing. A ROOT tree is `events` unless the path names it."""
    target = Location.parse(path)
    with naming(target.path):
        table = MemoryTable(columns)
        types = {name: table.checked_type(name, may_be_text=True) for name in table.types}
        require_writable(target, types)
        with staged(target.path) as scratch:
            chunks = iter_events(table, text=types)
            target.format.write(target._replace(path=scratch), types, chunks, f"koza {VERSION}")


def require_writable(target: Location, names: Collection[str]) -> None:
    """Refuse, before any work is done, what the target's format cannot take."""
    for name in names:
        if not name.strip() or not name.isprintable():
            raise KozaError(f"{name!r} is no name for a column")
    target.format.require_writable(target, names)
