"""A part's file holds finished columns, chunk after chunk, until the output can be written.

Its arrays are in numpy's format, without pickles. It starts with its own size, since a machine
that crashes may leave a file short or empty.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from koza.common.files import staged
from koza.data.tables.base import TEXT
from koza.model.jagged import Column, Jagged

_SIZE_BYTES = 8
_NUMBERS, _TEXTS, _LISTS = b"n", b"t", b"l"


def write_part(path: Path, chunks: Iterable[Iterable[Column]]) -> None:
    with staged(path) as scratch, scratch.open("wb") as file:
        file.seek(_SIZE_BYTES)
        for chunk in chunks:
            for column in chunk:
                _save(file, column)
        size = file.tell()
        file.seek(0)
        file.write(size.to_bytes(_SIZE_BYTES))


def read_part(path: Path, names: Sequence[str]) -> Iterator[dict[str, Column]]:
    with path.open("rb") as file:
        size = int.from_bytes(file.read(_SIZE_BYTES))
        while file.tell() < size:
            yield {name: _load(file) for name in names}


def is_complete(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_SIZE_BYTES) == path.stat().st_size.to_bytes(_SIZE_BYTES)


def _save(file: BinaryIO, column: Column) -> None:
    if isinstance(column, Jagged):
        file.write(_LISTS)
        np.save(file, column.offsets)
        _save(file, column.values)
    elif column.dtype == TEXT:
        file.write(_TEXTS)
        np.save(file, np.frombuffer(json.dumps(column.tolist()).encode(), np.uint8))
    else:
        file.write(_NUMBERS)
        np.save(file, np.ascontiguousarray(column))


def _load(file: BinaryIO) -> Column:
    kind, array = file.read(1), np.lib.format.read_array(file)
    if kind == _LISTS:
        return Jagged(array, _load(file))
    return np.array(json.loads(array.tobytes()), TEXT) if kind == _TEXTS else array
