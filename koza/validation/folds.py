"""Each event belongs to one fold, whose model must not have been trained on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koza.metrics.estimates import Estimate, loss
from koza.metrics.limits import MAX_CROSSED_SCORES, MIN_EVENTS_IN_FOLD
from koza.metrics.sampling import subsample
from koza.model import Model
from koza.model.arrays import Events, Scores
from koza.model.rewrites.forests import raw_inputs_of
from koza.model.switch import Switch
from koza.model.traversal import evaluate, ordered
from koza.validation.sample import Sample

_SIGMAS = 4  # that a fold must stand out by
_FAR_BETTER = 0.85  # its loss over the other folds'; honest trainings differ by a few per cent


@dataclass(frozen=True, eq=False)
class Folds:
    """These are the user's folds, those inside TMVA's CrossValidation, or else a single model."""

    models: tuple[Model, ...]
    inputs: list[int]  # of an event, those that the models take
    number: Callable[[Sample], NDArray[Any]]  # gives each event's fold

    @classmethod
    def of(cls, models: Sequence[Model]) -> Self:
        whole, last = models[0], models[0].nodes[-1]
        if len(models) == 1 and whole.origin.kind == "CrossValidation" and isinstance(last, Switch):
            number, row = last.operands
            if (inputs := raw_inputs_of(row)).min() >= 0:
                return cls(
                    last.branches,
                    inputs.tolist(),
                    lambda sample: evaluate(ordered(number), whole.as_events(sample.events)),
                )
        return cls(tuple(models), list(range(whole.n_inputs)), lambda sample: sample.fold)

    def __len__(self) -> int:
        return len(self.models)

    def predict(self, events: Events, fold: NDArray[Any]) -> Scores:
        """Score each event with the model of the given fold."""
        if len(self) == 1:
            return self.models[0].predict(events)
        scores = np.full((len(events), self.models[0].n_outputs), np.nan)
        for index, model in enumerate(self.models):
            if (rows := fold == index).any():
                scores[rows] = model.predict(events[rows][:, self.inputs])
        return scores

    def trained_on(self, sample: Sample) -> NDArray[Any]:
        """Fold i never saw the events that it scores, so each goes to the next fold, which did."""
        return (self.number(sample) + 1) % len(self)


def leak_warnings(folds: Folds, sample: Sample) -> list[str]:
    """Point out folds that seem to score their own training events.

    Weights are left out: they do not change who saw an event, and would blunt the test.
    """
    if len(folds) < 2 or sample.truth is None or not (losses := _cross_losses(folds, sample)):
        return []
    is_regression, places = sample.truth.dtype != bool, sorted({fold for fold, _ in losses})

    def text(value: float) -> str:
        return f"relative RMS error {value:.3g}" if is_regression else f"AUC {1 - value:.4f}"

    swapped: set[int] = set()
    for a, b in combinations(places, 2):
        # Neither a better model nor easier events move this sum; only having seen the events does.
        on_a, on_b = ((losses[i, j] - losses[i, i]).measured for i, j in ((a, b), (b, a)))
        if on_a.value + on_b.value > _SIGMAS * np.hypot(on_a.error, on_b.error) + 1e-9:
            swapped |= {a, b}
    own = {fold: losses[fold, fold].measured for fold in places}
    warnings = []
    for fold, found in own.items():
        others = sorted(each for other, each in own.items() if other != fold)
        usual = others[(len(others) - 1) // 2]
        if fold in swapped:
            unseen = max(losses[fold, other].value for other in places if other != fold)
            warnings.append(
                f"fold {fold} seems to score its own training events: {text(found.value)} on "
                f"them, where another fold's model gets {text(unseen)}. Model i must not be "
                f"trained on events whose number modulo {len(folds)} is i: check the folds' order"
            )
        elif found.value < min(
            _FAR_BETTER * usual.value, usual.value - _SIGMAS * np.hypot(found.error, usual.error)
        ):
            warnings.append(
                f"fold {fold} may score its own training events: {text(found.value)} on them, "
                f"against {text(usual.value)} in the other folds. Check which events it was "
                "trained on, and that the other folds' training went well"
            )
    return warnings


def _cross_losses(folds: Folds, sample: Sample) -> dict[tuple[int, int], Estimate]:
    """Map a fold and a model to the loss of that model on that fold's events."""
    assert sample.truth is not None
    chosen, _ = subsample(sample.truth, MAX_CROSSED_SCORES // len(folds))
    events, truth, fold = sample.events[chosen], sample.truth[chosen], folds.number(sample)[chosen]
    scores = np.array([folds.predict(events, np.full(len(events), i)) for i in range(len(folds))])
    is_scored = np.isfinite(scores).all(axis=(0, 2))
    rows = {i: np.flatnonzero(is_scored & (fold == i)) for i in range(len(folds))}
    counts = np.array([_n_in_rarer_class(truth[each]) for each in rows.values()])
    outputs = counts.max(axis=0) >= 2 * MIN_EVENTS_IN_FOLD
    usable = [i for i in rows if outputs.any() and counts[i, outputs].min() >= MIN_EVENTS_IN_FOLD]
    return {
        (i, j): loss(
            truth[rows[i]][:, outputs], scores[j, rows[i]][:, outputs], np.ones(len(rows[i]))
        )
        for i in usable
        for j in usable
        if len(usable) > 1
    }


def _n_in_rarer_class(truth: NDArray[Any]) -> NDArray[Any]:
    if truth.dtype != bool:
        return np.full(truth.shape[1], len(truth))
    return np.asarray(np.minimum(truth.sum(axis=0), (~truth).sum(axis=0)))
