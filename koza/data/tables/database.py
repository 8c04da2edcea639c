"""What CSV and Parquet share: a private DuckDB, in which columns go by c0, c1, and so on.

Paths and values reach it as parameters and names through its API, so none of them becomes SQL.
"""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np

from koza.data.location import Location
from koza.data.tables.base import TEXT, Columns, PlainTypes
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

IRREGULAR_CSV = "is no regular CSV file; look for a quote that is not closed, or text after one"
_RAGGED = re.compile(
    r"CSV Error on Line: (\d+)\nOriginal Line:(.*?)"
    r"Expected Number of Columns: (\d+) Found: (\d+)",
    re.DOTALL,
)


@contextmanager
def connected(n_columns: int = 0, *, megabytes: int = 192) -> Iterator[Any]:
    """A database in memory, which moves to temporary files what it cannot hold there."""
    with TemporaryDirectory(prefix="koza-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
            "memory_limit": f"{megabytes + 3 * n_columns}MB",
            "threads": 2,
        }
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET enable_progress_bar = false")
                yield database
        except duckdb.Error as error:
            raise KozaError(_cause(error)) from error
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # what DuckDB makes of Ctrl-C
                raise KeyboardInterrupt from None
            raise


def literal_path(path: Path) -> str:
    """DuckDB takes any path that it reads as a pattern."""
    text = str(path.resolve())
    if (pattern := glob.escape(text)) != text and os.sep == "/" and "\\" in text:
        raise KozaError("a path with a backslash cannot also hold *, ? or [; rename the file")
    return pattern


def require_writable(location: Location, names: Collection[str]) -> None:
    folded = {name.lower(): name for name in names}
    for name in sorted({*names} - {*folded.values()}):
        raise KozaError(
            f"{name!r} and {folded[name.lower()]!r} differ only in letter case, which koza can "
            "keep apart in a ROOT file but not in this one"
        )


def export(
    path: Path,
    types: PlainTypes,
    chunks: Iterable[Columns],
    format: str,
    parameters: Mapping[str, str],
) -> None:
    """Write all chunks to one file. `format` is SQL, and may refer to the parameters."""
    cells = {name: f"c{index}" for index, name in enumerate(types)}
    declared = ", ".join(f"{cells[name]} {SQL_TYPES[dtype]}" for name, dtype in types.items())
    # DuckDB takes numpy's NaN for NULL, which would come out as an empty cell.
    values = ", ".join(
        f"coalesce({cells[name]}, 'nan')" if dtype.kind == "f" else cells[name]
        for name, dtype in types.items()
    )
    with connected(len(types)) as database:
        database.execute(f"CREATE TABLE events ({declared})")
        for chunk in chunks:
            database.register("chunk", {cells[n]: np.ascontiguousarray(chunk[n]) for n in types})
            database.execute(f"INSERT INTO events SELECT {values} FROM chunk")
        named = [duckdb.ColumnExpression(cell).alias(name) for name, cell in cells.items()]
        database.table("events").select(*named).create_view("named")
        database.execute(
            f"COPY named TO $path (FORMAT {format})", {"path": str(path.resolve()), **parameters}
        )


def _cause(error: Exception) -> str:
    """DuckDB's message, without its advice on options that koza's users do not have."""
    text = str(error).partition("Error: ")[2] or str(error)
    if ragged := _RAGGED.match(text):
        line, cells, expected, found = ragged.groups()
        excess = "more" if int(found) > int(expected) else "fewer"
        shown = cells.strip()[:100]
        return f"line {line} has {excess} cells than the header's {expected}: {shown!r}"
    if "state machine" in text:
        return IRREGULAR_CSV
    text = re.split("Possible (fixes|Solution)|\nLINE ", text)[0]
    lines = [line.strip()[:200] for line in text.splitlines() if line.strip()]
    # Between the place and the cause there may be any amount of the file's own text.
    return "; ".join(lines[:2] + lines[2:][-1:])
