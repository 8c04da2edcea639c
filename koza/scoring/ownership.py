"""An output may be replaced only by new scores for the input that it was made from.

A ROOT or Parquet output names its input at the end of its title. A CSV file has no title, so a note
beside it lists each version of it that koza wrote, by checksum.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from koza.common.files import has_content, reading, refuse_protected
from koza.data import column_types
from koza.data.location import Location
from koza.data.tables.base import Table
from koza.errors import KozaError

_INPUT = "; input: "


@dataclass(frozen=True)
class Ownership:
    output: Location  # with a path that holds in any folder
    source: str  # the input's fingerprint

    @classmethod
    def of(cls, table: Table, output: Location) -> Self:
        """Hash the input's path from the output's folder, so that both can move together."""
        path = table.stamp and os.path.relpath(table.stamp.path, output.path.parent)
        if table.location and table.location.address:
            path = table.location.file
        return cls(output, hashlib.sha256(ascii((path, table.tree)).encode()).hexdigest()[:16])

    @property
    def note(self) -> Path:
        return self.output.path.with_name(f".{self.output.path.name}.koza-input")

    def titled(self, title: str, n_columns: int) -> str:
        """Count the columns too, since a title survives when a user adds some."""
        return f"{title}; columns: {n_columns}{_INPUT}{self.source}"

    def record(self, written: Path) -> None:
        """Note a file that cannot name its input. The old line stays, should renaming fail."""
        if not self._title(written):
            with self.note.open("a") as note:
                note.write(f"{_checksum(written)}{_INPUT}{self.source}\n")

    def require(self) -> None:
        """Refuse unless the output is absent or may be replaced."""
        refuse_protected(path := self.output.path)
        if not has_content(path):
            return
        titles = [title] if (title := self._title(path)) else self._noted()
        if any(each.endswith(_INPUT + self.source) for each in titles):
            if not title or title.endswith(self.titled("", len(column_types(path)))):
                return
            cause = "has other columns than koza wrote, which would be lost"
        elif any(_INPUT in each for each in titles):
            cause = "holds the scores of another input, which would be lost"
        elif title.startswith("koza 0.1.0; model: "):
            cause = "holds scores from koza 0.1.0, which did not record their input"
        else:
            cause = "exists, and is not from an earlier run on this input, or has changed since"
        raise KozaError(f"{path}: {cause}; write to another path, or delete it first")

    def _title(self, path: Path) -> str:
        return self.output.format.read_title(self.output._replace(path=path, tree=None)) or ""

    def _noted(self) -> list[str]:
        if not self.note.is_file():
            return []
        with reading(self.note):
            lines = self.note.read_text(errors="replace").splitlines()
        checksum = _checksum(self.output.path)
        return [line for line in lines if line.startswith(checksum)]


def _checksum(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
