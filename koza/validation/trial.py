"""Scoring probe events and the user's events on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.arrays import Scores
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


def run_trial(folds: Sequence[Sides], sample: Sample | None) -> Trial:
    model = folds[0].model
    events = sample.events if sample else np.empty((0, model.n_inputs), np.float32)
    own, expected, actual = np.full((3, len(events), model.n_outputs), np.nan)
    fold_of = np.zeros(len(events), int)
    is_compared = np.zeros(len(events), bool)
    probed, coverages = [], []
    for index, (sides, rows) in enumerate(by_fold(folds, sample)):
        probes, coverage = sides.probes()
        n = len(probes)
        # One call to each side, since a native scorer can take seconds to start.
        both = np.concatenate([probes, events[rows]])
        own_scores, wanted = sides.source_scores(both)
        is_taken = ~np.isnan(wanted).any(axis=1)
        if sides.format.keeps_nan:
            is_taken |= model.missing.unscored(both)
        if not is_taken.any():
            raise KozaError(f"{sides.source.name} gives NaN for every event")
        taken = both if is_taken.all() else both[is_taken]
        got = sides.comparison(taken, wanted[is_taken], sides.file_scores(taken)).actual
        n_taken = is_taken[:n].sum()
        probed.append((taken[:n_taken].copy(), wanted[:n][is_taken[:n]], got[:n_taken]))
        coverages.append(coverage)
        own[rows], expected[rows], is_compared[rows] = own_scores[n:], wanted[n:], is_taken[n:]
        actual[rows[is_taken[n:]]], fold_of[rows] = got[n_taken:], index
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
        fold=fold_of[rows],
        own=own[rows],
        n_left_out=len(events) - len(rows),
        rounding=_rounding(folds, sample, own) if sample else None,
    )


def by_fold(folds: Sequence[Sides], sample: Sample | None) -> Iterator[tuple[Sides, NDArray[Any]]]:
    """Each fold with the rows of its events."""
    for index, sides in enumerate(folds):
        if sample is None or sample.numbers is None:
            yield sides, np.arange(len(sample.events) if sample else 0)
        else:
            yield sides, np.flatnonzero(sample.numbers % len(folds) == index)


def _rounding(folds: Sequence[Sides], sample: Sample, own: Scores) -> Rounding | None:
    """Only the original can say what it makes of float64; koza's evaluator rounds first."""
    if sample.given.dtype == np.float32 or not all(sides.source.native for sides in folds):
        return None
    is_changed = (sample.given != sample.events) & ~np.isnan(sample.events)
    is_rounded = is_changed.any(axis=1) & ~np.isnan(own).any(axis=1)
    if not is_rounded.any():
        return None
    exact = own.copy()
    for sides, rows in by_fold(folds, sample):
        if len(rows := rows[is_rounded[rows]]):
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
