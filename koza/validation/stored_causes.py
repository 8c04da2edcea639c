"""These tests tell why stored scores differ from a model's. Each gives a sentence, or None."""

from collections.abc import Iterator, Sequence

import numpy as np

from koza.model.arrays import Events, Flags, Scores, step_down, step_up, to_float32
from koza.model.expression import Expression
from koza.validation.causes import likely_cause, some_of
from koza.validation.comparison import Comparison
from koza.validation.limits import MAX_RETRIED_EVENTS, MAX_SWAPPED_INPUTS
from koza.validation.scorer_pair import ScorerPair

_MOST = 0.9  # of the events, for a cause that need not be the only one
_COARSE = 2e-3  # covers three decimals, and NanoAOD's ten bits

# Each of these expressions makes the model's score of a stored one that has this meaning.
_SCALES = {
    "({} + 1) / 2": "2p - 1, on TMVA's scale from -1 to 1, where the model's is p",
    "2 * {} - 1": "p, where the model's is 2p - 1, on TMVA's scale from -1 to 1",
    "1 / (1 + exp(-{}))": "the margin before the sigmoid",
    "1 / (1 + exp(-2 * {}))": "half of the margin before the sigmoid",
    "tanh({})": "the sum before TMVA's tanh",
    "1 - {}": "the probability of the background",
}


def stored_cause(
    pairs: Sequence[ScorerPair], fold: int, found: Comparison, column: str
) -> str | None:
    """Try what is usual for old ntuples, and then what is usual for files."""
    pair = pairs[fold]
    with np.errstate(all="ignore"):
        return (
            _other_scale(found, column)
            or _placeholder(found)
            or _other_fold(pairs, fold, found)
            or _other_events(found)
            or _few_digits(found)
            or likely_cause(pair, found)
            or _rounded_inputs(pair, found)
        )


def _share_alike(first: Scores, second: Scores, found: Comparison) -> float:
    return float((np.abs(first - second) <= 2 * found.allowed).all(axis=1).mean())


def _other_scale(found: Comparison, column: str) -> str | None:
    if found.is_wrong.mean() < 0.5 or not (rows := _besides_commonest(found)).any():
        return None
    for formula, meaning in _SCALES.items():
        rescaled = Expression(formula.format("x")).evaluate({"x": found.actual[rows, 0]})
        if _share_alike(np.c_[rescaled], found.expected[rows, :1], found) >= _MOST:
            return f'the stored score is {meaning}; hold the model to "{formula.format(column)}"'
    return None


def _besides_commonest(found: Comparison) -> Flags:
    """Leave out the commonest stored score, which may mark the events that were never scored."""
    values, counts = np.unique(found.actual[:, 0], return_counts=True)
    return np.asarray(
        (found.actual[:, 0] != values[counts.argmax()]) & ~np.isnan(found.actual[:, 0])
    )


def _placeholder(found: Comparison) -> str | None:
    values = np.unique(found.actual[found.is_wrong])
    if len(values) > 1 or found.is_wrong.all() or values[0] % 1 > 0:
        return None
    return (
        f"every event that differs has the stored score {values[0]:g}, so it was probably never "
        "scored; leave those out with selection= (--selection)"
    )


def _other_fold(pairs: Sequence[ScorerPair], fold: int, found: Comparison) -> str | None:
    rows = some_of(found.is_wrong, MAX_RETRIED_EVENTS)
    for other, pair in enumerate(pairs):
        scores = pair.model.predict(found.events[rows])
        if other != fold and _share_alike(scores, found.actual[rows], found) >= _MOST:
            return f"its stored scores are those of fold {other}'s model; check the folds' order"
    return None


def _other_events(found: Comparison) -> str | None:
    expected, actual = (each[np.argsort(each[:, 0])] for each in (found.expected, found.actual))
    if _share_alike(expected, actual, found) < 1:
        return None
    return "the same scores are stored for other events, as in a friend whose order has changed"


def _few_digits(found: Comparison) -> str | None:
    share = found.max_difference * found.tolerance / found.allowed
    is_shift = np.ptp(found.actual - found.expected) <= 2 * found.allowed
    if not share <= _COARSE or is_shift:
        return None
    enough = 10 ** np.ceil(np.log10(share))
    return (
        f"no score differs by more than {found.max_difference:.2g}, as when scores are added up in "
        f"float32 or stored with few digits; if that will do, give tolerance={enough:g} "
        "(--tolerance)"
    )


def _rounded_inputs(pair: ScorerPair, found: Comparison) -> str | None:
    """Test whether inputs within a float32 step of the stored ones give the stored scores."""
    rows = some_of(found.is_wrong, MAX_RETRIED_EVENTS * 8 // max(pair.model.n_inputs, 8) + 1)
    is_explained = np.zeros(rows.sum(), bool)
    for events in _neighbours(found.events[rows]):
        gaps = np.abs(pair.model.predict(events) - found.actual[rows])
        is_explained |= (gaps <= found.allowed).all(axis=1)
    if is_explained.mean() < _MOST:
        return None
    return (
        "the events that differ lie within one float32 step of a cut: the old program rounded "
        "an input or a cut in another way, or took < for <="
    )


def _neighbours(events: Events) -> Iterator[Events]:
    yield (rounded := to_float32(events))
    for step in step_down, step_up:
        yield (stepped := step(rounded))
        for index in range(min(events.shape[1], MAX_SWAPPED_INPUTS)):
            yield np.where(np.arange(events.shape[1]) == index, stepped, rounded)
