"""These functions score probe events and the user's events with both the source and the file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.arrays import Events, Flags, Scores, to_float32
from koza.validation.comparison import Comparison
from koza.validation.cut_probes import Coverage
from koza.validation.limits import MAX_PROBED_CUTS
from koza.validation.sample import Sample
from koza.validation.scorer_pair import ScorerPair

_N_ROWS_LISTED = 1000


class Rounding(NamedTuple):
    """A file that takes only floats does this to the scores of events that are held in double."""

    rounded: int  # events that float32 cannot hold
    changed: int  # those whose score moves by more than the tolerance
    max_difference: float
    rows: list[int]  # of the first that change


@dataclass(frozen=True, eq=False)
class Results:
    """Probes and the user's events are held apart, so that neither widens the other's tolerance."""

    probes: Comparison
    probe_fold: NDArray[Any]  # of each probe event
    n_probes_left_out: int  # since the source has no score for them
    coverage: Coverage | None
    events: Comparison  # the user's, less those left out; perhaps none
    rows: NDArray[Any]  # the place of each among the user's events
    fold: NDArray[Any]  # of each
    own: Scores  # of each, as the source gives them
    n_left_out: int  # since the source has no score for them
    rounding: Rounding | None

    def first_failure(self) -> tuple[int, Comparison] | None:
        """Find a fold that fails, with the user's events if they show it, and else its probes."""
        for found, folds in ((self.events, self.fold), (self.probes, self.probe_fold)):
            if not found.passed:
                fold = int(folds[found.is_wrong].min())
                return fold, _part(found, folds == fold)
        return None


class _Answers(NamedTuple):
    """`actual` is NaN for the events that the file was not given."""

    own: Scores
    expected: Scores
    actual: Scores
    is_compared: Flags


def is_scored(scores: Scores) -> Flags:
    return np.asarray(~np.isnan(scores).any(axis=1))


def require_scores(of_probes: Scores, scorer: str) -> None:
    """Refuse a comparison that could not fail."""
    if not is_scored(of_probes).any():
        raise KozaError(
            f"{scorer} gives NaN for every event that koza tried, so nothing is checked"
        )


def compare_folds(
    folds: Sequence[ScorerPair], sample: Sample | None, max_cuts: int = MAX_PROBED_CUTS
) -> Results:
    model = folds[0].model
    events = sample.events if sample else np.empty((0, model.n_inputs), np.float32)
    if not folds[0].file.takes_doubles:
        events = to_float32(events)
    fold = sample.fold if sample else np.empty(0, int)
    own, expected, actual = np.empty((3, len(events), model.n_outputs))
    is_compared = np.empty(len(events), bool)
    probed, coverages, n_probes = [], [], 0
    for index, pair in enumerate(folds):
        rows = np.flatnonzero(fold == index)
        batches, coverage = pair.probes(max_cuts)
        *of_probes, answers = _ask_together(pair, [*batches, events[rows]])
        own[rows], expected[rows], actual[rows], is_compared[rows] = answers
        for probes, found in zip(batches, of_probes, strict=True):
            kept = found.is_compared
            folded = np.full(kept.sum(), index)
            probed.append((probes[kept], found.expected[kept], found.actual[kept], folded))
        coverages.append(coverage)
        n_probes += sum(map(len, batches))

    if sample:
        _require_any_score(expected)
    rows = np.flatnonzero(is_compared)
    compared = folds[0].comparison(events, expected, actual)
    *of_all_probes, probe_fold = map(np.concatenate, zip(*probed, strict=True))
    return Results(
        probes=folds[0].comparison(*of_all_probes),
        probe_fold=probe_fold,
        n_probes_left_out=n_probes - len(probe_fold),
        coverage=Coverage.total(coverages),
        events=compared if is_compared.all() else _part(compared, rows),
        rows=rows,
        fold=fold[rows],
        own=own[rows],
        n_left_out=len(events) - len(rows),
        rounding=_rounding(folds, sample, events, own) if sample else None,
    )


def compare_stored(folds: Sequence[ScorerPair], sample: Sample) -> Results:
    """Compare with the scores that came with the events. There are none for probe events."""
    assert sample.stored is not None
    own = np.empty_like(sample.stored)
    for index, pair in enumerate(folds):
        if (is_own := sample.fold == index).any():
            own[is_own] = pair.source.score(sample.events[is_own])
    _require_any_score(own)
    rows = np.flatnonzero(is_scored(own))
    compared = folds[0].comparison(sample.events, own, sample.stored)
    return Results(
        probes=_part(compared, rows[:0]),
        probe_fold=rows[:0],
        n_probes_left_out=0,
        coverage=None,
        events=_part(compared, rows),
        rows=rows,
        fold=sample.fold[rows],
        own=own[rows],
        n_left_out=len(own) - len(rows),
        rounding=None,
    )


def _require_any_score(scores: Scores) -> None:
    if np.isnan(scores).all():
        raise KozaError("the source has no score for any of the events: all hold NaN or infinity")


def _ask_together(pair: ScorerPair, batches: Sequence[Events]) -> list[_Answers]:
    """Make one call for each type of events, since a native scorer can take seconds to start."""
    answers: dict[int, _Answers] = {}
    for dtype in np.float32, np.float64:
        if places := [i for i, batch in enumerate(batches) if batch.dtype == dtype]:
            found = _ask(pair, np.concatenate([batches[i] for i in places]))
            ends = np.cumsum([len(batches[i]) for i in places])[:-1]
            parts = zip(*(np.split(field, ends) for field in found), strict=True)
            answers.update(zip(places, map(_Answers._make, parts), strict=True))
    require_scores(answers[0].expected, pair.source.name)
    return [answers[i] for i in range(len(batches))]


def _ask(pair: ScorerPair, events: Events) -> _Answers:
    own, expected = pair.source_scores(events)
    is_compared = is_scored(expected)
    if pair.format.keeps_nan:  # then the file has promised NaN for these
        is_compared |= pair.model.missing.unscored(events)
    actual = np.full_like(expected, np.nan)
    if is_compared.any():
        taken = events if is_compared.all() else events[is_compared]
        found = pair.comparison(taken, expected[is_compared], pair.file_scores(taken))
        actual[is_compared] = found.actual
    return _Answers(own, expected, actual, is_compared)


def _rounding(
    folds: Sequence[ScorerPair], sample: Sample, rounded: Events, own: Scores
) -> Rounding | None:
    given = sample.events
    can_differ = any(pair.source.takes_doubles or pair.source.native for pair in folds)
    if given.dtype == rounded.dtype or not can_differ:
        return None
    is_rounded = ((given != rounded) & ~np.isnan(given)).any(axis=1) & is_scored(own)
    if not is_rounded.any():
        return None
    exact = own.copy()
    for index, pair in enumerate(folds):
        if (rows := is_rounded & (sample.fold == index)).any():
            exact[rows] = pair.source.score(given[rows])
    found = folds[0].comparison(given, exact, own)
    changed = np.flatnonzero(found.is_wrong)
    listed = changed[:_N_ROWS_LISTED].tolist()
    return Rounding(int(is_rounded.sum()), len(changed), found.max_difference, listed)


def _part(found: Comparison, rows: NDArray[Any]) -> Comparison:
    return replace(
        found, events=found.events[rows], expected=found.expected[rows], actual=found.actual[rows]
    )
