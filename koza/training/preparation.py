"""Raw events are checked, split and scaled to make a sample."""

import numpy as np

from koza.errors import KozaError
from koza.model import ScoreKind
from koza.training.functions import Array
from koza.training.leaks import refuse_leaks
from koza.training.losses import SQUARED_ERROR
from koza.training.reading import RawEvents
from koza.training.sample import Sample
from koza.training.scaling import Scaling, clip_range
from koza.training.settings import Settings
from koza.training.targets import Targets, interpret


def prepare(raw: RawEvents, settings: Settings, random: np.random.Generator) -> Sample:
    """Take over the arrays of `raw`, and scale them in place."""
    columns = raw.columns
    if columns.targets:
        targets = interpret(columns.targets, raw.targets, raw.codes, settings.task, settings.signal)
    else:
        names = tuple(f"{name}_reconstructed" for name in columns.inputs)
        targets = Targets(ScoreKind.REGRESSION, SQUARED_ERROR, raw.inputs, names)
    refuse_leaks(raw, targets)
    training, held_out = _split(targets, settings.held_out, random)
    weights = _normalised(raw, targets, training, held_out) if columns.weight else None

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
        raw.variables, raw.inputs, targets, weights, training, held_out, scaling, target_scaling
    )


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


def _split(targets: Targets, share: float, random: np.random.Generator) -> tuple[Array, Array]:
    """The same share of each class is held out, and at least one event of each on either side."""
    is_held_out = np.zeros(len(targets.values), bool)
    for events in targets.groups() if share else ():
        size = min(max(round(share * len(events)), 1), max(len(events) - 1, 0))
        random.shuffle(events)
        is_held_out[events[:size]] = True
    return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def _normalised(raw: RawEvents, targets: Targets, training: Array, held_out: Array) -> Array:
    weights = raw.weights[:, 0]
    parts = {"training events": training, "held-out events": held_out}
    for index, label in enumerate(targets.classes):
        parts[f"training events of class {label}"] = training[targets.values[training, 0] == index]
    for what, events in parts.items():
        if len(events) and (total := weights[events].sum(dtype=float)) <= 0:
            raise KozaError(
                f"the weights {raw.columns.weight!r} of the {what} add up to {total:g}; "
                "single weights may be negative, but their sum must be above 0"
            )
    weights /= np.abs(weights[training]).mean(dtype=float)
    return weights
