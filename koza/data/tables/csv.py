"""Read CSV files in one pass. A column's type comes from all of its cells, never from a sample."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from koza.data.location import Location, Stamp
from koza.data.tables.arrow import arrow_type, as_column
from koza.data.tables.base import FLOAT, TEXT, Columns, Table, regrouped, require_distinct
from koza.data.tables.batches import StoredBatches, in_threads, within
from koza.data.tables.csv_text import NUMBER, Layout, opened
from koza.data.tables.csv_writing import read_title as read_title
from koza.data.tables.csv_writing import require_writable as require_writable
from koza.data.tables.csv_writing import write as write
from koza.errors import KozaError


def read(location: Location) -> Table:
    return _Csv(location)


class _Csv(Table):
    can_seek = False

    def __init__(self, location: Location) -> None:
        self.name, self.stamp = str(location), Stamp.of(location.path)
        self._source = self.stamp, location.suffix
        parsed = self._parsed()
        names = [name or f"column{index}" for index, name in enumerate(parsed.layout.names)]
        require_distinct(names)
        self.count, self._places = parsed.counts[0]["events"], {n: i for i, n in enumerate(names)}
        self.types, self._stored = {}, {}
        for name, given, counts in zip(names, parsed.layout.names, parsed.counts, strict=True):
            self._stored[name] = dtype = _narrowest_type(counts)
            numbers, words = counts["numbers"], counts["words"]
            # A stray word among numbers is a fault to report, not a column to pass over.
            is_float = numbers >= words if dtype == TEXT else numbers + words < self.count
            if given or numbers + words:  # else left by a separator at the end of each line
                self.types[name] = FLOAT if is_float else dtype
        # A spreadsheet's empty row and an event of nothing but NaN are written alike.
        # Below the last event it does not matter which: no other event's row depends on it.
        if parsed.counts[0]["empty rows"] and all(each == FLOAT for each in self.types.values()):
            row, _ = self._first(-1, pc.invert)
            if row <= self.count:
                raise KozaError(
                    f"row {row} below the header has only empty cells; delete it, or write nan "
                    "in its cells if it is an event"
                )

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return regrouped(self._read({name: self._stored[name] for name in names}, events), size)

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return regrouped(self._read(dict.fromkeys(names, TEXT), events), size)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        place = self._places[name]
        if self._stored[name] != TEXT:
            # No number gives back a plus sign, a leading zero, or more digits than it holds.
            code = r"^(\+|-?0\d)" + (r"|^-?\d{16,}$" if self.types[name] == FLOAT else "")
            if not (may_be_text and self._first(place, lambda cells: _matches(cells, code))[0]):
                return super().checked_type(name, may_be_text=may_be_text)
        if may_be_text:
            return TEXT
        parsed, hint = self._parsed(), ""
        row, text = self._first(place, lambda cells: _is_word(parsed.with_points(cells)))
        if len(self._places) == 1 and len(text.split()) > 1:
            hint = "; cells separated by spaces need commas, semicolons or tabs instead"
        elif sum(map(str.isdigit, text)) > len(text) / 2:
            mark = "comma, as this file has elsewhere," if parsed.has_commas else "point,"
            hint = f"; write numbers with a decimal {mark} without thousands separators or units"
        cell = f"row {row} below the header has {text[:60]!r}"
        raise KozaError(f"column {name!r} holds text, not numbers: {cell}{hint}")

    def _read(self, types: dict[str, Any], events: range) -> Iterator[Columns]:
        places = [self._places[n] + len(self._places) * (t != TEXT) for n, t in types.items()]
        batches = self._parsed().batches.select([*places, -1])
        for batch in within((b.filter(b[-1]) if b[-1].false_count else b for b in batches), events):
            arrays = zip(types.items(), batch.columns, strict=False)
            yield {n: as_column(a.cast(arrow_type(t), safe=False)).copy() for (n, t), a in arrays}

    def _first(self, place: int, test: Callable[[Any], Any]) -> tuple[int, str]:
        """Return the first row whose cell meets a test, or else 0, and that cell."""
        start = 1
        for cells in (batch[0] for batch in self._parsed().batches.select([place])):
            for row in pc.indices_nonzero(test(cells))[:1].to_pylist():
                return start + row, cells[row].as_py()
            start += len(cells)
        return 0, ""

    def _parsed(self) -> "_Parsed":
        self.require_unchanged()
        return _Parsed(*self._source)


@lru_cache(maxsize=4)  # bounds the room in TMPDIR; a table parses again if it must, as on a worker
class _Parsed:
    """A batch holds each column as text, then each as values, then which rows are events."""

    def __init__(self, stamp: Stamp, suffix: str) -> None:
        for self.has_commas in (False, True):  # the first decimal comma restarts the pass
            with opened(stamp.path, suffix) as file:
                if self._parse(file):
                    break

    def with_points(self, cells: Any) -> Any:
        if self.has_commas:  # a point can then only set off thousands, so it makes text
            return pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
        return cells

    def _parse(self, file: TextIO) -> bool:
        self.layout, self.batches = Layout(file), StoredBatches()
        self.counts = [Counter[str]() for _ in self.layout.names]
        for arrays, counts in in_threads(self._batch, self.layout.blocks(file)):
            self.batches.append(arrays)
            for total, more in zip(self.counts, counts, strict=True):
                total.update(more)
                if more["decimal commas"] and self.layout.separator != ",":
                    return False
        return True

    def _batch(self, text: str, line: int) -> tuple[list[Any], Sequence[Counter[str]]]:
        cells = self.layout.cells(text, line)
        values, counts = zip(*(_values(self.with_points(each)) for each in cells), strict=True)
        is_event = np.ones(len(cells[0]), bool)  # a lone "" is how pandas writes NaN
        if len(cells) > 1 and all(column.null_count for column in cells):
            is_event = np.any([column.is_valid() for column in cells], axis=0)
        counts[0].update({"events": int(is_event.sum()), "empty rows": not is_event.all()})
        return [*cells, *values, pa.array(is_event)], counts


def _values(cells: Any) -> tuple[Any, Counter[str]]:
    """Read cells as integers, doubles or flags, with null for any others, and count each kind."""
    counts = Counter[str]()
    if (values := _cast(cells, "double")) is None:
        words = cells.filter(is_word := _is_word(cells))
        if _matches(words, "(?i)^(true|false)$").true_count == len(words) > 0:
            counts["flags"], flags = len(words), pc.if_else(is_word, cells, None).cast("bool")
        commas = words.filter(_matches(words, r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"))
        counts["decimal commas"] = _matches(commas, r"^[-+]?[1-9]\d{0,2},\d{3}$").false_count
        counts["words"], cells = len(words), pc.if_else(_matches(cells, NUMBER), cells, None)
        values = cells.cast("double")
    counts["numbers"] = len(values) - values.null_count
    if counts["flags"]:
        return flags, counts
    if _cast(pc.ascii_ltrim(cells[:8], "+-"), "uint64"):
        digits = _cast(cells, "int64") or pc.ascii_ltrim(cells, "+")
        values = _cast(digits, "int64") or _cast(digits, "uint64") or values
        counts["negative"] = (pc.min(values).as_py() or 0) < 0
    counts[str(values.type)] = counts["numbers"]
    return values, counts


def _narrowest_type(counts: Counter[str]) -> np.dtype[Any]:
    if counts["words"]:
        return np.dtype(bool) if counts["flags"] == counts["words"] + counts["numbers"] else TEXT
    if counts["double"] or not counts["numbers"] or (counts["uint64"] and counts["negative"]):
        return FLOAT
    return np.dtype("uint64" if counts["uint64"] else "int64")


def _cast(cells: Any, kind: str) -> Any:
    with suppress(pa.ArrowInvalid):
        cells[:8].cast(kind)  # a cast is slow to fail on many cells
        return cells.cast(kind)
    return None


def _is_word(cells: Any) -> Any:
    return pc.invert(_matches(cells, f"^(NA)?$|{NUMBER}"))


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern)
