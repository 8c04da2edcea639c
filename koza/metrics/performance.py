"""These figures say how well each side tells the classes apart, or meets the targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from koza.metrics.cuts import cut_at, cuttable_point
from koza.metrics.roc import Roc, roc_curve
from koza.model.arrays import LARGEST, Flags, Floats


class Output(NamedTuple):
    """This holds one output's answers for the labelled events that have a score."""

    name: str
    own: Floats  # the source's
    expected: Floats  # the source's, on the file's scale
    actual: Floats  # the file's
    truth: Flags | Floats
    weights: Floats


class Kept(NamedTuple):
    """This much passes a cut. The efficiencies are weighted, the count is not."""

    events: int
    signal_efficiency: float
    background_efficiency: float


class WorkingPoint(NamedTuple):
    """This is one cut, `score >= cut`, on the scale of each side."""

    target: float
    source_cut: float
    file_cut: float
    source: Kept
    file: Kept


class Selection(NamedTuple):
    """This holds a cut-based selection, and what the file's score achieves beside it."""

    kept: Kept
    background_at_same_signal: float
    signal_at_same_background: float

    @property
    def gain(self) -> float:
        """Tell how many times more background the cuts let through, at their signal efficiency."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.divide(self.kept.background_efficiency, self.background_at_same_signal))


class Overtraining(NamedTuple):
    """These Kolmogorov-Smirnov probabilities tell whether training and test scores are alike."""

    signal: float
    background: float
    auc: float  # on the training events


@dataclass(frozen=True, eq=False)
class Separation:
    """A separation sets one class against all others."""

    output: Output
    source: Roc
    file: Roc
    working_points: tuple[WorkingPoint, ...]
    selection: Selection | None
    training: Output | None
    overtraining: Overtraining | None


class Spread(NamedTuple):
    mean: float
    rms: float


@dataclass(frozen=True, eq=False)
class Residuals:
    """A residual is a regression's prediction minus its target."""

    output: Output
    source: Spread
    file: Spread


def separation(
    output: Output,
    to_file_scale: Callable[[float], float],
    efficiencies: Sequence[float],
    selected: Flags | None,
    training: Output | None,
) -> Separation:
    source = roc_curve(output.truth, _rankable(output.own), output.weights)
    file = roc_curve(output.truth, _rankable(output.actual), output.weights)
    points = [_working_point(output, source, each, to_file_scale) for each in efficiencies]
    selection = None
    if selected is not None:
        kept = _kept(output, selected)
        selection = Selection(
            kept,
            float(file.background_at(kept.signal_efficiency)),
            float(file.signal_at(kept.background_efficiency)),
        )
    alike = overtraining(output, training) if training else None
    return Separation(output, source, file, tuple(points), selection, training, alike)


def residuals(output: Output) -> Residuals:
    def spread(predicted: Floats) -> Spread:
        with np.errstate(all="ignore"):
            errors, shares = predicted - output.truth, output.weights / output.weights.sum()
            return Spread(float(shares @ errors), float(np.sqrt(shares @ errors**2)))

    return Residuals(output, spread(output.expected), spread(output.actual))


def _rankable(scores: Floats) -> Floats:
    """An event without a score fails every cut."""
    largest = float(LARGEST)
    return np.nan_to_num(scores, nan=-largest, neginf=-largest, posinf=largest)


def _kept(output: Output, passes: Flags) -> Kept:
    cell = 2 * (output.truth == 1) + passes
    (lost, background), (missed, signal) = np.bincount(cell, output.weights, 4).reshape(2, 2)
    return Kept(
        int(passes.sum()),
        float(signal / (signal + missed)),
        float(background / (background + lost)),
    )


def _working_point(
    output: Output, roc: Roc, target: float, to_file_scale: Callable[[float], float]
) -> WorkingPoint:
    point = cuttable_point(roc, roc.index_at(target))
    cuts = cut_at(roc, point), cut_at(roc, point, to_file_scale)
    passes = output.own >= cuts[0], output.actual >= cuts[1]
    return WorkingPoint(target, *cuts, _kept(output, passes[0]), _kept(output, passes[1]))


def overtraining(test: Output, training: Output) -> Overtraining:
    from scipy.special import kolmogorov  # slow to import

    def alike(truth: bool) -> float:
        weights = [each.weights[each.truth == truth] for each in (test, training)]
        scores = np.concatenate([each.own[each.truth == truth] for each in (test, training)])
        is_test = np.arange(len(scores)) < len(weights[0])
        # The two efficiencies of this curve are the two cumulative distributions.
        curve = roc_curve(is_test, _rankable(scores), np.concatenate(weights))
        distance = np.abs(curve.signal_efficiency - curve.background_efficiency).max()
        effective_size = 1 / sum((each**2).sum() / each.sum() ** 2 for each in weights)
        return float(kolmogorov(distance * np.sqrt(effective_size)))

    auc = roc_curve(training.truth, _rankable(training.own), training.weights).auc
    return Overtraining(alike(True), alike(False), auc)
