"""Write events to ROOT, Parquet or CSV."""

from collections.abc import Collection, Mapping
from typing import Any

from koza.common.files import AnyPath, staged
from koza.data.chunks import Reading
from koza.data.location import Location
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming
from koza.version import VERSION


def write_events(path: AnyPath, columns: Any) -> None:
    """Write a table in memory to a file, whole or not at all.

    Args:
        path: A ROOT, Parquet or CSV file. A tree is called `events` unless the path names it.
        columns: A dict of arrays, a DataFrame, an Awkward array or another table in memory.

    Raises:
        KozaError: The file cannot be written, or its format cannot hold one of the columns.

    Example:
        >>> import tempfile
        >>> from koza.data import read_events, write_events
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     write_events(f"{folder}/jets.root", {"Jet_pt": [[40.0, 25.0], []]})
        ...     read_events(f"{folder}/jets.root")["Jet_pt"].tolist()
        [[40.0, 25.0], []]
    """
    target = Location.parse(path)
    with naming(target.file):
        table = MemoryTable(columns)
        types = {name: table.checked_type(name, may_be_text=True) for name in table.types}
        jagged = {name: kind.depth for name, kind in table.lists.items()}
        require_writable(target, types, jagged)
        with staged(target.path) as scratch:
            chunks = (chunk.columns for chunk in Reading(table, text=types).chunks())
            title = f"koza {VERSION}"
            target.format.write(target._replace(path=scratch), types, chunks, title, jagged)


def require_writable(
    target: Location, names: Collection[str], jagged: Mapping[str, int] = {}
) -> None:
    """Refuse, before any work is done, what the target's format cannot take."""
    if target.address:
        raise KozaError("koza writes local files only; write one, and copy it")
    for name in names:
        if not name.strip() or not name.isprintable():
            raise KozaError(f"{name!r} is no name for a column")
    target.format.require_writable(target, names, jagged)
