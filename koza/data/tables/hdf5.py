"""Read HDF5 files: a data set of records, or a group of data sets that have a row an event."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from koza.common.files import reason
from koza.data.location import Location, Stamp
from koza.data.tables.base import (
    TEXT,
    UNREADABLE,
    Columns,
    ColumnType,
    Table,
    fixed_lists,
    pieces,
    require_distinct,
)
from koza.errors import KozaError, listing, suggestion
from koza.model.jagged import Column, Jagged


def read(location: Location, stamp: Stamp) -> Table:
    return _Hdf5(location, stamp)


def read_title(location: Location) -> str | None:
    return None


def require_writable(location: Location, names: Collection[str], jagged: Mapping[str, int]) -> None:
    raise KozaError("koza reads HDF5 files, but does not write them; write ROOT or Parquet")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeError) as error:
        cause = reason(error)[:200]
        raise KozaError(f"is no HDF5 file, or is damaged or cut short ({cause})") from error


class _Member(NamedTuple):
    dataset: str
    fields: tuple[str, ...]  # the names that lead to it within the data set's records
    dtype: np.dtype[Any]  # with the shape of one event


class _Hdf5(Table):
    def __init__(self, location: Location, stamp: Stamp) -> None:
        self.name, self._path = str(location), stamp.path
        found = []
        with _opened(self._path) as file:
            self.tree, datasets = _find_datasets(file, location.tree)
            for key, dataset in datasets.items():
                _require_sources(dataset)
                self.count = len(dataset)
                is_table = len(datasets) == 1 and dataset.dtype.names
                prefix = [] if is_table else [key.rpartition("/")[2]]
                for fields, dtype in _fields(dataset.dtype, dataset.shape[1:]):
                    found.append((".".join([*prefix, *fields]), _Member(key, fields, dtype)))
        require_distinct([name for name, _ in found])
        self._members = dict(found)
        self.declare({name: _kind(member.dtype) for name, member in found})

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        members = {name: self._members[name] for name in names}
        with _opened(self._path) as file:
            readers = {
                key: _reader(file[key], [each for each in members.values() if each.dataset == key])
                for key in {member.dataset for member in members.values()}
            }
            for piece in pieces(events, size):
                rows = {key: reader[piece.start : piece.stop] for key, reader in readers.items()}
                yield {name: _column(rows[each.dataset], each) for name, each in members.items()}

    def mean_length(self, name: str) -> float:
        dtype = self._members[name].dtype
        if h5py.check_vlen_dtype(dtype.base) is None or not self.count:
            return math.prod(dtype.shape)
        [sample] = self.chunks([name], range(min(self.count, 100)), 100)
        column = sample[name]
        assert isinstance(column, Jagged)
        return len(column.values) / len(column)


def _find_datasets(file: Any, name: str | None) -> tuple[str, dict[str, Any]]:
    """Find the named object, or else the only table, and its data sets by their paths."""
    key = (name or "").strip("/")
    if key and key not in file:
        raise KozaError(f"holds no data set or group {key!r}; {suggestion(key, file)}")
    node = file[key or "/"]
    if "pandas_type" in node.attrs or "pandas_type" in node.parent.attrs:
        raise KozaError(
            "is a store of pandas, whose layout only pandas reads; pass pandas.read_hdf(...) as "
            "the events, or save that with to_parquet"
        )
    is_group = isinstance(node, h5py.Group)
    children = {f"{key}/{child}": node[child] for child in node} if is_group else {key: node}
    datasets = {path: each for path, each in children.items() if getattr(each, "shape", None)}
    if not datasets:
        groups = [
            path.lstrip("/") for path, each in children.items() if isinstance(each, h5py.Group)
        ]
        if len(groups) == 1:
            return _find_datasets(file, groups[0])
        remedy = f"; name one of {listing(groups)}, as in .h5:{groups[0]}" if groups else ""
        raise KozaError(f"holds no data set of events in {key or '/'!r}{remedy}")
    if len({len(each) for each in datasets.values()}) > 1:
        lengths = {path.lstrip("/"): len(each) for path, each in datasets.items()}
        raise KozaError(
            f"the data sets differ in their number of rows: {listing(lengths.items())}; name one, "
            f"as in .h5:{max(lengths, key=lengths.__getitem__)}"
        )
    return key, datasets


def _require_sources(dataset: Any) -> None:
    """Refuse a virtual data set that lacks a file, for which HDF5 would make up the values."""
    for source in dataset.virtual_sources() if dataset.is_virtual else ():
        beside = Path(dataset.file.filename).parent / source.file_name
        if not (beside.exists() or beside.with_name(Path(source.file_name).name).exists()):
            raise KozaError(f"{dataset.name} is made from {source.file_name}, which is missing")


def _fields(
    dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Iterator[tuple[tuple[str, ...], np.dtype[Any]]]:
    shape = (*shape, *dtype.shape)
    if dtype.base.names is None:
        yield (), np.dtype((dtype.base, shape))
    for name in dtype.base.names or ():
        yield from (((name, *path), inner) for path, inner in _fields(dtype.base[name], shape))


def _kind(dtype: np.dtype[Any]) -> ColumnType:
    if h5py.check_string_dtype(dtype.base):
        return UNREADABLE if dtype.shape else ColumnType(TEXT)
    if (inner := h5py.check_vlen_dtype(dtype.base)) is not None:
        return UNREADABLE if dtype.shape else _kind(np.dtype(inner)).in_list()
    if dtype.base.kind not in "biuf" or dtype.base.itemsize > 8:
        return UNREADABLE
    plain = np.dtype(f"{dtype.base.kind}{dtype.base.itemsize}")
    return ColumnType(np.dtype(np.float32) if plain == np.float16 else plain, dtype.ndim)


def _reader(dataset: Any, members: Sequence[_Member]) -> Any:
    """Read only the needed fields, and all of them at once, since they are packed together."""
    fields = list(dict.fromkeys(each.fields[0] for each in members if each.fields))
    return dataset.fields(fields) if fields else dataset


def _column(rows: NDArray[Any], member: _Member) -> Column:
    for field in member.fields:
        rows = rows[field]
    if h5py.check_string_dtype(member.dtype):
        return np.array([cell.decode() for cell in rows], TEXT)
    if rows.dtype == TEXT:  # lists of any length
        return Jagged.of_counts(np.array([len(row) for row in rows]), np.concatenate(list(rows)))
    return fixed_lists(rows)
