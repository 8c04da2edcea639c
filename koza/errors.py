"""The errors that koza raises on purpose."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class KozaError(Exception):
    """Every error that koza raises on purpose is one of these. Its message is for the user."""


class ScoresDiffer(KozaError):
    """A converted model does not give the scores of its source."""


class ScorerUnavailable(KozaError):
    """The consumer's or the framework's own code is not here. The message says how to get it."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the file, layer or step that is being worked on in front of any error about it."""
    try:
        yield
    except KozaError as error:
        if not str(error).startswith(f"{subject}:"):
            error.args = (f"{subject}: {error}",)
        raise


def refuse_unknown(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise KozaError(f"unknown {kind} {name!r}; {suggestion(name, known)}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else a few of them."""
    by_folded_case = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), by_folded_case, n=1):
        return f"did you mean {by_folded_case[nearest[0]]!r}?"
    return f"there are: {listing(by_folded_case.values())}"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short where there are many."""
    texts = [repr(item) for item in items]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more or "none"
