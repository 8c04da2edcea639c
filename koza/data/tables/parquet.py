"""Parquet files, through DuckDB."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from koza.data.location import Location
from koza.data.tables.base import FLOAT, TEXT, Columns, PlainTypes, Table, pieces, require_distinct
from koza.data.tables.database import NUMBER_TYPES, SQL_TYPES, connected, export, literal_path
from koza.data.tables.database import require_writable as require_writable

# Without the option, a folder named run=7 would add a column, or replace one.
_FILE = "read_parquet($path, hive_partitioning = false)"


def read(location: Location) -> Table:
    return _Parquet(location)


def read_title(location: Location) -> str | None:
    try:
        with location.path.open("rb") as file:
            return (pq.read_metadata(file).metadata or {})[b"koza"].decode()
    except (OSError, ValueError, KeyError, pa.ArrowException):
        return None


def write(location: Location, types: PlainTypes, chunks: Iterable[Columns], title: str) -> None:
    export(location.path, types, chunks, "parquet, KV_METADATA {koza: $title}", {"title": title})


class _Parquet(Table):
    def __init__(self, location: Location) -> None:
        self.name = str(location)
        self._parameters = {"path": literal_path(location.path)}
        with connected() as database:
            schema = "SELECT name, num_children FROM parquet_schema($path)"
            names = _top_names(database.execute(schema, self._parameters).fetchall())
            require_distinct(names)
            found = database.execute(f"FROM {_FILE} LIMIT 0", self._parameters).description
            self.types = {name: _type(str(c[1])) for name, c in zip(names, found, strict=True)}
            self._cells = {name: f"#{position}" for position, name in enumerate(names, 1)}
            whole = [n for n, t in self.types.items() if t is not None and t.kind in "biu"]
            counts = ", ".join(["count(*)", *(f"count({self._cells[name]})" for name in whole)])
            query = f"SELECT {counts} FROM {_FILE}"
            self.count, *filled = database.execute(query, self._parameters).fetchone()
        self._stored = {n: SQL_TYPES[t] for n, t in self.types.items() if t is not None}
        # Only a float has a value for an empty cell.
        self.types |= {name: FLOAT for name, n in zip(whole, filled, strict=True) if n < self.count}

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        cells = ", ".join(f"{self._cells[n]}::{self._stored[n]}" for n in names)
        query = f"SELECT {cells} FROM {_FILE} LIMIT $count OFFSET $first"
        with connected(len(names)) as database:
            for piece in pieces(events, size):
                parameters = {**self._parameters, "count": len(piece), "first": piece.start}
                arrays = database.execute(query, parameters).fetchnumpy().values()
                yield dict(zip(names, arrays, strict=True))


def _top_names(schema: Sequence[tuple[str, int | None]]) -> list[str]:
    """From the file's own schema, since DuckDB renames one of two such columns as m and M."""
    names, nested = [], 0
    for name, children in schema[1:]:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children or 0
    return names


def _type(declared: str) -> np.dtype[Any] | None:
    if declared.endswith("]") or declared.startswith(("STRUCT", "MAP", "UNION")):
        return None
    return FLOAT if declared.startswith("DECIMAL") else NUMBER_TYPES.get(declared, TEXT)
