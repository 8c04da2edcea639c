"""What `validate` found."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.common.files import AnyPath, as_path, make_folder, staged
from koza.common.text import labelled_lines
from koza.errors import KozaError
from koza.model import Model
from koza.model.arrays import Floats
from koza.report import summary
from koza.validation.assessment import Assessment
from koza.validation.comparison import Comparison
from koza.validation.cut_probes import Coverage
from koza.validation.trial import Trial

_N_WORST = 10


class WorstEvent(NamedTuple):
    row: int | None  # among the user's events, from 0; None for a probe event
    difference: float
    is_wrong: bool
    expected: list[float]
    actual: list[float]
    inputs: list[float]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report:
    paths: tuple[Path, ...]
    format: str
    model: Model  # the first, if there are folds
    convention: str
    source: str  # who scored the source
    scorer: str  # who scored the file
    native: bool  # whether that was the consumer's own code
    trial: Trial
    assessment: Assessment
    cuts: str | None
    cause: str | None  # of a failure, where the numbers show one
    usage: str | None  # the C++ lines that apply the file
    notes: tuple[str, ...]

    @property
    def comparisons(self) -> dict[str, Comparison]:
        both = {"your events": self.trial.events, "probe events": self.trial.probes}
        return {name: found for name, found in both.items() if len(found.events)}

    @property
    def passed(self) -> bool:
        return not self.n_wrong

    @property
    def max_difference(self) -> float:
        """Infinite if only one side has a score for some event."""
        return max(found.max_difference for found in self.comparisons.values())

    @property
    def n_events(self) -> int:
        """All that were compared, probe events included."""
        return sum(len(found.events) for found in self.comparisons.values())

    @property
    def n_wrong(self) -> int:
        return sum(int(found.is_wrong.sum()) for found in self.comparisons.values())

    @property
    def coverage(self) -> Coverage | None:
        return self.trial.coverage

    @property
    def verdict(self) -> str:
        if self.passed:
            return f"all {self.n_events:,} events get the same score"
        verb = "gets" if self.n_wrong == 1 else "get"
        return f"{self.n_wrong:,} of {self.n_events:,} events {verb} another score"

    @property
    def worst_events(self) -> list[WorstEvent]:
        """Those that differ most, failures first."""
        worst = [
            WorstEvent(
                int(self.trial.rows[index]) if found is self.trial.events else None,
                float(found.differences[index]),
                bool(found.differences[index] > found.allowed),
                found.expected[index].tolist(),
                found.actual[index].tolist(),
                found.events[index].tolist(),
            )
            for found in self.comparisons.values()
            for index in _largest(found.differences, _N_WORST // len(self.comparisons))
        ]
        worst = [event for event in worst if event.is_wrong or (self.passed and event.difference)]
        return sorted(worst, key=lambda event: -event.difference)

    def to_json(self) -> str:
        """The figures, for a pipeline. A number that is not finite becomes null."""
        return json.dumps(summary.figures(self), indent=2, allow_nan=False)

    def save(self, path: AnyPath) -> None:
        """Write one HTML file that needs nothing else."""
        from koza.report.page import render  # matplotlib is slow to import

        if as_path(path).suffix.lower() not in (".html", ".htm"):
            raise KozaError(f"{path}: the report is an HTML file, so its name must end in .html")
        _write(Path(path), render(self).encode())

    def save_plots(self, folder: AnyPath) -> list[Path]:
        """Write each plot as PDF and as PNG."""
        from koza.report.plots import draw_plots

        make_folder(folder)
        files = {
            Path(folder, f"{plot.name}.{kind}"): content
            for plot in draw_plots(self)
            for kind, content in plot.files.items()
        }
        for path, content in files.items():
            _write(path, content)
        return list(files)

    def __repr__(self) -> str:
        return labelled_lines(
            [
                ("PASSED" if self.passed else "FAILED", self.verdict),
                *([("likely cause", self.cause)] if self.cause else []),
                *summary.facts(self),
                *summary.performance(self),
                *(("note", note) for note in self.notes),
            ]
        )


def _write(path: Path, content: bytes) -> None:
    with staged(path) as scratch:
        scratch.write_bytes(content)


def _largest(values: Floats, count: int) -> NDArray[Any]:
    return np.sort(np.argpartition(-values, min(count, len(values) - 1))[:count])
