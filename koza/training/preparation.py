"""Raw events are checked, split and scaled to make a sample."""

from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.model import ScoreKind
from koza.training.functions import Array
from koza.training.losses import SQUARED_ERROR
from koza.training.reading import RawEvents
from koza.training.sample import Sample
from koza.training.scaling import Scaling, clip_range
from koza.training.settings import Settings
from koza.training.targets import Targets, interpret


def targets_of(raw: RawEvents, settings: Settings) -> Targets:
    """Interpret the targets of all events, so that the folds agree on their classes."""
    if names := raw.columns.target_names:
        targets = interpret(names, raw.targets, raw.codes, settings.task, settings.signal)
    else:
        outputs = tuple(f"{name}_reconstructed" for name in raw.columns.inputs)
        targets = Targets(ScoreKind.REGRESSION, SQUARED_ERROR, raw.inputs, outputs)
    if settings.balance and not targets.classes:
        raise KozaError(f"balance needs each event to be of one class, but here is {targets}")
    return targets


def prepare(
    raw: RawEvents,
    targets: Targets,
    fold: int | None,
    settings: Settings,
    random: np.random.Generator,
) -> Sample:
    """Scale the arrays of `raw` in place; or for a fold, a copy of all other folds' events."""
    columns = raw.columns
    present = [len(rows) > 0 for rows in targets.groups()]
    if fold is not None:
        raw, targets = _without_fold(raw, targets, fold)
    training, held_out = _split(targets, raw.event_ids, settings.held_out, random)
    for index, label in enumerate(targets.classes):
        if present[index] and not (targets.values[training, 0] == index).any():
            raise KozaError(f"no event of class {label} is left to train on; give more events")
    weights = None
    if columns.weight or settings.balance:
        weights = _normalised(raw, targets, training, held_out, settings.balance)

    minmax = settings.minmax_among(columns.inputs)
    scaling = Scaling.fit(raw.inputs, training, minmax=minmax, undefined=settings.markers)
    if scaling.is_constant.all():
        raise KozaError(f"every input is constant over the {len(training):,} training events")
    scaling.apply(raw.inputs)
    target_scaling = None if columns.targets else scaling
    if columns.targets and targets.score is ScoreKind.REGRESSION:
        _refuse_undefined(targets, settings.markers)
        target_scaling = Scaling.fit(targets.values, training)
        target_scaling.apply(targets.values)
    return Sample(
        raw.variables,
        raw.inputs,
        targets,
        weights,
        training,
        held_out,
        scaling,
        target_scaling,
        raw.is_per_object,
    )


def _without_fold(raw: RawEvents, targets: Targets, fold: int) -> tuple[RawEvents, Targets]:
    if not len(rows := np.flatnonzero(raw.folds != fold)):
        raise KozaError(
            f"has nothing to train on, since {raw.fold_by!r} gives it every event; choose another "
            "number of folds, or another event number"
        )
    raw = raw.take(rows)
    return raw, replace(targets, values=targets.values[rows] if raw.columns.targets else raw.inputs)


def _refuse_undefined(targets: Targets, markers: list[float]) -> None:
    """A regression would learn the mark as if it were a value."""
    for name, values in zip(targets.output_names, targets.values.T, strict=True):
        low, high = clip_range(values, markers)
        if len(marked := values[(values < low) | (values > high)]):
            raise KozaError(
                f"the target {name!r} is undefined in {len(marked):,} events, marked by "
                f"{marked[0]:g}; leave them out, or if that is a real value, name the marks with "
                "undefined= (--undefined)"
            )


def _split(
    targets: Targets, event_ids: Array | None, share: float, random: np.random.Generator
) -> tuple[Array, Array]:
    """Hold out the same share of each class, with at least one event of each on either side.

    Rows that have the same one of `event_ids` stay together.
    """
    is_held_out = np.zeros(len(targets.values) if event_ids is None else event_ids.max() + 1, bool)
    classes = targets.groups() if share else []
    for events in classes if event_ids is None else _events_by_class(classes, event_ids):
        size = min(max(round(share * len(events)), 1), max(len(events) - 1, 0))
        random.shuffle(events)
        is_held_out[events[:size]] = True
    if event_ids is not None:
        is_held_out = is_held_out[event_ids]
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def _events_by_class(classes: list[Array], event_ids: Array) -> list[Array]:
    """Count each event for the rarest class among its objects."""
    event_class = np.full(event_ids.max() + 1, -1)
    for index, rows in sorted(enumerate(classes), key=lambda pair: -len(pair[1])):
        event_class[event_ids[rows]] = index
    return [np.flatnonzero(event_class == index) for index in range(len(classes))]


def _normalised(
    raw: RawEvents, targets: Targets, training: Array, held_out: Array, balance: bool
) -> Array:
    """Give the weights a mean size of 1. The training events alone decide all factors."""
    weights = raw.weights[:, 0] if raw.columns.weight else np.ones(len(raw.inputs), np.float32)

    def positive_sum(what: str, rows: Array) -> float:
        if (total := float(weights[rows].sum(dtype=float))) <= 0 and len(rows):
            raise KozaError(
                f"the weights {raw.columns.weight!r} of the {what} add up to {total:g}; "
                "single weights may be negative, but their sum must be above 0"
            )
        return total

    positive_sum("training events", training)
    for index, label in enumerate(targets.classes):
        is_of_class = targets.values[:, 0] == index
        total = positive_sum(f"training events of class {label}", training[is_of_class[training]])
        if balance and total:
            weights[is_of_class] /= np.float64(total)
    positive_sum("held-out events", held_out)
    weights /= np.abs(weights[training]).mean(dtype=float)
    return weights
