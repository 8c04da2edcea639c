"""Read and write Parquet files through Arrow."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from koza.data.location import Location
from koza.data.tables.arrow import arrow_type, as_column, numpy_type, refusing
from koza.data.tables.base import (
    FLOAT,
    TEXT,
    Columns,
    PlainTypes,
    Table,
    regrouped,
    require_distinct,
    write_size,
)
from koza.data.tables.batches import within
from koza.errors import KozaError

# An event is reached from the start of its row group, so a larger group is best read in one go.
SEEKABLE_GROUP = 1 << 21


def read(location: Location) -> Table:
    return _Parquet(location)


def read_title(location: Location) -> str | None:
    with suppress(KozaError), _opened(location.path) as file:
        return (file.metadata.metadata or {}).get(b"koza", b"").decode() or None
    return None


def write(location: Location, types: PlainTypes, chunks: Iterable[Columns], title: str) -> None:
    schema = pa.schema({name: arrow_type(dtype) for name, dtype in types.items()})
    texts = [name for name, dtype in types.items() if dtype == TEXT]
    with (
        location.path.open("wb") as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=texts, store_schema=False) as file,
    ):
        for chunk in regrouped(chunks, write_size(types)):
            file.write_table(pa.table(chunk, schema))
        # Outside Arrow's schema, the title does not pass on to a file made from this one.
        file.add_key_value_metadata({"koza": title.encode(errors="replace")})


def require_writable(location: Location, names: Collection[str]) -> None:
    """Parquet takes any name."""


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with refusing("is no Parquet file, or is damaged or cut short"), path.open("rb") as stream:
        # By default Arrow would load whole row groups, however large.
        yield pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)


class _Parquet(Table):
    def __init__(self, location: Location) -> None:
        self.name, self._path = str(location), location.path.resolve()
        with _opened(self._path) as file:
            require_distinct(file.schema_arrow.names)
            self.types = {field.name: numpy_type(field.type) for field in file.schema_arrow}
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            sizes = [group.num_rows for group in groups]
            for index, leaf in enumerate(file.schema):
                dtype = self.types.get(leaf.path)
                if dtype is not None and dtype.kind in "biu" and _has_nulls(file, groups, index):
                    self.types[leaf.path] = FLOAT  # only a float has a value for an empty cell
        self._starts = [0, *accumulate(sizes)]
        self.count, self.can_seek = sum(sizes), max(sizes, default=0) <= SEEKABLE_GROUP

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        first = bisect_right(self._starts, events.start) - 1
        with _opened(self._path) as file:
            batches = (
                batch
                for group in range(first, file.num_row_groups)
                for batch in file.iter_batches(max(size, 4096), [group], names, use_threads=False)
            )
            wanted = within(batches, events, self._starts[first])
            yield from regrouped(({n: as_column(each[n]) for n in names} for each in wanted), size)


def _has_nulls(file: Any, groups: Sequence[Any], index: int) -> bool:
    leaf = file.schema.column(index)
    statistics = [group.column(index).statistics for group in groups]
    if all(each is not None and each.has_null_count for each in statistics):
        return any(each.null_count for each in statistics)
    return any(batch[leaf.path].null_count for batch in file.iter_batches(columns=[leaf.path]))
