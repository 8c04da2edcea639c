"""A CSV file as text.

DuckDB stops at line ends of mixed kinds and at a line of only spaces, unless it is told to pass
over real faults too. So it is given a tidy copy of such a file, with the same line numbers.
"""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from koza.errors import KozaError

MAX_LINE_LENGTH = 2_000_000  # DuckDB's own

_ONLY_SPACES = re.compile(r"\n +(?=\n|\Z)")


def compression(path: Path) -> str:
    return "gzip" if path.suffix.lower() == ".gz" else "none"


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    opener: Any = gzip.open if compression(path) == "gzip" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise KozaError("is not UTF-8 text; save it with that encoding") from error
    except (OSError, EOFError, zlib.error) as error:
        raise KozaError(f"cannot be read: {error}") from error


def is_tidy(path: Path) -> bool:
    with opened(path) as file:
        has_spaces = any(map(_ONLY_SPACES.search, _blocks(file)))
        return not has_spaces and not isinstance(file.newlines, tuple)


@contextmanager
def tidy_copy(path: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix="koza-") as folder:
        copy = Path(folder, "events.csv")
        with opened(path) as file, copy.open("w", encoding="utf-8") as tidy:
            tidy.writelines(_ONLY_SPACES.sub("\n", block)[1:] for block in _blocks(file))
        yield copy


def _blocks(file: TextIO) -> Iterator[str]:
    """Whole lines, after a line end that stands for the one before them."""
    while block := file.read(1 << 16):
        yield f"\n{block}{file.readline(MAX_LINE_LENGTH)}"
