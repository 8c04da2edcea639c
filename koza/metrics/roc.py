"""The ROC curve allows for ties, and for weights of either sign."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError, listing
from koza.model.arrays import Flags, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Roc:
    """`koza.roc_curve` returns this. Point i keeps the events with `score >= thresholds[i]`.

    Negative weights can make an efficiency fall back, or leave the range from 0 to 1.

    Attributes:
        thresholds: Infinity, and then each distinct score, falling.
        signal_efficiency: The weighted share of the signal that each point keeps.
        background_efficiency: The same for the background.
    """

    thresholds: Floats
    signal_efficiency: Floats
    background_efficiency: Floats

    @property
    def auc(self) -> float:
        """Give the weighted share of signal-background pairs in order; a tie counts half."""
        heights = self.signal_efficiency[1:] + self.signal_efficiency[:-1]
        return float((np.diff(self.background_efficiency) * heights).sum() / 2)

    def index_at(self, signal_efficiency: float) -> int:
        """Find the point of the tightest cut that keeps at least this share of the signal."""
        if not 0 < signal_efficiency <= 1:
            raise KozaError(f"an efficiency lies above 0 and up to 1, not at {signal_efficiency}")
        # Sums of weights round: ten times 0.1 falls short of 1.
        return int(np.argmax(self.signal_efficiency >= signal_efficiency * (1 - 1e-12)))

    def background_at(self, signal_efficiency: ArrayLike) -> Floats:
        """Give the background efficiency where the curve first reaches these of the signal."""
        return _first_crossing(
            self.signal_efficiency, self.background_efficiency, signal_efficiency
        )

    def signal_at(self, background_efficiency: ArrayLike) -> Floats:
        """Give the signal efficiency where the curve last has these background efficiencies."""
        lost = 1 - np.asarray(background_efficiency)
        return _first_crossing(
            1 - self.background_efficiency[::-1], self.signal_efficiency[::-1], lost
        )

    def __repr__(self) -> str:
        return f"<Roc: AUC {self.auc:.6f}, {len(self.thresholds):,} points>"


def roc_curve(labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> Roc:
    """Compute the ROC curve, with one point for each distinct score.

    Args:
        labels: True or 1 for each signal event, and one other value for the background.
        scores: One score for each event.
        weights: The events' weights, which may be negative.

    Returns:
        The curve, which also gives its AUC and its working points.

    Raises:
        KozaError: If a score or a weight is not finite, a class has no events, or its weights do
            not add up to more than 0.

    Example:
        >>> roc = koza.roc_curve([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
        >>> roc.auc, float(roc.thresholds[roc.index_at(0.5)])
        (0.75, 0.9)
    """
    is_signal = _is_signal(labels)
    values = one_number_each(scores, "scores", len(is_signal))
    order = np.argsort(values)[::-1]
    values, is_signal = values[order], is_signal[order]
    weight = 1.0 if weights is None else one_number_each(weights, "weights", len(order))[order]
    ends_tie = np.append(values[1:] != values[:-1], True)

    def efficiency(name: str, is_member: Flags) -> Floats:
        if not is_member.any():
            raise KozaError(f"a ROC curve needs both classes, but no event is {name}")
        kept = np.cumsum(is_member * weight)[ends_tie]
        if kept[-1] <= 0:
            raise KozaError(f"the weights of the {name} add up to {kept[-1]:g}, not to above 0")
        return np.append(0.0, kept / kept[-1])

    signal, background = efficiency("signal", is_signal), efficiency("background", ~is_signal)
    return Roc(np.append(np.inf, values[ends_tie]), signal, background)


def one_number_each(values: Any, what: str, n_events: int) -> Floats:
    """Take a finite number for each event, from a flat array or from one column."""
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise KozaError(f"{what} must be numbers: {error}") from error
    if numbers.shape not in ((n_events,), (n_events, 1)):
        raise KozaError(f"there are {n_events:,} events, but {what} of shape {numbers.shape}")
    if not (is_finite := np.isfinite(numbers := numbers.ravel())).all():
        event = is_finite.argmin()
        raise KozaError(f"{what} must be finite, but event {event} has {numbers[event]}")
    return numbers


def _is_signal(labels: ArrayLike) -> Flags:
    values = one_number_each(labels, "labels", len(np.atleast_1d(labels)))
    is_signal = values == 1
    background = values[~is_signal]
    if (background != background[:1]).any():
        raise KozaError(
            "labels must be true or 1 for signal and one other value for background, "
            f"not {listing(np.unique(values).tolist())}"
        )
    return is_signal


def _first_crossing(x: Floats, y: Floats, wanted: ArrayLike) -> Floats:
    """Compute `np.interp` for an `x` that may stand still or fall back."""
    at = np.asarray(wanted, np.float64)
    after = np.searchsorted(np.maximum.accumulate(x), at).clip(1, len(x) - 1)
    step = x[after] - x[after - 1]
    part = ((at - x[after - 1]) / np.where(step > 0, step, np.inf)).clip(0, 1)
    return y[after - 1] + part * (y[after] - y[after - 1])
