"""These figures describe a model's inputs: what they separate, how they relate, what they add."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.metrics.estimates import Measured, loss
from koza.model.arrays import Events, Flags, Floats, Scores

N_BINS = 40
_TAIL = 0.002  # the share at each end that goes into the outer bins
_PLACEHOLDER_SHARE = 0.002


def bin_edges(*samples: NDArray[Any]) -> Floats:
    """Cover the bulk of the values evenly. Whole numbers lie in the middle of a bin."""
    values = np.concatenate(samples, dtype=float)
    values = values[np.isfinite(values)]
    if not len(values):
        return np.linspace(-0.5, 0.5, N_BINS + 1)
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], method="nearest")
    if high - low < 1e9 and abs(low) < 1e9 and (values == values.round()).all():
        step = (high - low) // N_BINS + 1
        return np.arange(low - 0.5, high + step, step)
    room = 0.5 * max(abs(low), 1) if high - low <= 1e-9 * abs(low) else 0
    return np.linspace(low - room, high + room, N_BINS + 1)


def histogram(values: NDArray[Any], weights: Floats, edges: Floats) -> Floats:
    """Sum the weights in each bin. The outer bins take what lies beyond; NaN is in none."""
    ends = edges[0], edges[-1]
    return np.histogram(values.astype(float).clip(*ends), len(edges) - 1, ends, weights=weights)[0]


def placeholder(values: NDArray[Any]) -> float | None:
    """Find a number such as -999 that many events hold, far from all of their other values."""
    values = values[np.isfinite(values)]
    for end in (values.min(), values.max()) if len(values) else ():
        rest = values[values != end]
        is_frequent = len(values) - len(rest) > max(_PLACEHOLDER_SHARE * len(values), 1)
        if is_frequent and len(rest) and end == round(end) and end != 0:
            low, high = np.quantile(rest, [0.25, 0.75])
            is_discrete = (rest == rest.round()).all()
            if np.abs(rest - end).min() > max(high - low, N_BINS * is_discrete, 0.5):
                return float(end)
    return None


def separation_power(values: NDArray[Any], is_signal: Flags, weights: Floats) -> float:
    """Compute TMVA's <S²>: 0 for equal shapes, 1 without overlap. NaN has a bin of its own."""
    edges, shapes = bin_edges(values), []
    for members in is_signal, ~is_signal:
        own, shares = values[members], weights[members] / weights[members].sum()
        shapes.append(np.append(histogram(own, shares, edges), shares @ np.isnan(own)).clip(0))
    signal, background = (shape / shape.sum() for shape in shapes)
    both = signal + background
    return float(((signal - background)[both > 0] ** 2 / both[both > 0]).sum() / 2)


def correlations(columns: Floats, weights: Floats) -> Floats:
    """Compute Pearson's coefficient of each pair, on the events in which both are finite."""
    is_known = np.isfinite(columns)
    known, x = is_known * weights[:, None], np.where(is_known, columns, 0.0)
    if len(x):  # about a value of its own, a constant column is exactly 0
        x = (x - x[is_known.argmax(axis=0), np.arange(x.shape[1])]) * is_known
    with np.errstate(all="ignore"):
        total = is_known.T @ known
        mean = x.T @ known / total  # of the row's input, where the column's is known too
        variance = (x**2).T @ known / total - mean**2
        covariance = x.T @ (x * weights[:, None]) / total - mean * mean.T
        is_varying = variance > 1e-12 * mean**2
        found = covariance / np.sqrt(variance * variance.T)
    return np.where(is_varying & is_varying.T, found.clip(-1, 1), np.nan)


def permutation_importance(
    predict: Callable[[Events], Scores],
    events: Events,
    truth: Flags | Floats,
    weights: Floats,
    inputs: Sequence[int],
) -> list[Measured]:
    """Tell how far `loss` rises when each of these inputs is shuffled among the events."""
    scores, order = predict(events), np.random.default_rng(0).permutation(len(events))
    before, shuffled, rises = loss(truth, scores, weights), events.copy(), []
    for index in inputs:
        shuffled[:, index] = events[order, index]
        after = predict(shuffled)
        after = np.where(np.isfinite(after), after, scores)  # no real event looks like the others
        rises.append((loss(truth, after, weights) - before).measured)
        shuffled[:, index] = events[:, index]
    return rises
