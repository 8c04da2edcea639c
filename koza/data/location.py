"""A path to events names a format, and may name a tree in a ROOT file."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

from koza.common.files import AnyPath, as_path, reading
from koza.errors import KozaError, listing

# A format's module is imported on first use, so that ROOT files do not wait for Arrow.
_MODULES = {
    ".root": "root",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".tsv": "csv",
}
# Grid tools number their copies, as in ntuple.root.1.
_ROOT_PATH = re.compile(r"(?P<file>.*(?P<suffix>\.root(\.\d+)?))(:(?P<tree>[^:]*))?", re.I | re.S)


class Stamp(NamedTuple):
    """A stamp changes when its file does."""

    path: Path
    size: int
    modified: int
    changed: int  # which, unlike `modified`, no copying tool sets back

    @classmethod
    def of(cls, path: Path) -> Self:
        with reading(path):
            status = path.stat()
        if not path.is_file():
            raise KozaError(f"{path}: cannot be read: it is a folder or a pipe, not a file")
        if not status.st_size:
            raise KozaError(f"{path}: the file is empty")
        return cls(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Location(NamedTuple):
    path: Path
    suffix: str  # as the path spells it
    tree: str | None = None

    @classmethod
    def find(cls, path: AnyPath) -> Self | None:
        """Return None if the path does not end as that of a file of events."""
        text = os.fspath(path)
        for suffix in _MODULES:
            if text.lower().endswith(suffix):
                return cls(Path(text), text[-len(suffix) :])
        if match := _ROOT_PATH.fullmatch(text):
            return cls(Path(match["file"]), match["suffix"], match["tree"] or None)
        return None

    @classmethod
    def parse(cls, path: AnyPath) -> Self:
        as_path(path)  # for its refusal; a Path would spoil the slashes of a URL
        if re.match(r"\w+://", os.fspath(path)):
            raise KozaError(f"{path}: koza opens local files only; copy or mount this one")
        if (location := cls.find(path)) is None:
            raise KozaError(f"{path}: unknown suffix; files of events end in {listing(_MODULES)}")
        return location

    @property
    def is_root(self) -> bool:
        return self.suffix.lower().startswith(".root")

    @property
    def format(self) -> Any:
        module = "root" if self.is_root else _MODULES[self.suffix.lower()]
        return import_module(f"koza.data.tables.{module}")

    def __str__(self) -> str:
        return f"{self.path}:{self.tree}" if self.tree else str(self.path)
