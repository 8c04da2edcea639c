"""The values of the target columns decide what the network predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from koza.errors import KozaError, listing
from koza.model import ScoreKind
from koza.model.labels import label_text, signal_index
from koza.training.functions import Array
from koza.training.limits import MAX_CLASSES
from koza.training.losses import BINARY_ENTROPY, CROSS_ENTROPY, SQUARED_ERROR, Loss

_MOST_NUMBERED_CLASSES = 10  # more whole numbers than this are taken for a quantity


@dataclass(frozen=True, eq=False)
class Targets:
    score: ScoreKind
    loss: Loss
    values: Array  # (events, outputs); where there are `classes`, one column with the index
    output_names: tuple[str, ...]
    classes: tuple[str, ...] = ()

    def of(self, events: Array) -> Array:
        """Give the targets as (outputs, events), as the loss takes them."""
        values = self.values.take(events, axis=0).T
        if self.score is ScoreKind.MULTICLASS:
            return (values == np.arange(len(self.classes))[:, None]).astype(np.float32)
        return values

    def groups(self) -> list[Array]:
        """List the events of each class; without classes, all are in one group."""
        if not self.classes:
            return [np.arange(len(self.values))]
        return [np.flatnonzero(self.values == index) for index in range(len(self.classes))]

    def __str__(self) -> str:
        names = ", ".join(self.output_names)
        if self.score is ScoreKind.PROBABILITY:
            return f"{names}: the probability of class {self.classes[1]}, against {self.classes[0]}"
        return f"{names}: {_MEANINGS[self.score]}"


_MEANINGS = {
    ScoreKind.MULTICLASS: "one probability a class",
    ScoreKind.OUTPUTS: "independent probabilities",
    ScoreKind.REGRESSION: "regression",
}


def interpret(
    names: Sequence[str], values: Array, codes: Mapping[str, int], task: str | None, signal: object
) -> Targets:
    """`values` is (events, targets). Text is given there by its number in `codes`."""
    if (values == values[0]).all():
        only = next(iter(codes), label_text(values[0, 0]))
        raise KozaError(f"the target {names[0]!r} is {only} in all {len(values):,} events")
    targets = None
    if task != "regression":
        targets = _labels(names[0], values, codes, task, signal) if len(names) == 1 else None
        targets = targets or _flags(tuple(names), values)
    if targets is None and task == "classification":
        raise KozaError(f"to be classes, the targets {listing(names)} must each be 0 or 1")
    targets = targets or Targets(ScoreKind.REGRESSION, SQUARED_ERROR, values, tuple(names))
    if signal is not None and targets.score is not ScoreKind.PROBABILITY:
        raise KozaError(f"signal= is for one target with two classes, but here is {targets}")
    return targets


def _labels(
    name: str, values: Array, codes: Mapping[str, int], task: str | None, signal: object
) -> Targets | None:
    """Read one column as classes, if its values are such."""
    found = np.unique(values)
    is_numbering = len(found) <= _MOST_NUMBERED_CLASSES and (found == found.round()).all()
    if not (codes or task or is_numbering or len(found) == 2):
        return None
    if len(found) > MAX_CLASSES:
        raise KozaError(
            f"the target {name!r} has {len(found):,} classes; the limit is {MAX_CLASSES}"
        )
    if np.abs(found).max() >= 2**24:
        raise KozaError(f"the target {name!r} has labels that float32 cannot keep apart")
    by_class = dict(sorted(codes.items())) or {label_text(float(str(x))): x for x in found}
    classes = list(by_class)
    if len(classes) == 2 and signal_index(classes, signal) == 0:
        classes.reverse()
    indices = np.empty_like(values)
    for index, label in enumerate(classes):
        indices[values == by_class[label]] = index
    if len(classes) == 2:
        return Targets(ScoreKind.PROBABILITY, BINARY_ENTROPY, indices, (name,), tuple(classes))
    outputs = tuple(f"{name}_{label}" for label in classes)
    return Targets(ScoreKind.MULTICLASS, CROSS_ENTROPY, indices, outputs, tuple(classes))


def _flags(names: tuple[str, ...], values: Array) -> Targets | None:
    """Read several columns of 0 and 1, which are classes if each event has exactly one 1."""
    if not ((values == 0) | (values == 1)).all():
        return None
    if (values.sum(axis=1) != 1).any():
        return Targets(ScoreKind.OUTPUTS, BINARY_ENTROPY, values, names)
    indices = values @ np.arange(len(names), dtype=np.float32)[:, None]
    return Targets(ScoreKind.MULTICLASS, CROSS_ENTROPY, indices, names, names)
