"""Find a CSV file's header and separator, and split the rows below into cells with Arrow."""

import csv
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from statistics import mode
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from koza.data.tables.arrow import refusing
from koza.errors import KozaError

MAX_LINE_LENGTH = 2_000_000
MAX_TITLE_LINES = 1000
NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan(\(\w*\))?|inf(inity)?)$"


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    surplus: int  # some programs end each row with a separator, but not the header
    rating: tuple[int, ...]


def split(file: TextIO, floats: Container[int]) -> tuple[Header, Iterator[list[Any]]]:
    """Return the header, and blocks of rows as columns of text or null.

    A column that is in `floats` by then comes as doubles, or else Arrow raises its error.
    """
    text = _topped_up("", file)
    lines = text.split("\n")[: MAX_TITLE_LINES + 50]
    event = next((index for index, line in enumerate(lines) if _is_event(line)), len(lines))
    if not (headers := [h for mark in "\t;,|" if (h := _header(lines[: event + 50], event, mark))]):
        numbers = f"line {event + 1} holds numbers, but no line above"
        raise KozaError(f"{numbers if lines[event:] else 'no line'} names the columns")
    header = max(headers, key=lambda each: each.rating)
    return header, _blocks(file, text.split("\n", header.line)[-1], header, floats)


def _topped_up(text: str, file: TextIO) -> str:
    with refusing("is not UTF-8 text, or is damaged; save it again as UTF-8"):
        text += file.read(MAX_LINE_LENGTH - len(text))
    return f"{text}\n" if 0 < len(text) < MAX_LINE_LENGTH else text  # the last line may lack it


def _is_event(line: str) -> bool:
    words = [word for cell in re.split(r"[\t;,|]", line) if (word := cell.strip(' "'))]
    return 2 * sum(bool(re.match(NUMBER, word)) for word in words) >= max(len(words), 1)


def _header(lines: list[str], event: int, separator: str) -> Header | None:
    """Take the first row that is as wide as the events, and rate how the rows below fit it."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows: dict[int, list[str]] = {}  # by the number of their last line
    with suppress(csv.Error):  # at a very long cell; the rows above it will do
        rows.update((reader.line_num, row) for row in reader if "".join(row).strip())
    if not (above := [line for line in rows if line <= event]):
        return None
    widths = [*map(len, rows.values())]
    width = mode(widths[len(above) :] or widths[len(rows) // 2 :][::-1])
    fitting = [line for line in rows if len(rows[line]) == width]
    # A spreadsheet pads a title with empty cells, and no title stands above an event.
    half = max(sum(map(bool, rows[line])) for line in fitting) // 2
    top = next(line for line in fitting if any(rows[line][half:]))
    top = above[0] if top > event or any(map(_is_event, rows[top])) else top
    rating = [sum(line >= start and width > 1 for line in fitting) for start in (above[-1], top)]
    names = [name.strip() for name in rows[top]]
    return Header(names, separator, top, max(width - len(names), 0), (*rating, separator == ","))


def _blocks(file: TextIO, text: str, header: Header, floats: Container[int]) -> Iterator[list[Any]]:
    separator, line = header.separator, header.line + 1
    # Arrow would not notice a quote that is left open, and take the rows below for one cell.
    inner = f"[^{separator}\n]"
    quoted = f'(?<!{inner}) *+"(?:[^"]++|"")*+" *+(?!{inner})'
    cell = f'(?:{quoted}|(?! *"){inner}*+)'
    rows = f'(?:(?:[^"\n]*[{separator}]|{cell}[{separator}])*+{cell}\n)*+'
    untidy = f"(?m){quoted}|^ +$|[{separator}]{{{header.surplus}}}$"
    while text := _topped_up(text, file):
        end = next(re.finditer(rows, text)).end() if '"' in text else text.rfind("\n") + 1
        if not end:
            cause = f"an open quote, text after a quote, or over {MAX_LINE_LENGTH:,} characters"
            raise KozaError(f"line {line} has {cause}")
        block, text = text[:end], text[end:]
        if header.surplus or (" " in block and re.search(' ["\n]|" ', block)):
            block = re.sub(untidy, lambda found: found[0].strip(f" {separator}"), block)
        types = {str(i): "double" if i in floats else "string" for i in range(len(header.names))}
        cells, n_lines = _cells(block, separator, types, line)
        yield cells
        line += n_lines


def _cells(text: str, separator: str, types: dict[str, str], line: int) -> tuple[list[Any], int]:
    """Return the columns, and the number of lines."""
    data, width, ragged = text.encode(), len(types), list[Any]()
    reading = ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(types))
    parsing = ParseOptions(delimiter=separator)
    parsing.invalid_row_handler = lambda row: ragged.append(row) or "skip"  # type: ignore
    converting = ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    converting.check_utf8 = False  # Python has decoded it
    table = read_csv(pa.py_buffer(data), reading, parsing, converting)
    for row in ragged:
        line += f"\n{text}".partition(f"\n{row.text}\n")[0].count("\n")
        excess = "more" if row.actual_columns > width else "fewer"
        shown = row.text.strip()[:100]
        raise KozaError(f"line {line} has {excess} cells than the header's {width}: {shown!r}")
    spaces = "".join(each for each in " \t\xa0" if each != separator and each in text)
    columns = [each.chunk(0) if each else pa.nulls(0, each.type) for each in table.columns]
    if spaces:
        columns = [pc.utf8_trim(c, spaces) if c.type == pa.string() else c for c in columns]
    return columns, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
