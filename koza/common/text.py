"""Everything that koza prints about a model has this one layout."""

from collections.abc import Sequence


def labelled_lines(rows: Sequence[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(f"{label:<{width}}{text}" for label, text in rows)


def class_rows(signal: str | None, classes: Sequence[str]) -> list[tuple[str, str]]:
    """Make a summary's line on the classes that the scores stand for, if they are known."""
    if signal:
        return [("signal", f"class {signal}")]
    return [("classes", ", ".join(classes))] if classes else []
