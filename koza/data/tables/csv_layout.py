"""Where a CSV file's header is and what separates its cells.

DuckDB finds both. Left alone it also takes events for a title, `#N/A` for a comment and an
apostrophe for a quote, so its choices are narrowed and its answer is checked.
"""

import csv
import re
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from koza.data.tables.csv_text import MAX_LINE_LENGTH, compression, opened
from koza.data.tables.database import IRREGULAR_CSV, literal_path
from koza.errors import KozaError

MAX_TITLE_LINES = 1000

DIALECT = """quote = '"', escape = '"', comment = '', compression = $compression"""
_SNIFF = (
    f"SELECT Delimiter, SkipRows, HasHeader FROM sniff_csv($path, {DIALECT}, sample_size = 2000"
)
_SEPARATOR = re.compile(r"[\t,;|]")
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    title_lines: int
    names: list[str]


def file_parameters(path: Path) -> dict[str, str]:
    return {"path": literal_path(path), "compression": compression(path)}


def find_layout(database: Any, path: Path) -> Layout:
    with opened(path) as text:
        lines = text.read(MAX_LINE_LENGTH).split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    file = file_parameters(path)
    start = _title_lines(database, file, lines)
    filled = (number for number in range(start, len(lines)) if _words(lines[number]))
    for number, below in pairwise(chain(filled, [-1])):
        if _is_event(lines[number]):
            raise KozaError(f"line {number + 1} holds numbers, but no line above names the columns")
        separator = _separator(database, file, number)
        rest = (line + "\n" for line in lines[number:])
        try:
            names = [name.strip() for name in next(csv.reader(rest, delimiter=separator))]
        except csv.Error as error:
            raise KozaError(f"line {number + 1} is no header: {error}") from error
        is_padded = not any(names[len(names) // 2 :])  # as a spreadsheet saves a title
        if not is_padded or below < 0 or _is_event(lines[below]):
            return Layout(separator, number, names)
    raise KozaError(f"none of its first {MAX_TITLE_LINES:,} lines names the columns")


def _title_lines(database: Any, file: dict[str, str], lines: list[str]) -> int:
    try:
        _, skipped, has_header = database.execute(f"{_SNIFF})", file).fetchone()
    except duckdb.InvalidInputException:  # ragged rows, which reading will name
        return 0
    if not has_header:  # decimal commas, taken for separators, make the header seem too short
        skipped = max(skipped - 1, 0)
    return 0 if any(map(_is_event, lines[: skipped + 1])) else skipped


def _separator(database: Any, file: dict[str, str], header: int) -> str:
    # Told to pass over bad rows, DuckDB takes the separator that fits the header.
    query = f"{_SNIFF}, skip = $skip, ignore_errors = true)"
    try:
        return database.execute(query, {**file, "skip": header}).fetchone()[0]
    except duckdb.InvalidInputException as error:
        raise KozaError(IRREGULAR_CSV) from error


def _words(line: str) -> list[str]:
    return [word for cell in _SEPARATOR.split(line) if (word := cell.strip(' "'))]


def _is_event(line: str) -> bool:
    words = _words(line)
    return 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) >= max(len(words), 1)
