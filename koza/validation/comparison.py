"""A comparison defines "same score"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from koza.errors import KozaError, ScoresDiffer
from koza.model import Convention, Forest, Model, Scorer
from koza.model.arrays import Events, Flags, Floats, Scores
from koza.model.evaluator.exact import in_double


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two scorers answered the same events. NaN means no score, and equals only NaN."""

    events: Events
    expected: Scores
    actual: Scores
    expected_by: str
    actual_by: str
    tolerance: float

    def __post_init__(self) -> None:
        if self.actual.shape != self.expected.shape:
            raise KozaError(
                f"{self.actual_by} gives {self.actual.shape[1]} outputs, "
                f"but {self.expected_by} gives {self.expected.shape[1]}"
            )

    @cached_property
    def differences(self) -> Floats:
        """Give each event's largest over the outputs, or infinity where one side has no score."""
        expected, actual = self.expected, self.actual
        is_same = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
        with np.errstate(invalid="ignore"):
            gaps = np.where(is_same, 0.0, np.abs(expected - actual))
        return np.where(np.isnan(gaps), np.inf, gaps).max(axis=1)

    @cached_property
    def allowed(self) -> float:
        """Give the tolerance, relative to the largest score where that is above 1."""
        sizes = np.abs(self.expected[np.isfinite(self.expected)])
        return self.tolerance * float(sizes.max(initial=1.0))

    @property
    def max_difference(self) -> float:
        return float(self.differences.max(initial=0.0))

    @property
    def is_wrong(self) -> Flags:
        return self.differences > self.allowed

    @property
    def passed(self) -> bool:
        return not self.is_wrong.any()

    def require_agreement(self) -> None:
        if not self.passed:
            worst = self.differences.argmax()
            raise ScoresDiffer(
                f"{self.actual_by} differs from {self.expected_by} on {self.is_wrong.sum():,} of "
                f"{len(self.events):,} events, by up to {self.max_difference:.3g} where "
                f"{self.allowed:.3g} is allowed: {self.actual[worst]} against "
                f"{self.expected[worst]}"
            )


def own_scorer(model: Model, name: str = "koza's model") -> Scorer:
    """Make koza's evaluator one side of a comparison."""
    margin = None
    if isinstance(forest := model, Forest):

        def margin(events: Events) -> Scores:
            margins = forest.margin(forest.missing.as_nan(events))
            margins[forest.missing.unscored(events)] = np.nan
            return margins

    return Scorer(
        name,
        in_double()(model.predict),
        False,
        tuple(model.variables),
        margin,
        takes_infinity=True,
        takes_doubles=model.takes_doubles,
    )


def scores_in(convention: Convention, source: Scorer, events: Events) -> Scores:
    """Give the source's answers, as a file with this convention should give them."""
    if convention.from_margin and source.margin:
        return convention.from_margin(source.margin(events))
    return convention.from_score(source.score(events))
