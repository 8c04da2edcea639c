"""What CSV and Parquet share: a private DuckDB, in which columns go by c0, c1, and so on.

Paths and values reach it as parameters and names through its API, so none of them becomes SQL.
"""

import glob
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np

from koza.data.tables.base import TEXT, Columns
from koza.errors import KozaError

NUMBER_TYPES: dict[str, np.dtype[Any]] = {
    "BOOLEAN": np.dtype(np.bool_),
    "TINYINT": np.dtype(np.int8),
    "SMALLINT": np.dtype(np.int16),
    "INTEGER": np.dtype(np.int32),
    "BIGINT": np.dtype(np.int64),
    "UTINYINT": np.dtype(np.uint8),
    "USMALLINT": np.dtype(np.uint16),
    "UINTEGER": np.dtype(np.uint32),
    "UBIGINT": np.dtype(np.uint64),
    "FLOAT": np.dtype(np.float32),
    "DOUBLE": np.dtype(np.float64),
}
SQL_TYPES = {dtype: name for name, dtype in NUMBER_TYPES.items()} | {TEXT: "VARCHAR"}


@contextmanager
def connected() -> Iterator[Any]:
    """A database in memory, which moves to temporary files what it cannot hold there."""
    with TemporaryDirectory(prefix="koza-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
            "memory_limit": "512MB",
            "threads": 2,
        }
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET enable_progress_bar = false")
                yield database
        except duckdb.Error as error:
            raise KozaError(_cause(error)) from error


def literal_path(path: Path) -> str:
    """DuckDB takes any path that it reads as a pattern."""
    return glob.escape(str(path.resolve()))


def collect(database: Any, types: Mapping[str, np.dtype[Any]], chunks: Iterable[Columns]) -> Any:
    """A relation of all chunks, under their own names."""
    declared = [SQL_TYPES[dtype] for dtype in types.values()]
    database.execute(
        f"CREATE TABLE events ({', '.join(f'c{i} {kind}' for i, kind in enumerate(declared))})"
    )
    # DuckDB takes numpy's NaN for NULL, which ROOT would not read back.
    cells = ", ".join(
        f"coalesce(c{i}, 'nan')" if dtype.kind == "f" else f"c{i}"
        for i, dtype in enumerate(types.values())
    )
    for chunk in chunks:
        database.register(
            "chunk", {f"c{i}": np.ascontiguousarray(chunk[name]) for i, name in enumerate(types)}
        )
        database.execute(f"INSERT INTO events SELECT {cells} FROM chunk")
    named = [duckdb.ColumnExpression(f"c{i}").alias(name) for i, name in enumerate(types)]
    return database.table("events").select(*named)


def _cause(error: Exception) -> str:
    """DuckDB's message, without its advice on options that koza's users do not have."""
    text = str(error).partition("Error: ")[2] or str(error)
    for advice in ("Possible fixes", "Possible Solution", "\nLINE ", "The search space"):
        text = text.partition(advice)[0]
    return "; ".join(line.strip()[:200] for line in text.splitlines()[:4] if line.strip())
