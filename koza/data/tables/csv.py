"""CSV files, through DuckDB. A column's type comes from all of its cells, never from a sample."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from koza.data.location import Location
from koza.data.tables.base import FLOAT, TEXT, Columns, PlainTypes, Table, pieces, require_distinct
from koza.data.tables.csv_layout import DIALECT, file_parameters, find_layout
from koza.data.tables.csv_text import MAX_LINE_LENGTH, compression, is_tidy, tidy_copy
from koza.data.tables.database import SQL_TYPES, connected, export
from koza.data.tables.database import require_writable as require_writable
from koza.errors import KozaError

_INTEGER = r"\s*[-+]?\d+\s*"
_GROUPED = r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*"  # as 1,234: a decimal comma, or one for thousands
_WITH_COMMA = r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*"
_IS_WORD = "trim({}) NOT IN ('', 'NA')"  # of a cell that is no number
_CENSUS = f"""
    SELECT count(*), count(*) FILTER (is_blank), count(number), count(word),
        count(*) FILTER (lower(word) IN ('true', 'false')), count(whole), min(whole), max(whole)
    FROM (
        SELECT *,
            CASE WHEN number IS NULL AND {_IS_WORD.format("cell")} THEN trim(cell) END AS word,
            CASE WHEN number = trunc(number) AND regexp_full_match(cell, '{_INTEGER}')
                THEN TRY_CAST(cell AS HUGEINT) END AS whole
        FROM (SELECT *, {{number}} AS number FROM {{cells}})
    )
    GROUP BY place ORDER BY place
