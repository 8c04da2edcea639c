"""An estimate is a figure of weighted events, with the error that their finite number gives it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from koza.model.arrays import Flags, Floats


class Measured(NamedTuple):
    value: float
    error: float  # one standard deviation

    def __str__(self) -> str:
        if not (0 < self.error < np.inf):
            return f"{self.value:.4g}"
        digits = int(np.clip(1 - np.floor(np.log10(self.error)), 0, 9))
        return f"{round(self.value, digits) + 0:.{digits}f} ± {self.error:.{digits}f}"


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each event's influence is kept, so that a difference on the same events has its own error."""

    value: float
    influence: Floats  # how far each event moves the value, to first order

    @property
    def measured(self) -> Measured:
        return Measured(self.value, float(np.linalg.norm(self.influence)))

    def __sub__(self, other: Self) -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)


def auc(is_signal: Flags, scores: Floats, weights: Floats) -> Estimate:
    """Estimate the area under the ROC curve. The error is DeLong's, extended to weights."""
    rank = np.unique(scores, return_inverse=True)[1]
    signal, background = (np.bincount(rank, weights * each) for each in (is_signal, ~is_signal))
    background_below = (background.cumsum() - background / 2) / background.sum()
    signal_above = 1 - (signal.cumsum() - signal / 2) / signal.sum()
    area = float(signal @ background_below / signal.sum())
    of_signal = (background_below - area) / signal.sum()
    of_background = (signal_above - area) / background.sum()
    return Estimate(area, weights * np.where(is_signal, of_signal[rank], of_background[rank]))


def rms(errors: Floats, weights: Floats) -> Estimate:
    shares, squares = weights / weights.sum(), errors**2
    root = float(np.sqrt(max(shares @ squares, 0)))
    return Estimate(root, shares * (squares - root**2) / (2 * root or 1))


def has_both_classes(is_signal: Flags, weights: Floats) -> bool:
    return bool(min(weights @ is_signal, weights @ ~is_signal) > 0)


def loss(truth: Flags | Floats, scores: Floats, weights: Floats) -> Estimate:
    """Average over the outputs: 1 - AUC, or a regression's RMS error over its target's spread."""
    parts = []
    for target, score in zip(truth.T, scores.T, strict=True):
        if truth.dtype != bool:
            spread = rms(target - np.average(target, weights=weights), weights).value
            parts.append(rms((score - target) / (spread or 1), weights))
        elif has_both_classes(target, weights):
            parts.append(auc(target, -score, weights))
    if not parts:
        return Estimate(np.nan, np.zeros(len(weights)))
    values, influences = zip(*((part.value, part.influence) for part in parts), strict=True)
    return Estimate(float(np.mean(values)), np.mean(influences, axis=0))
