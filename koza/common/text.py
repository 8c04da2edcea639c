"""Everything that koza prints about a model has this one layout."""

from collections.abc import Sequence


def labelled_lines(rows: Sequence[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(f"{label:<{width}}{text}" for label, text in rows)
