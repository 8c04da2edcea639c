"""`score` returns a summary of what it wrote."""

from dataclasses import dataclass
from pathlib import Path

from koza.common.text import class_rows, labelled_lines
from koza.model import Model
from koza.model.switch import FoldedModel

_MOST_FILES_SHOWN = 12


@dataclass(frozen=True)
class ScoredFile:
    path: Path
    tree: str | None
    source: str
    n_events: int
    n_unscored: int  # events whose score is NaN
    n_reused: int  # events that an earlier run had scored

    def __str__(self) -> str:
        written = f"{self.path}:{self.tree}" if self.tree else self.path
        return f"{written} ({self.n_events:,} events of {self.source})"


@dataclass(frozen=True, repr=False)
class ScoringSummary:
    files: tuple[ScoredFile, ...]  # in the order of the inputs
    columns: tuple[str, ...]
    model: Model

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    @property
    def n_events(self) -> int:
        return sum(file.n_events for file in self.files)

    @property
    def n_unscored(self) -> int:
        return sum(file.n_unscored for file in self.files)

    @property
    def n_reused(self) -> int:
        return sum(file.n_reused for file in self.files)

    def __repr__(self) -> str:
        model = self.model
        rows = [("wrote", str(file)) for file in self.files[:_MOST_FILES_SHOWN]]
        if len(self.files) > len(rows):
            rows.append(("", f"and {len(self.files) - len(rows):,} more files"))
        reused = f", of which an earlier run had scored {self.n_reused:,}" if self.n_reused else ""
        rows += [
            ("events", f"{self.n_events:,}{reused}"),
            ("columns", ", ".join(self.columns)),
            ("model", f"{model.origin}: {model.size}"),
            ("score", model.score.text),
            *class_rows(model.signal, model.classes),
        ]
        if isinstance(model, FoldedModel):
            rule = f"{model.fold_by} % {len(model.folds)} == i"
            rows.append(("folds", f"model i scored the events with {rule}"))
        if self.n_unscored:
            cause = "this model has no score for NaN or an empty cell among their inputs"
            rows.append(("note", f"{self.n_unscored:,} events got NaN: {cause}"))
        return labelled_lines(rows + [("note", note) for note in model.notes])
