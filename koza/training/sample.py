"""The events as training takes them: checked, split and scaled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from koza.errors import KozaError, listing, suggestion
from koza.model import Score, Variable
from koza.training.formula import quoted
from koza.training.functions import Array
from koza.training.losses import SQUARED_ERROR
from koza.training.reading import RawEvents
from koza.training.scaling import Scaling
from koza.training.targets import Targets, interpret

if TYPE_CHECKING:
    from koza.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Sample:
    variables: tuple[Variable, ...]
    inputs: Array  # (events, inputs), scaled
    targets: Targets  # for a formula without any, the inputs
    weights: Array | None  # (events,), of mean size 1 over the training events
    training: Array  # the numbers of the events
    held_out: Array
    input_scaling: Scaling
    target_scaling: Scaling | None  # of a regression

    @property
    def is_supervised(self) -> bool:
        return self.targets.values is not self.inputs

    def weights_of(self, events: Array) -> Array:
        return np.ones(len(events), np.float32) if self.weights is None else self.weights[events]

    def mean_targets(self) -> Array:
        """The weighted means over the training events."""
        total, total_weight = np.zeros(len(self.targets.output_names)), 0.0
        for events in np.array_split(self.training, len(self.training) * len(total) // 2**18 + 1):
            weights = self.weights_of(events).astype(np.float64)
            total += self.targets.of(events) @ weights
            total_weight += weights.sum()
        return total / total_weight


def digest(raw: RawEvents) -> str:
    """What tells these events from any others."""
    running = sha256()
    for matrix in (raw.inputs, raw.targets, raw.weights):
        running.update(matrix.ravel().data)
    return running.hexdigest()


def prepare(raw: RawEvents, settings: "Settings", random: np.random.Generator) -> Sample:
    """It takes over the arrays of `raw`, and scales them in place."""
    columns = raw.columns
    if columns.targets:
        targets = interpret(columns.targets, raw.targets, raw.codes, settings.task, settings.signal)
        _refuse_leaks(raw, targets)
    else:
        names = tuple(f"{name}_reconstructed" for name in columns.inputs)
        targets = Targets(Score.REGRESSION, SQUARED_ERROR, raw.inputs, names)
    training, held_out = _split(targets, settings.held_out, random)
    weights = _normalised(raw, targets, training, held_out) if columns.weight else None

    minmax = _minmax_columns(settings.scaling, columns.inputs)
    scaling = Scaling.fit(raw.inputs, training, minmax=minmax, undefined=settings.undefined)
    if scaling.is_constant.all():
        raise KozaError(f"every input is constant over the {len(training):,} training events")
    scaling.apply(raw.inputs)
    target_scaling = None if columns.targets else scaling
    if columns.targets and targets.score is Score.REGRESSION:
        target_scaling = Scaling.fit(targets.values, training)
        target_scaling.apply(targets.values)
    return Sample(
        raw.variables, raw.inputs, targets, weights, training, held_out, scaling, target_scaling
    )


def _refuse_leaks(raw: RawEvents, targets: Targets) -> None:
    if targets.score is Score.REGRESSION:
        return
    labels = [column for column in targets.values.T if column.min() < column.max()]
    leaks = [
        name
        for name, x in zip(raw.columns.inputs, raw.inputs.T, strict=True)
        if name in raw.columns.starred
        # A few of the events nearly always show an overlap, and spare the look at all.
        and any(_separates(x[::97], y[::97]) and _separates(x, y) for y in labels)
    ]
    if leaks:
        raise KozaError(
            f"* brings in {listing(leaks)}, and a cut on one of these alone separates the classes "
            "perfectly, as a weight or a truth label would. Add to the formula: "
            f"{' '.join(f'- {quoted(name)}' for name in leaks)} (or + for an input that is meant)"
        )


def _separates(values: Array, labels: Array) -> bool:
    groups = (values[labels == label] for label in np.unique(labels))
    ranges = sorted((group.min(), group.max()) for group in groups)
    return all(below[1] < above[0] for below, above in pairwise(ranges))


def _split(targets: Targets, share: float, random: np.random.Generator) -> tuple[Array, Array]:
    """The same share of each class is held out, and at least one event of each on either side."""
    is_held_out = np.zeros(len(targets.values), bool)
    for events in targets.groups() if share else ():
        size = min(max(round(share * len(events)), 1), max(len(events) - 1, 0))
        random.shuffle(events)
        is_held_out[events[:size]] = True
    index = np.min_scalar_type(-len(is_held_out))
    return np.flatnonzero(~is_held_out).astype(index), np.flatnonzero(is_held_out).astype(index)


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


def _minmax_columns(scaling: str | Mapping[str, str], names: Sequence[str]) -> set[int]:
    methods = scaling if isinstance(scaling, Mapping) else dict.fromkeys(names, scaling)
    for name, method in methods.items():
        if name not in names:
            raise KozaError(f"scaling names {name!r}, which is no input; {suggestion(name, names)}")
        if method not in ("standard", "minmax"):
            raise KozaError(f"a scaling is 'standard' or 'minmax', not {method!r}")
    return {index for index, name in enumerate(names) if methods.get(name) == "minmax"}
