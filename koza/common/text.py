"""Text as koza compares it, and the one layout of everything that it prints about a model."""

import unicodedata
from collections.abc import Sequence


def folded(name: str) -> str:
    """One spelling, whatever the letter case and the spaces around it."""
    # macOS writes an accent as a character of its own.
    return unicodedata.normalize("NFC", name).strip().casefold()


def labelled_lines(rows: Sequence[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(f"{label:<{width}}{text}" for label, text in rows)
