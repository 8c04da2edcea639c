"""CSV files. DuckDB finds the layout; each column's type comes from all of its cells."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from koza.data.location import Location
from koza.data.tables.base import FLOAT, TEXT, Columns, Table, pieces, require_distinct
from koza.data.tables.database import collect, connected, literal_path


def read(location: Location) -> Table:
    return _Csv(location)


def write(
    location: Location, types: Mapping[str, np.dtype[Any]], chunks: Iterable[Columns], title: str
) -> None:
    with connected() as database:
        collect(database, types, chunks).create_view("named")
        database.execute("COPY named TO ? (FORMAT csv)", [str(location.path.resolve())])


class _Csv(Table):
    can_seek = False

    def __init__(self, location: Location) -> None:
        self.name = str(location)
        self._path = literal_path(location.path)
        self._file = "read_csv(?, sample_size=-1, auto_type_candidates=['BIGINT','DOUBLE'])"
        with connected() as database:
            found = database.execute(f"FROM {self._file} LIMIT 0", [self._path]).description
            kinds = {"BIGINT": np.dtype(np.int64), "DOUBLE": FLOAT}
            self.types = {c[0]: kinds.get(str(c[1]), TEXT) for c in found}
            self.count = database.execute(
                f"SELECT count(*) FROM {self._file}", [self._path]
            ).fetchone()[0]

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        cells = ", ".join(f"#{list(self.types).index(n) + 1}" for n in names)
        with connected() as database:
            database.execute(
                f"CREATE TABLE events AS SELECT {cells} FROM {self._file}", [self._path]
            )
            for piece in pieces(events, size):
                query = "FROM events WHERE rowid >= ? AND rowid < ?"
                arrays = database.execute(query, [piece.start, piece.stop]).fetchnumpy().values()
                yield dict(zip(names, arrays, strict=True))
