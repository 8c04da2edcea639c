"""A path to events names a format, and may name a tree or data set in the file."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

from koza.common.files import AnyPath, as_path, reading
from koza.common.optional import require
from koza.data.addresses import Address, is_url, without_secrets
from koza.errors import KozaError, listing

# A format's module is imported on first use, so that ROOT files do not wait for Arrow.
_MODULES = {
    ".root": "root",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".csv.gz": "csv",
    ".tsv": "csv",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
}
_NEEDS = {"parquet": ("pyarrow", "tables"), "csv": ("pyarrow", "tables"), "hdf5": ("h5py", "hdf5")}
# Grid tools number their copies, as in ntuple.root.1.
_WITH_TREE = re.compile(
    r"(?P<file>.*(?P<suffix>\.root(\.\d+)?|\.h5|\.hdf5))(:(?P<tree>[^:]*))?", re.I | re.S
)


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
    path: Path  # for a remote file, a stand-in made of its host and path, which does not exist
    suffix: str  # as the path spells it
    tree: str | None = None
    address: Address | None = None  # of a remote file

    @classmethod
    def find(cls, path: AnyPath) -> Self | None:
        """Return None if the path does not end as that of a file of events."""
        text = os.fspath(path)
        if is_url(text):
            return cls._remote(text)
        for suffix in _MODULES:
            if text.lower().endswith(suffix):
                return cls(Path(text), text[-len(suffix) :])
        if match := _WITH_TREE.fullmatch(text):
            return cls(Path(match["file"]), match["suffix"], match["tree"] or None)
        return None

    @classmethod
    def parse(cls, path: AnyPath) -> Self:
        """Parse the path of an input, which may be a URL."""
        as_path(path)  # for its refusal; a Path would spoil the slashes of a URL
        if (location := cls.find(path)) is not None:
            return location
        if is_url(text := os.fspath(path)):
            raise KozaError(
                f"{without_secrets(text)}: koza reads only ROOT files from a URL, such as "
                "root://host//file.root:tree or https://host/file.root:tree?token=...; copy or "
                "mount this one"
            )
        raise KozaError(f"{path}: unknown suffix; files of events end in {listing(_MODULES)}")

    @classmethod
    def _remote(cls, text: str) -> Self | None:
        before, mark, query = text.partition("?")
        if not (match := _WITH_TREE.fullmatch(before)):
            return None
        address = Address(match["file"] + mark + query)
        found = cls(Path(f"/{address}"), match["suffix"], match["tree"] or None, address)
        return found if found.is_root and address.is_supported else None

    @property
    def is_root(self) -> bool:
        return self.suffix.lower().startswith(".root")

    @property
    def output_suffix(self) -> str:
        """Give the suffix of a file that is made from this one. koza writes no HDF5."""
        return ".parquet" if self._module == "hdf5" else self.suffix

    @property
    def file(self) -> str:
        """Name the file for messages."""
        return str(self.address or self.path)

    @property
    def format(self) -> Any:
        if self._module in _NEEDS:
            require(*_NEEDS[self._module])
        return import_module(f"koza.data.tables.{self._module}")

    @property
    def _module(self) -> str:
        return "root" if self.is_root else _MODULES[self.suffix.lower()]

    def stamp(self) -> Stamp:
        return self.format.remote_stamp(self) if self.address else Stamp.of(self.path)

    def __str__(self) -> str:
        return f"{self.file}:{self.tree}" if self.tree else self.file
