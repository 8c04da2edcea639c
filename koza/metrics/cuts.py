"""A scan of the cut on a score gives efficiencies and significances, with their errors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from koza.metrics.estimates import Measured
from koza.metrics.limits import MIN_EFFECTIVE_BACKGROUND
from koza.metrics.roc import Roc, roc_curve
from koza.model.arrays import Flags, Floats

_SAME_SCORE = 1e-9  # scores this close differ by the order of a sum, and no cut can part them


class Cut(NamedTuple):
    """This much passes `score >= cut`. Without enough background there is no significance."""

    cut: float
    signal_efficiency: Measured
    background_efficiency: Measured
    signal: Measured
    background: Measured
    significance: float | None
    significance_with_error: float | None


class Yield(NamedTuple):
    """This much of one class passes each cut, from the tightest to the loosest."""

    total: Floats  # the sum of weights
    variance: Floats  # the sum of their squares

    def at(self, index: int) -> Measured:
        return Measured(float(self.total[index]), float(np.sqrt(self.variance[index])))

    def efficiency_at(self, index: int) -> Measured:
        efficiency = self.total[index] / self.total[-1]
        return Measured(float(efficiency), float(self.efficiency_error[index]))

    def scaled_to(self, total: float) -> "Yield":
        factor = total / self.total[-1]
        return Yield(factor * self.total, factor**2 * self.variance)

    @property
    def efficiency_error(self) -> Floats:
        efficiency, failing = self.total / self.total[-1], self.variance[-1] - self.variance
        variance = (1 - efficiency) ** 2 * self.variance + efficiency**2 * failing
        return np.asarray(np.sqrt(variance) / self.total[-1])


@dataclass(frozen=True, eq=False)
class CutScan:
    """A scan holds the yields at each point of a ROC curve."""

    roc: Roc
    signal: Yield
    background: Yield

    @classmethod
    def of(
        cls,
        is_signal: Flags,
        scores: Floats,
        weights: Floats,
        yields: tuple[float, float] | None = None,
    ) -> Self:
        """Scan the cuts. `yields` are the signal and background before any, if not the weights."""
        roc = roc_curve(is_signal, scores, weights)
        point = np.unique(-scores, return_inverse=True)[1] + 1
        signal, background = (
            Yield(*(np.bincount(point, weights**power * members).cumsum() for power in (1, 2)))
            for members in (is_signal, ~is_signal)
        )
        if yields:
            signal, background = signal.scaled_to(yields[0]), background.scaled_to(yields[1])
        return cls(roc, signal, background)

    def background_error_at(self, signal_efficiency: Floats) -> Floats:
        """Give the error of `roc.background_at`, to which the signal's adds through the slope."""
        reached = np.maximum.accumulate(self.roc.signal_efficiency)
        point = np.searchsorted(reached, signal_efficiency).clip(max=len(reached) - 1)
        step = self.signal.efficiency_error[point]
        low, high = (self.roc.background_at(signal_efficiency + each) for each in (-step, step))
        return np.asarray(np.hypot(self.background.efficiency_error[point], (high - low) / 2))

    @cached_property
    def trusted(self) -> NDArray[np.intp]:
        """List the points from the loosest cut up to where the simulated background runs out.

        Beyond that, a few events or cancelling weights would make the significance any size.
        """
        total, variance = self.background
        is_enough = (total > 0) & (total**2 >= MIN_EFFECTIVE_BACKGROUND * variance * (1 - 1e-12))
        return np.arange(np.flatnonzero(~is_enough)[-1] + 1, len(total))

    @cached_property
    def significance(self) -> Floats:
        """Give the Asimov significance at the trusted points, for a background known exactly."""
        s, b = self._trusted_yields
        return _root_of_twice((s + b) * np.log1p(s / b) - s)

    @cached_property
    def significance_with_error(self) -> Floats:
        """Give the same, for a background known only as well as its simulated events tell."""
        (s, b), variance = self._trusted_yields, self.background.variance[self.trusted]
        first = (s + b) * np.log1p(s * b / (b**2 + (s + b) * variance))
        second = b**2 / variance * np.log1p(variance * s / (b * (b + variance)))
        return _root_of_twice(first - second)

    def cut(self, point: int) -> Cut:
        point = cuttable_point(self.roc, point)
        plain, with_error = (
            float(each[point - self.trusted[0]]) if point in self.trusted else None
            for each in (self.significance, self.significance_with_error)
        )
        signal, background = self.signal, self.background
        efficiencies = signal.efficiency_at(point), background.efficiency_at(point)
        yields = signal.at(point), background.at(point)
        return Cut(cut_at(self.roc, point), *efficiencies, *yields, plain, with_error)

    @cached_property
    def best_cut(self) -> Cut | None:
        """Find the trusted cut that is most significant, given the background's error."""
        if not len(self.trusted):
            return None
        return self.cut(int(self.trusted[self.significance_with_error.argmax()]))

    @property
    def _trusted_yields(self) -> tuple[Floats, Floats]:
        return self.signal.total[self.trusted].clip(0), self.background.total[self.trusted]


def cuttable_point(roc: Roc, point: int) -> int:
    """Loosen a point of the curve until a cut can part its events from the next ones."""
    scores = roc.thresholds[point:]
    is_gap = scores[:-1] - scores[1:] > _SAME_SCORE * abs(scores[0])
    return point + int(np.append(is_gap, True).argmax())


def cut_at(roc: Roc, point: int, rescale: Callable[[float], float] = float) -> float:
    """Put a cut between two scores, since one right on a score would hang on its last bit."""
    if point == len(roc.thresholds) - 1:
        return -np.inf
    high, low = map(rescale, roc.thresholds[point : point + 2].tolist())
    return _shortest_between(low, high)


def _shortest_between(low: float, high: float) -> float:
    """Find the number of fewest digits in the middle half of a range, for a user to copy."""
    if not np.isfinite(high - low):
        return float(np.clip(0.0, low + 1e-3, high - 1e-3))
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((each for each in rounded if abs(each - middle) <= (high - low) / 4), middle)


def _root_of_twice(values: Floats) -> Floats:
    return np.asarray(np.sqrt(2 * values.clip(0)))
