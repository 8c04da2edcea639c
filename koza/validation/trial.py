"""Scoring probe events and the user's events on both sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.arrays import Events, Flags, Scores
from koza.validation.comparison import Comparison
from koza.validation.cut_probes import Coverage
from koza.validation.sample import Sample
from koza.validation.sides import Sides


class Rounding(NamedTuple):
    """What float32 alone does to the source's scores."""

    rounded: int  # events that float32 cannot hold
    changed: int  # those whose score moves by more than the tolerance
    max_difference: float


@dataclass(frozen=True, eq=False)
class Trial:
    """Probes and the user's events are held apart, so that neither widens the other's tolerance."""

    probes: Comparison
    probe_fold: NDArray[Any]  # of each probe event
    coverage: Coverage | None
    events: Comparison  # the user's, less those left out; perhaps none
    rows: NDArray[Any]  # the place of each among the user's events
    fold: NDArray[Any]  # of each
    own: Scores  # of each, as the source gives them
    n_left_out: int  # since the source has no score for them
    rounding: Rounding | None

    def first_failure(self) -> tuple[int, Comparison] | None:
        """A fold that fails, with the user's events if they show it, and else its probes."""
        for found, folds in ((self.events, self.fold), (self.probes, self.probe_fold)):
            if not found.passed:
                fold = int(folds[found.is_wrong].min())
                return fold, _part(found, folds == fold)
        return None


class _Answers(NamedTuple):
    """For some events; `actual` is NaN for those that the file was not given."""

    own: Scores
    expected: Scores
    actual: Scores
    is_compared: Flags


def is_scored(scores: Scores) -> Flags:
    return np.asarray(~np.isnan(scores).any(axis=1))


def run_trial(folds: Sequence[Sides], sample: Sample | None) -> Trial:
    model = folds[0].model
    events = sample.events if sample else np.empty((0, model.n_inputs), np.float32)
    fold = sample.fold if sample else np.empty(0, int)
    own, expected, actual = np.empty((3, len(events), model.n_outputs))
    is_compared = np.empty(len(events), bool)
    probed, coverages = [], []
    for index, sides in enumerate(folds):
        probes, coverage = sides.probes()
        rows = np.flatnonzero(fold == index)
        # One call to each side, since a native scorer can take seconds to start.
        answers = _ask(sides, np.concatenate([probes, events[rows]]))
        own[rows], expected[rows], actual[rows], is_compared[rows] = (
            part[len(probes) :] for part in answers
        )
        kept = np.flatnonzero(answers.is_compared[: len(probes)])
        probed.append((probes[kept], answers.expected[kept], answers.actual[kept]))
        coverages.append(coverage)
    if sample and np.isnan(expected).all():
        raise KozaError("the source has no score for any of the events: all hold NaN or infinity")

    rows = np.flatnonzero(is_compared)
    compared = folds[0].comparison(events, expected, actual)
    return Trial(
        probes=folds[0].comparison(*map(np.concatenate, zip(*probed, strict=True))),
        probe_fold=np.repeat(np.arange(len(folds)), [len(each[0]) for each in probed]),
        coverage=_total([each for each in coverages if each]),
        events=compared if is_compared.all() else _part(compared, rows),
        rows=rows,
        fold=fold[rows],
        own=own[rows],
        n_left_out=len(events) - len(rows),
        rounding=_rounding(folds, sample, own) if sample else None,
    )


def _ask(sides: Sides, events: Events) -> _Answers:
    own, expected = sides.source_scores(events)
    if not (is_compared := is_scored(expected)).any():
        raise KozaError(f"{sides.source.name} gives NaN for every event")
    if sides.format.keeps_nan:  # then the file has promised NaN for these
        is_compared |= sides.model.missing.unscored(events)
    taken = events if is_compared.all() else events[is_compared]
    found = sides.comparison(taken, expected[is_compared], sides.file_scores(taken))
    actual = np.full_like(expected, np.nan)
    actual[is_compared] = found.actual
    return _Answers(own, expected, actual, is_compared)


def _rounding(folds: Sequence[Sides], sample: Sample, own: Scores) -> Rounding | None:
    """Only the original can say what it makes of float64; koza's evaluator rounds first."""
    if sample.given.dtype == np.float32 or not all(sides.source.native for sides in folds):
        return None
    is_changed = (sample.given != sample.events) & ~np.isnan(sample.events)
    is_rounded = is_changed.any(axis=1) & is_scored(own)
    if not is_rounded.any():
        return None
    exact = own.copy()
    for index, sides in enumerate(folds):
        if (rows := is_rounded & (sample.fold == index)).any():
            exact[rows] = sides.source.score(sample.given[rows])
    found = folds[0].comparison(sample.events, exact, own)
    return Rounding(int(is_rounded.sum()), int(found.is_wrong.sum()), found.max_difference)


def _part(found: Comparison, rows: NDArray[Any]) -> Comparison:
    return replace(
        found, events=found.events[rows], expected=found.expected[rows], actual=found.actual[rows]
    )


def _total(coverages: Sequence[Coverage]) -> Coverage | None:
    if not coverages:
        return None
    return Coverage(sum(each.probed for each in coverages), sum(each.cuts for each in coverages))
