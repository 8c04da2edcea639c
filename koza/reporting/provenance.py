"""A report records the files that it was made from, so that a reader can find the same ones."""

import hashlib
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from koza.common.files import reading


class RecordedFile(NamedTuple):
    role: str
    path: str
    size: int | None  # in bytes; None for a file on a server
    sha256: str | None


def record_files(role: str, given: Iterable[object]) -> Iterator[RecordedFile]:
    """Record the paths among these, and each file of a folder. Objects in memory have none."""
    for name in dict.fromkeys(str(each) for each in given if isinstance(each, str | PathLike)):
        if not (path := Path(name)).exists():
            yield RecordedFile(role, name, None, None)
        for each in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
            with reading(each), each.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                yield RecordedFile(role, str(each), each.stat().st_size, digest)
