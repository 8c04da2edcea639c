"""`score` returns a summary of what it wrote."""

from dataclasses import dataclass
from pathlib import Path

from koza.common.text import class_rows, labelled_lines
from koza.model import Model
from koza.model.switch import FoldedModel
from koza.scoring.variations import Variation

_MOST_FILES_SHOWN = 12


@dataclass(frozen=True)
class ScoredFile:
    path: Path
    tree: str | None
    source: str
    n_events: int
    n_unscored: int  # events with NaN among their scores
    n_reused: int  # events that an earlier run had scored

    def __str__(self) -> str:
        written = f"{self.path}:{self.tree}" if self.tree else self.path
        return f"{written} ({self.n_events:,} events of {self.source})"


@dataclass(frozen=True, repr=False)
class ScoringSummary:
    """`koza.score` returns this. It prints as the command's summary.

    Attributes:
        files: For each input in order, its `source`, the `path` and `tree` that were written, and
            its own `n_events`, `n_unscored` and `n_reused`.
        columns: The names of the output's columns.
        per_object: Those of the scores that have a value for each object of an event.
        models: The main model, and then those of `also`.
        variations: The systematic variations.
        paths: The files that were written.
        n_events: The events of all inputs.
        n_unscored: Those with NaN among their scores.
        n_reused: Those that an earlier run had scored.
    """

    files: tuple[ScoredFile, ...]
    columns: tuple[str, ...]
    per_object: tuple[str, ...]
    models: tuple[Model, ...]
    variations: tuple[Variation, ...]

    @property
    def model(self) -> Model:
        return self.models[0]

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    @property
    def n_events(self) -> int:
        return sum(file.n_events for file in self.files)

    @property
    def n_unscored(self) -> int:
        """Count the events with NaN among their scores."""
        return sum(file.n_unscored for file in self.files)

    @property
    def n_reused(self) -> int:
        """Count the events that an earlier run had scored."""
        return sum(file.n_reused for file in self.files)

    def __repr__(self) -> str:
        rows = [("wrote", str(file)) for file in self.files[:_MOST_FILES_SHOWN]]
        if len(self.files) > len(rows):
            rows.append(("", f"and {len(self.files) - len(rows):,} more files"))
        reused = f", of which an earlier run had scored {self.n_reused:,}" if self.n_reused else ""
        rows += [("events", f"{self.n_events:,}{reused}"), ("columns", ", ".join(self.columns))]
        if self.per_object:
            rows.append(("jagged", f"{', '.join(self.per_object)}: one score for each object"))
        rows += _model_rows("model", self.model, "")
        for other in self.models[1:]:
            rows += _model_rows("also", other, f"{', '.join(other.outputs)} from ")
        rows += [("varied", f"{each.name}: {each}") for each in self.variations]
        if self.n_unscored:
            cause = "the model has no score for NaN or an empty cell among their inputs"
            rows.append(("note", f"{self.n_unscored:,} events got NaN: {cause}"))
        return labelled_lines(rows)


def _model_rows(label: str, model: Model, opening: str) -> list[tuple[str, str]]:
    rows = [(label, f"{opening}{model.origin}: {model.size}"), ("score", model.score.text)]
    rows += class_rows(model.signal, model.classes)
    if isinstance(model, FoldedModel):
        rule = f"{model.fold_by} % {len(model.folds)} == i"
        rows.append(("folds", f"model i scored the events with {rule}"))
    return rows + [("note", note) for note in model.notes]
