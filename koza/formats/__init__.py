"""Each folder here holds all of one file format, and is found as a plug-in would be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from koza.errors import KozaError, listing
from koza.model import Convention, Model, Scorer, Source
from koza.spec import plugins
from koza.spec.options import Options
from koza.spec.plugins import Candidate

_GROUP = "koza.formats"

Notes = Sequence[str] | None
"""A writer tells the user these, such as a limit of some reader that the file exceeds."""


@dataclass(frozen=True)
class Format:
    """An entry point of the group `koza.formats` names one of these."""

    suffixes: tuple[str, ...]
    write: Callable[[Model, Path], Notes] | None = None
    read: Callable[[Path], Model] | None = None
    # Takes the place of `read` for users' files, where they need `options` or bring their scorer.
    read_source: Callable[[Path, Options], Source] | None = None
    options: tuple[str, ...] = ()  # those of `SOURCE_OPTIONS` that `read_source` follows
    recognises: Callable[[Candidate], bool] | None = None  # without it, the suffix decides
    # The consumer's own code for a file; raises `ScorerUnavailable` with how to get it.
    native: Callable[[Path], Scorer] | None = None
    convention: Callable[[Model], Convention] = lambda model: Convention(model.score.text)
    # The C++ lines that apply the file.
    usage: Callable[[Model, Path], str] | None = None
    # All folds in one file, given the name of the event number; else each fold gets a file.
    write_folds: Callable[[Sequence[Model], Path, str], Notes] | None = None
    # `native` for one fold of such a file, given its index and the number of folds.
    native_fold: Callable[[Path, int, int], Scorer] | None = None
    # Raises what a slow `write` would, so that `koza inspect` need not call that.
    prepare: Callable[[Model], object] | None = None
    takes_graphs: bool = False  # else `write` gets only a `Forest` or a `Network`
    keeps_nan: bool = False  # the consumer treats NaN as `predict` does
    embeds_reference: bool = False  # `write` needs `model.reference`
    checks_natively: bool = False  # `convert` checks with `native`, and not by reading back
    description: str = ""
    name: str = ""  # set from the entry point

    def claims(self, file: Candidate) -> bool:
        return self.recognises(file) if self.recognises else self.has_suffix_of(file.path)

    def has_suffix_of(self, path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(self.suffixes)


def names() -> list[str]:
    return plugins.names(_GROUP)


def by_name(name: str) -> Format:
    return plugins.load(_GROUP, Format, name)


def table() -> list[Format]:
    return plugins.load_all(_GROUP, Format)


def writable() -> list[Format]:
    return [format for format in table() if format.write]


def for_path(path: Path, name: str | None = None, *, by_content: bool = False) -> Format:
    """Find the format to write: the named one, or else the one that the suffix stands for."""
    if name is not None:
        if (named := by_name(name)).write is None:
            raise KozaError(f"koza reads {named.name} files, but does not write them")
        return named
    matches = [format for format in writable() if path.name.lower().endswith(format.suffixes)]
    if len(matches) > 1 and by_content:
        matches = [format for format in matches if format.claims(Candidate(path))] or matches
    if len(matches) > 1:
        rivals = listing(format.name for format in matches)
        raise KozaError(f"{path}: the suffix fits the formats {rivals}; choose with format=")
    if not matches:
        known = ", ".join(f"{format.suffixes[0]} ({format.name})" for format in writable())
        raise KozaError(f"{path}: unknown suffix {path.suffix!r}; koza's formats are {known}")
    return matches[0]
