"""Formats and frameworks announce themselves through entry points, koza's own ones too."""

import gzip
import re
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

from koza.common.files import reading
from koza.errors import KozaError, suggestion

_OPENING_BYTES = 1 << 16
Plugin = TypeVar("Plugin")


@dataclass(frozen=True)
class Candidate:
    """A format or a framework looks at this to tell whether a file or a folder is its own."""

    path: Path

    @property
    def suffix(self) -> str:
        """The suffix is in lower case, and ignores a final `.gz`."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def opening(self) -> bytes:
        """The opening is the first 64 KiB, unpacked. A folder has none."""
        if self.path.is_dir():
            return b""
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        with reading(self.path), opener(self.path, "rb") as file:
            return file.read(_OPENING_BYTES)

    def shows(self, pattern: bytes) -> bool:
        """Tell whether the regular expression occurs in the opening."""
        return re.search(pattern, self.opening) is not None


def names(group: str) -> list[str]:
    return sorted(_entries(group).names)


def load(group: str, kind: type[Plugin], name: str) -> Plugin:
    """Load one entry point, which may name a `kind` or a module with its fields."""
    noun = kind.__name__.lower()
    if name.lower() not in names(group):
        raise KozaError(f"unknown {noun} {name!r}; {suggestion(name, names(group))}")
    entry = _entries(group)[name.lower()]
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise KozaError(f"the {noun} {name!r} ({entry.value}) fails to load: {error}") from error
    wanted = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    parts = {field: getattr(found, field) for field in wanted if hasattr(found, field)}
    return kind(**{**parts, "name": entry.name})


def load_all(group: str, kind: type[Plugin]) -> list[Plugin]:
    """Load every entry point that can be: a broken plug-in must not take the others with it."""
    plugins = []
    for name in names(group):
        try:
            plugins.append(load(group, kind, name))
        except KozaError:
            continue
    return plugins


@cache
def _entries(group: str) -> Any:
    return _all_entries().select(group=group)


_all_entries = cache(entry_points)  # each call looks at every installed package
