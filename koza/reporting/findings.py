"""`validate` finds these facts, which the text, the plots and the page present."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model import Model
from koza.model.arrays import Floats
from koza.validation.assessment import Assessment
from koza.validation.comparison import Comparison
from koza.validation.cut_probes import Coverage
from koza.validation.results import Results
from koza.validation.sample import Sample

_N_WORST = 10


class WorstEvent(NamedTuple):
    row: int | None  # among the user's stored events, from 0; None for a probe event
    difference: float
    is_wrong: bool
    expected: list[float]
    actual: list[float]
    inputs: list[float]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    other: str  # what the source is held to: "file", "column", "array" or "function"
    paths: tuple[Path, ...]  # of a file
    format: str | None
    sample: Sample | None
    model: Model  # the first, if there are folds
    convention: str
    source: str  # who scored the source
    scorer: str  # who scored the other side
    native: bool  # whether that was the consumer's own code
    results: Results
    assessment: Assessment
    cuts: str | None
    cause: str | None  # of a failure, where the numbers show one
    usage: str | None  # the C++ lines that apply the file
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def subject(self) -> str:
        return ", ".join(path.name for path in self.paths) or self.scorer

    @property
    def other_title(self) -> str:
        return {"file": "Converted file", "function": "Function"}.get(self.other, "Stored scores")

    @property
    def comparisons(self) -> dict[str, Comparison]:
        both = {"your events": self.results.events, "probe events": self.results.probes}
        return {name: found for name, found in both.items() if len(found.events)}

    @property
    def passed(self) -> bool:
        return not self.n_wrong

    @property
    def max_difference(self) -> float:
        """This is infinite if only one side has a score for some event."""
        return max(found.max_difference for found in self.comparisons.values())

    @property
    def n_events(self) -> int:
        """Count all that were compared, probe events included."""
        return sum(len(found.events) for found in self.comparisons.values())

    @property
    def n_wrong(self) -> int:
        return sum(int(found.is_wrong.sum()) for found in self.comparisons.values())

    @property
    def coverage(self) -> Coverage | None:
        return self.results.coverage

    @property
    def verdict(self) -> str:
        events, probes = self.results.events, self.results.probes
        unit = self.sample.unit if self.sample else ""
        texts = f"your {len(events.events):,} {unit}", f"{len(probes.events):,} probe events"
        counts = [pair for pair in zip((events, probes), texts, strict=True) if len(pair[0].events)]
        if not self.passed:
            parts = [f"{found.is_wrong.sum():,} of {text}" for found, text in counts]
            return f"{' and '.join(parts)} get another score"
        verdict = f"{' and '.join(f'all {text}' for _, text in counts)} get the same score"
        if (rounding := self.results.rounding) and rounding.changed:
            return (
                f"as float32, {verdict}, but rounding to it changes {rounding.changed:,} of yours"
            )
        return verdict

    @property
    def worst_events(self) -> list[WorstEvent]:
        """List those that differ most, failures first."""
        worst = [
            WorstEvent(
                self._row(found, index),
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

    def _row(self, found: Comparison, index: int) -> int | None:
        if found is not self.results.events or self.sample is None:
            return None
        return int(self.sample.entries[self.results.rows[index]])


def difference_text(difference: float) -> str:
    return "no score on one side" if math.isinf(difference) else f"{difference:.2g}"


def _largest(values: Floats, count: int) -> NDArray[Any]:
    return np.sort(np.argpartition(-values, min(count, len(values) - 1))[:count])
