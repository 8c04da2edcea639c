"""Read and write Parquet files through Arrow."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from koza.data.location import Location, Stamp
from koza.data.tables.arrow import as_column, refusing, to_arrow, type_members
from koza.data.tables.base import (
    FLOAT,
    TEXT,
    Columns,
    ColumnType,
    PlainTypes,
    Table,
    cast,
    regrouped,
    require_distinct,
    to_write,
)
from koza.data.tables.batches import within
from koza.errors import KozaError
from koza.model.jagged import Column, Jagged

# An event is reached from the start of its row group, so a larger group is best read in one go.
SEEKABLE_GROUP = 1 << 21


def read(location: Location, stamp: Stamp) -> Table:
    return _Parquet(location, stamp)


def read_title(location: Location) -> str | None:
    with suppress(KozaError), _opened(location.path) as file:
        return (file.metadata.metadata or {}).get(b"koza", b"").decode() or None
    return None


def write(
    location: Location,
    types: PlainTypes,
    chunks: Iterable[Columns],
    title: str,
    jagged: Mapping[str, int] = {},
    taken: Collection[str] = (),
) -> None:
    empty = {name: ColumnType(types[name], jagged.get(name, 0)).empty() for name in types}
    schema = pa.schema({name: to_arrow(column).type for name, column in empty.items()})
    texts = [name for name, dtype in types.items() if dtype == TEXT]
    with (
        location.path.open("wb") as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=texts, store_schema=False) as file,
    ):
        written = to_write(chunks)
        for chunk in chain([next(written, empty)], written):  # Awkward needs one row group
            arrays = [to_arrow(cast(name, chunk[name], dtype)) for name, dtype in types.items()]
            file.write_table(pa.Table.from_arrays(arrays, schema=schema))
        # Outside Arrow's schema, the title does not pass on to a file made from this one.
        file.add_key_value_metadata({"koza": title.encode(errors="replace")})


def require_writable(location: Location, names: Collection[str], jagged: Mapping[str, int]) -> None:
    """Parquet takes any column."""


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with refusing("is no Parquet file, or is damaged or cut short"), path.open("rb") as stream:
        # By default Arrow would load whole row groups, however large.
        yield pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)


class _Leaf(NamedTuple):
    """Parquet stores each member of a record on its own, as a leaf."""

    members: tuple[str, ...]  # from the name of the outermost column inwards
    path: str  # as Parquet spells it
    n_values: int
    has_nulls: bool | None  # None if only reading can tell


class _Parquet(Table):
    def __init__(self, location: Location, stamp: Stamp) -> None:
        self.name, self._path = str(location), stamp.path
        with _opened(self._path) as file:
            found = [
                ((field.name, *path), kind)
                for field in file.schema_arrow
                for path, kind in type_members(field.type)
            ]
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            sizes = [group.num_rows for group in groups]
            self._leaves = {
                ".".join(members): _leaf(members, kind, leaf.path, [g.column(i) for g in groups])
                for i, ((members, kind), leaf) in enumerate(zip(found, file.schema, strict=True))
            }
        require_distinct([".".join(members) for members, _ in found])
        self.declare({".".join(members): kind for members, kind in found})
        self._starts = [0, *accumulate(sizes)]
        self.count, self.can_seek = sum(sizes), max(sizes, default=0) <= SEEKABLE_GROUP
        for name, dtype in self.types.items():
            if dtype is not None:
                self.types[name] = self.checked_type(name, may_be_text=True)

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        first = bisect_right(self._starts, events.start) - 1
        leaves = {name: self._leaves[name] for name in names}
        paths = [leaf.path for leaf in leaves.values()]
        with _opened(self._path) as file:
            batches = (
                batch
                for group in range(first, file.num_row_groups)
                for batch in file.iter_batches(max(size, 4096), [group], paths, use_threads=False)
            )
            wanted = within(batches, events, self._starts[first])
            yield from regrouped((_columns(batch, leaves) for batch in wanted), size)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        dtype = super().checked_type(name, may_be_text=may_be_text)
        # Only a float has a value for an empty cell.
        return FLOAT if dtype.kind in "biu" and self._has_nulls(name) else dtype

    def mean_length(self, name: str) -> float:
        return self._leaves[name].n_values / max(self.count, 1)

    def _has_nulls(self, name: str) -> bool:
        if self._leaves[name].has_nulls is None:
            chunks = self.chunks([name], range(self.count), 1 << 14) if self.count else ()
            has_nulls = any(_is_masked(chunk[name]) for chunk in chunks)
            self._leaves[name] = self._leaves[name]._replace(has_nulls=has_nulls)
        return bool(self._leaves[name].has_nulls)


def _leaf(members: tuple[str, ...], kind: ColumnType, path: str, parts: list[Any]) -> _Leaf:
    statistics = [part.statistics for part in parts]
    has_nulls = None
    if all(each is not None and each.has_null_count for each in statistics):
        has_nulls = any(each.null_count for each in statistics)
    if has_nulls and kind.depth:  # the statistics count an empty list as a null
        has_nulls = None
    return _Leaf(members, path, sum(part.num_values for part in parts), has_nulls)


def _columns(batch: Any, leaves: dict[str, _Leaf]) -> Columns:
    return {n: as_column(batch[leaf.members[0]], leaf.members[1:]) for n, leaf in leaves.items()}


def _is_masked(column: Column) -> bool:
    return _is_masked(column.values) if isinstance(column, Jagged) else np.ma.is_masked(column)
