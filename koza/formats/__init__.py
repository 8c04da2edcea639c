"""The table of formats. The built-in ones are the modules beside this, found as any other is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from koza.errors import KozaError, listing, suggestion
from koza.model import Convention, Model, Scorer

Notes = Sequence[str] | None
"""What a writer has to tell the user, such as a limit of some reader that the file exceeds."""


@dataclass(frozen=True)
class Format:
    """One entry of the `koza.formats` entry point group. It needs `suffixes` and `write`."""

    suffixes: tuple[str, ...]
    write: Callable[[Model, Path], Notes]
    read: Callable[[Path], Model] | None = None
    # The consumer's own code for a file; raises `ScorerUnavailable` with how to get it.
    native: Callable[[Path], Scorer] | None = None
    convention: Callable[[Model], Convention] = lambda model: Convention(model.score.text)
    # The C++ lines that apply the file.
    usage: Callable[[Model, Path], str] | None = None
    # All folds in one file, given the name of the event number; else each fold gets a file.
    write_folds: Callable[[Sequence[Model], Path, str], Notes] | None = None
    # `native` for one fold of such a file, given its index and the number of folds.
    native_fold: Callable[[Path, int, int], Scorer] | None = None
    keeps_nan: bool = False  # the consumer treats NaN as `predict` does
    embeds_reference: bool = False  # `write` needs `model.reference`
    description: str = ""
    name: str = ""  # set from the entry point


@cache
def names() -> list[str]:
    return sorted(entry_points(group="koza.formats").names)


@cache
def by_name(name: str) -> Format:
    if name.lower() not in names():
        raise KozaError(f"unknown format {name!r}; {suggestion(name, names())}")
    entry = entry_points(group="koza.formats")[name.lower()]
    try:
        found = entry.load()
    except ImportError as error:
        raise KozaError(f"the format {name!r} ({entry.value}) fails to load: {error}") from error
    parts = {f.name: getattr(found, f.name) for f in fields(Format) if hasattr(found, f.name)}
    return Format(**{**parts, "name": entry.name})


def table() -> list[Format]:
    """Every format that loads: a broken plug-in must not take the others with it."""
    formats = []
    for name in names():
        try:
            formats.append(by_name(name))
        except KozaError:
            continue
    return formats


def for_path(path: Path, name: str | None = None) -> Format:
    """The named format, or else the one that the path's suffix stands for."""
    if name is not None:
        return by_name(name)
    matches = [format for format in table() if path.name.lower().endswith(format.suffixes)]
    if len(matches) > 1:
        rivals = listing(format.name for format in matches)
        raise KozaError(f"{path}: the suffix fits the formats {rivals}; choose with format=")
    if not matches:
        known = ", ".join(f"{format.suffixes[0]} ({format.name})" for format in table())
        raise KozaError(f"{path}: unknown suffix {path.suffix!r}; koza's formats are {known}")
    return matches[0]
