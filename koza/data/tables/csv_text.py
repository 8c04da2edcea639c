"""Find a CSV file's header and separator, and split the rows below into cells with Arrow."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mode
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from koza.errors import KozaError

MAX_LINE_LENGTH = 2_000_000
MAX_TITLE_LINES = 1000
NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan(\(\w*\))?|inf(inity)?)$"


@contextmanager
def opened(path: Path, suffix: str) -> Iterator[TextIO]:
    opener: Any = gzip.open if suffix.lower() == ".csv.gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise KozaError("is not UTF-8 text; save it with that encoding") from error
    except (OSError, EOFError, zlib.error, pa.ArrowInvalid) as error:
        raise KozaError(f"cannot be read, or parsed into TMPDIR: {error}") from error


class Layout:
    def __init__(self, file: TextIO) -> None:
        """Read down to the end of the header."""
        lines = file.read(MAX_LINE_LENGTH).split("\n")[: MAX_TITLE_LINES + 50]
        event = next((index for index, line in enumerate(lines) if _is_event(line)), len(lines))
        if not (found := [h for mark in "\t;,|" if (h := _header(lines, event, mark))]):
            numbers = f"line {event + 1} holds numbers, but no line above"
            raise KozaError(f"{numbers if lines[event:] else 'no line'} names the columns")
        _, self.separator, self._top, self.names, width = max(found, key=lambda each: each[0])
        # Some programs end each row with a separator, but not the header.
        self._ending = self.separator * (width - len(self.names)) + "\n"
        self._inner = rf"[^{self.separator}\n]"
        self._quoted = rf'("(?:[^"]++|"")*+") *+(?!{self._inner})'
        file.seek(0)
        file.read(sum(len(line) + 1 for line in lines[: self._top]))

    def blocks(self, file: TextIO) -> Iterator[tuple[str, int]]:
        """Yield whole rows, with the number of their first line."""
        # Arrow would not notice a quote that is left open, and take the rows below for one cell.
        closed = rf'(?:[^"]++|(?<![^{self.separator}\n ]){self._quoted}|(?<={self._inner})")*+'
        line = self._top + 1
        while text := file.read(MAX_LINE_LENGTH) + file.readline(MAX_LINE_LENGTH):
            if len(text) - text.rfind("\n", 0, -1) > MAX_LINE_LENGTH + 2:
                raise KozaError(f"has a line of over {MAX_LINE_LENGTH:,} characters")
            while '"' in text and (rest := re.sub(closed, "", text, count=1)):
                more = file.read(len(rest)) + file.readline(MAX_LINE_LENGTH)
                if not more or len(rest) > MAX_LINE_LENGTH:
                    line += text.count("\n") - rest.count("\n")
                    raise KozaError(f"line {line} has a quote that is not closed, or text after it")
                text += more
            yield text if text.endswith("\n") else f"{text}\n", line
            line += text.count("\n")

    def cells(self, text: str, line: int) -> list[Any]:
        """Split a block into columns of text, with null for an empty cell."""
        width, ragged = len(self.names), list[Any]()
        spaces = "".join(each for each in " \t\xa0" if each != self.separator and each in text)
        if spaces:  # Arrow takes a line of spaces for a row, and a quote after one for text
            text = re.sub(r"\n +(?=\n)", "\n", f"\n{text}")[1:]
            if ' "' in text or '" ' in text:
                text = re.sub(rf"(?<!{self._inner}) *+{self._quoted}", r"\1", text)
        text = text.replace(self._ending, "\n") if self._ending != "\n" else text
        types = {str(index): pa.string() for index in range(width)}
        parsing = ParseOptions(delimiter=self.separator)
        parsing.invalid_row_handler = lambda row: ragged.append(row) or "skip"  # type: ignore
        table = read_csv(
            pa.py_buffer(text.encode()),
            ReadOptions(use_threads=False, block_size=1 << 28, column_names=list(types)),
            parsing,
            ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
        for row in ragged:
            line += f"\n{text}".partition(f"\n{row.text}\n")[0].count("\n")
            excess = "more" if row.actual_columns > width else "fewer"
            shown = row.text.strip()[:100]
            raise KozaError(f"line {line} has {excess} cells than the header's {width}: {shown!r}")
        columns = [each.chunk(0) if each else pa.nulls(0, "string") for each in table.columns]
        return [pc.utf8_trim(column, spaces) for column in columns] if spaces else columns


def _is_event(line: str) -> bool:
    words = [word for cell in re.split(r"[\t;,|]", line) if (word := cell.strip(' "'))]
    return 2 * sum(bool(re.match(NUMBER, word)) for word in words) >= max(len(words), 1)


def _header(lines: list[str], event: int, mark: str) -> tuple[Any, ...] | None:
    """Take the first row that is as wide as the events and is no title, and rate the choice."""
    sample = (f"{line}\n" for line in lines[: event + 50])
    reader = csv.reader(sample, delimiter=mark, skipinitialspace=True)
    rows: dict[int, list[str]] = {}  # by the number of their last line
    with suppress(csv.Error):  # at a very long cell; the rows above it will do
        rows.update((reader.line_num, row) for row in reader if "".join(row).strip())
    if not (above := [line for line in rows if line <= event]):
        return None
    widths, top = [*map(len, rows.values())], above[0]
    width = mode(widths[len(above) :] or widths[len(rows) // 2 :][::-1])
    for line in above[1:]:
        is_padded = not any(rows[top][width // 2 :])  # as a spreadsheet saves a title
        is_title = is_padded or rows[top][0].startswith("#") or top + 1 < line == event < len(lines)
        has_numbers = len(rows[line]) == width and any(map(_is_event, rows[line]))
        if has_numbers or (len(rows[top]) == width and not is_title):
            break
        top = line
    fitting = [line for line in rows if line >= top and len(rows[line]) == width > 1]
    rating = sum(line >= above[-1] for line in fitting), len(fitting) or (mark == ",") / 2
    return rating, mark, top, [name.strip() for name in rows[top]], width