"""


def read(location: Location) -> Table:
    return _Csv(location)


def read_title(location: Location) -> str | None:
    return None


def write(location: Location, types: PlainTypes, chunks: Iterable[Columns], title: str) -> None:
    """The title is left out, since most readers expect the names in the first line."""
    options = {
        "delimiter": "\t" if location.suffix.lower() == ".tsv" else ",",
        "compression": compression(location.path),
    }
    export(
        location.path, types, chunks, "csv, DELIMITER $delimiter, COMPRESSION $compression", options
    )


class _Census(NamedTuple):
    """How many cells of a column are of each kind."""

    rows: int
    blank_rows: int
    numbers: int
    texts: int
    flags: int  # those of the texts that are true or false
    integers: int
    least: int | None  # of the integers
    greatest: int | None

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.texts:
            return np.dtype(bool) if self.flags == self.texts and not self.numbers else TEXT
        if self.integers == self.numbers and self.least is not None and self.greatest is not None:
            for limits in map(np.iinfo, (np.int64, np.uint64)):
                if limits.min <= self.least and self.greatest <= limits.max:
                    return limits.dtype
        return FLOAT


class _Csv(Table):
    can_seek = False

    def __init__(self, location: Location) -> None:
        self.name, self._path = str(location), location.path.absolute()
        self._is_tidy = is_tidy(location.path)
        with self._tidy() as path, connected() as database:
            self._layout = layout = find_layout(database, path)
        names = [name or f"column{index}" for index, name in enumerate(layout.names)]
        require_distinct(names)
        self._cells = {name: f"c{index}" for index, name in enumerate(names)}
        declared = ", ".join(f"{cell}: 'VARCHAR'" for cell in self._cells.values())
        self._file = (
            f"read_csv($path, {DIALECT}, delim = $separator, skip = $skip, header = true, "
            f"auto_detect = false, hive_partitioning = false, columns = {{{declared}}}, "
            f"allow_quoted_nulls = {len(names) > 1}, "  # a lone "" is how pandas writes NaN
            f"buffer_size = {2 * MAX_LINE_LENGTH}, max_line_size = {MAX_LINE_LENGTH})"
        )
        self._is_blank = f"coalesce({', '.join(self._cells.values())}) IS NULL"
        # One row a cell, since DuckDB is slow to plan a query with several parts for each column.
        self._all_cells = (
            f"(SELECT unnest([{', '.join(self._cells.values())}]) AS cell, "
            f"unnest(range({len(self._cells)})) AS place, {self._is_blank} AS is_blank "
            f"FROM {self._file})"
        )
        self._has_decimal_commas = layout.separator != "," and self._find_decimal_commas()
        self._survey(unnamed={*names} - {*layout.names})

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        # Parsed once into a table, as nothing tells where in the file a later chunk begins.
        values = ", ".join(f"{self._value(name)} AS {self._cells[name]}" for name in names)
        rows = f"SELECT {values} FROM {self._file} WHERE NOT {self._is_blank}"
        with connected(len(self._cells), megabytes=64) as database:  # the table would fill more
            self._execute(database, f"CREATE TABLE events AS {rows}")
            for piece in pieces(events, size):
                query = "FROM events WHERE rowid >= ? AND rowid < ?"
                arrays = database.execute(query, [piece.start, piece.stop]).fetchnumpy().values()
                yield dict(zip(names, arrays, strict=True))

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        if self._stored[name] != TEXT:
            return super().checked_type(name, may_be_text=may_be_text)
        if may_be_text:
            return TEXT
        cell = self._cells[name]
        row, text = self._first(f"{self._number(cell)} IS NULL AND {_IS_WORD.format(cell)}", cell)
        hint = ""
        if len(self._cells) == 1 and len(text.split()) > 1:
            hint = "; cells separated by spaces need commas, semicolons or tabs instead"
        elif sum(map(str.isdigit, text)) > len(text) / 2:
            mark = "comma, as this file has elsewhere," if self._has_decimal_commas else "point"
            hint = (
                f"; write numbers with a decimal {mark} and without thousands separators or units"
            )
        raise KozaError(
            f"column {name!r} holds text, not numbers: row {row} below the header has "
            f"{text[:60]!r}{hint}"
        )

    def _find_decimal_commas(self) -> bool:
        """The one thing about numbers that DuckDB has to be told."""
        [(is_evident,)] = self._rows(
            f"SELECT bool_or(NOT regexp_full_match(cell, '{_GROUPED}')) FROM {self._all_cells} "
            f"WHERE contains(cell, ',') AND regexp_full_match(cell, '{_WITH_COMMA}')"
        )
        # Where nothing shows which it is, such cells stay text, and are refused if they are read.
        return bool(is_evident)

    def _survey(self, unnamed: set[str]) -> None:
        found = self._rows(_CENSUS.format(number=self._number("cell"), cells=self._all_cells))
        n_rows, n_blank = found[0][:2] if found else (0, 0)
        self.count = n_rows - n_blank
        self.types = dict.fromkeys(self._cells, FLOAT)
        self._stored = dict.fromkeys(self._cells, FLOAT)
        for name, census in zip(self._cells, map(_Census._make, found), strict=False):
            self._stored[name] = census.dtype
            if name in unnamed and not census.numbers + census.texts:
                del self.types[name]  # left by a separator at the end of each line
            elif census.dtype == TEXT:
                # A stray word among numbers is a fault to report, not a column to pass over.
                self.types[name] = FLOAT if census.numbers >= census.texts else TEXT
            else:
                has_gaps = census.numbers + census.texts < self.count
                self.types[name] = FLOAT if has_gaps else census.dtype
        # A spreadsheet's empty row and an event of nothing but NaN are written alike.
        # Below the last event it does not matter which: no other event's row depends on it.
        if n_blank and all(dtype == FLOAT for dtype in self.types.values()):
            row, _ = self._first(self._is_blank, "NULL")
            if row <= self.count:
                raise KozaError(
                    f"row {row} below the header has only empty cells; delete it, or write nan "
                    "in its cells if it is an event"
                )

    def _number(self, cell: str) -> str:
        if self._has_decimal_commas:  # a point can then only set off thousands, so it makes text
            cell = f"translate({cell}, ',.', '.,')"
        # DuckDB would read a label such as 500_100 as 500100.
        return f"CASE WHEN NOT contains({cell}, '_') THEN TRY_CAST({cell} AS DOUBLE) END"

    def _value(self, name: str) -> str:
        cell, dtype = self._cells[name], self._stored[name]
        if dtype == FLOAT:
            return self._number(cell)
        return f"TRY_CAST(trim({cell}) AS {SQL_TYPES[dtype]})"

    def _first(self, condition: str, cell: str) -> tuple[int, str]:
        """The number of the first row that meets a condition, and one of its cells."""
        numbered = f"(SELECT *, row_number() OVER () AS number FROM {self._file})"
        return self._rows(f"SELECT number, {cell} FROM {numbered} WHERE {condition} LIMIT 1")[0]

    def _rows(self, query: str) -> list[Any]:
        with connected(len(self._cells)) as database:
            return self._execute(database, query)

    def _execute(self, database: Any, query: str) -> list[Any]:
        layout = {"separator": self._layout.separator, "skip": self._layout.title_lines}
        with self._tidy() as path:
            return database.execute(query, file_parameters(path) | layout).fetchall()

    def _tidy(self) -> AbstractContextManager[Path]:
        return nullcontext(self._path) if self._is_tidy else tidy_copy(self._path)
