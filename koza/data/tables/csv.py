"""Read CSV files. A column's type comes from all of its cells, never from a sample.

A column that starts with floats is parsed straight to doubles, in half the time. If a later cell is
no number, or the spelling of its cells is needed, the file is parsed again with all of its text.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from io import TextIOWrapper
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from koza.data.location import Location, Stamp
from koza.data.tables.arrow import arrow_type, flat_column, refusing, texts, to_arrow
from koza.data.tables.base import FLOAT, TEXT, Columns, Table, regrouped, require_distinct
from koza.data.tables.batches import within
from koza.data.tables.csv_text import NUMBER, split
from koza.data.tables.csv_writing import read_title as read_title
from koza.data.tables.csv_writing import require_writable as require_writable
from koza.data.tables.csv_writing import write as write
from koza.errors import KozaError

# 1,234 does not match, since its comma may set off thousands.
_DECIMAL_COMMA = r"(?i)^[-+]?((0\d*|\d{4,})?,\d+|\d*,(\d\d?|\d{4,}|\d+e[-+]?\d+))$"
_EMPTY_CELLS = texts("", "NA")
[_NULL] = pa.nulls(1, "string")


def read(location: Location, stamp: Stamp) -> Table:
    return _Csv(location, stamp)


class _Csv(Table):
    can_seek = False

    def __init__(self, location: Location, stamp: Stamp) -> None:
        self.name, self._source = str(location), (stamp, location.suffix)
        self._columns, self.count, empty_row, _ = _parse(*self._source, False)
        self._without_text = {c.place for c in self._columns.values() if not c.keeps_text}
        self.types = {n: column.table_type(self.count) for n, column in self._columns.items()}
        # A spreadsheet's empty row and an event of nothing but NaN are written alike.
        if 0 < empty_row <= self.count and all(each == FLOAT for each in self.types.values()):
            remedy = "delete it, or write nan in its cells if it is an event"
            raise KozaError(f"row {empty_row} below the header has only empty cells; {remedy}")

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return regrouped(self._read({n: self._columns[n].dtype for n in names}, events), size)

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return regrouped(self._read(dict.fromkeys(names, TEXT), events), size)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        column, dtype = self._columns[name], np.dtype(self.types[name])
        if column.dtype == TEXT and not may_be_text:
            rule = "numbers have no units or thousands separators, and one decimal mark a file"
            raise KozaError(f"column {name!r} holds text, not numbers: {column.first_word}; {rule}")
        # No number gives back a plus sign, a leading zero, or more digits than it holds.
        code = r"^(\+|-?0\d)" + (r"|^-?\d{16,}$" if dtype == FLOAT else "")
        codes = (_matches(batch[0], code).true_count for batch in self._batches([column.place]))
        return TEXT if may_be_text and (column.dtype == TEXT or any(codes)) else dtype

    def _read(self, types: dict[str, Any], events: range) -> Iterator[Columns]:
        places = {name: self._columns[name].place + (types[name] == FLOAT) for name in types}
        for batch in within(self._batches([*places.values()]), events):
            yield {n: flat_column(_cast(batch[str(places[n])], t)) for n, t in types.items()}

    def _batches(self, places: list[int]) -> Iterator[Any]:
        self.require_unchanged()
        options = pa.ipc.IpcReadOptions(included_fields=places, use_threads=False)
        parsed = _parse(*self._source, not self._without_text.isdisjoint(places))
        stored = pa.ipc.open_file(parsed.stored, options=options)
        yield from map(stored.get_batch, range(stored.num_record_batches))


class _Column:
    """A column is stored as text at its place, and as doubles at the next."""

    def __init__(self, place: int, keeps_text: bool) -> None:
        self.place, self.keeps_text, self.numbers, self.words = place, keeps_text, 0, 0
        self.first_word, self.has_commas = "", False
        self._exact_types = [*map(np.dtype, ("int64", "uint64", "bool"))] if keeps_text else []

    def add(self, cells: Any, first_row: int, has_commas: bool) -> Any:
        """Take note of more cells, and return them as doubles, with null for any others."""
        self._exact_types = [each for each in self._exact_types if _cast(cells, each) is not None]
        plain = cells
        if has_commas:  # a point can then only set off thousands, so it makes text
            plain = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
        if (doubles := _cast(plain, FLOAT)) is None:
            doubles = pc.if_else(_matches(plain, NUMBER), plain, _NULL).cast(pa.float64())
            words = pc.indices_nonzero(pc.and_not(doubles.is_null(), _matches(cells, "^(NA)?$")))
            if len(words) and not self.words:
                row, word = first_row + words[0].as_py(), cells[words[0]].as_py()
                self.first_word = f"row {row} below the header has {word[:60]!r}"
            self.words += len(words)
            self.has_commas |= _matches(plain, _DECIMAL_COMMA).true_count > 0
        self.numbers += len(doubles) - doubles.null_count
        return doubles

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.words:
            return np.dtype(bool) if bool in self._exact_types and not self.numbers else TEXT
        return self._exact_types[0] if self._exact_types and self.numbers else FLOAT

    def table_type(self, count: int) -> np.dtype[Any]:
        if self.dtype == TEXT:  # a stray word is a fault to report, not a column to pass over
            return FLOAT if self.numbers >= self.words else TEXT
        return FLOAT if self.numbers + self.words < count else self.dtype


class _Parsed(NamedTuple):
    columns: dict[str, _Column]
    n_events: int
    empty_row: int  # the first row of only empty cells, or 0
    stored: Any  # an Arrow file


@lru_cache(maxsize=4)  # bounds the room in TMPDIR; a table parses again if it must, as on a worker
def _parse(stamp: Stamp, suffix: str, keeps_text: bool) -> _Parsed:
    with refusing("cannot be read, or parsed into TMPDIR"):
        if not keeps_text:
            with suppress(pa.ArrowInvalid):
                return _parse_as(stamp, suffix, keeps_text=False, has_commas=False)
        return _parse_as(stamp, suffix, keeps_text=True, has_commas=False)


def _parse_as(stamp: Stamp, suffix: str, keeps_text: bool, has_commas: bool) -> _Parsed:
    is_packed = suffix.lower() == ".csv.gz"
    with (
        stamp.path.open("rb") as stream,
        TextIOWrapper(
            pa.input_stream(stream, "gzip") if is_packed else stream, "utf-8-sig"
        ) as file,
        TemporaryFile() as stored,
    ):
        floats: set[int] = set()
        header, blocks = split(file, floats)
        require_distinct(names := [name or f"column{i}" for i, name in enumerate(header.names)])
        first = next(blocks, [])
        floats.update(i for i, cells in enumerate(first) if not keeps_text and _are_floats(cells))
        columns = {name: _Column(2 * i, i not in floats) for i, name in enumerate(names)}
        kinds = [k for c in columns.values() for k in ("string" if c.keeps_text else "null", "f8")]
        schema = pa.schema((str(place), kind) for place, kind in enumerate(kinds))
        row, count, empty_row = 1, 0, 0
        with pa.ipc.new_file(stored, schema) as writer:
            for block in filter(None, chain([first], blocks)):
                arrays = []
                for column, cells in zip(columns.values(), block, strict=True):
                    spelled = cells if column.keeps_text else pa.nulls(len(cells))
                    arrays += [spelled, column.add(cells, row, has_commas)]
                if header.separator != "," and any(each.has_commas for each in columns.values()):
                    return _parse_as(stamp, suffix, keeps_text=True, has_commas=True)
                batch = pa.record_batch(arrays, schema)
                # In a file of one column, an empty cell is how pandas writes NaN.
                if len(block) > 1 and all(cells.null_count for cells in block):
                    is_event = np.any([flat_column(cells.is_valid()) for cells in block], axis=0)
                    empty_row = empty_row or int(min(row + np.flatnonzero(~is_event), default=0))
                    batch = batch.filter(to_arrow(is_event))
                writer.write_batch(batch)
                row, count = row + len(block[0]), count + len(batch)
        stored.flush()
        # A separator at the end of each line leaves a column with neither name nor values.
        columns = {n: c for n, c in columns.items() if n in header.names or c.numbers + c.words}
        return _Parsed(columns, count, empty_row, pa.OSFile(f"/dev/fd/{stored.fileno()}"))


def _are_floats(cells: Any) -> bool:
    return _matches(cells[:100], r"\.").true_count > 0 and _cast(cells, FLOAT) is not None


def _cast(cells: Any, dtype: np.dtype[Any]) -> Any:
    """Return None unless all cells are of this type."""
    if cells.type == (wanted := arrow_type(dtype)):
        return cells
    if dtype.kind in "biu":
        digits = cells if dtype.kind == "b" else pc.ascii_ltrim(cells, "+")
        cells = pc.if_else(pc.is_in(cells, _EMPTY_CELLS), _NULL, digits)
    with suppress(pa.ArrowInvalid):
        cells[:8].cast(wanted)  # a cast is slow to fail on many cells
        return cells.cast(wanted)
    return None


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern)
