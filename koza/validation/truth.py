"""These functions turn a user's labels into what each output of a model should have said."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, listing
from koza.model import Model, ScoreKind
from koza.model.arrays import Flags, Floats
from koza.model.columns import caseless
from koza.model.labels import label_text, signal_index
from koza.validation.limits import MAX_CLASSES

Truth = Flags | Floats
"""This is (events, outputs): whether the event is of that class, or a regression's target."""


def truth_of(labels: NDArray[Any], model: Model, signal: object) -> Truth:
    """`labels` holds a class an event, or a column for each output."""
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    is_fractional = labels.dtype.kind == "f" and (labels != labels.round()).any()
    if model.score is ScoreKind.REGRESSION or (
        is_fractional and model.score in (ScoreKind.OUTPUTS, ScoreKind.MARGIN)
    ):
        return _targets(labels, model)
    if labels.ndim > 1:
        if not np.isin(flags := _targets(labels, model), (0, 1)).all():
            raise KozaError("labels with a column for each class must be 0 or 1")
        return flags == 1
    found, which = _distinct(labels)
    if model.n_outputs == 1:
        return np.array(_are_signal(found, model.classes, signal))[which, None]
    classes = class_names(model)
    if not model.classes and any(_position(label, model.outputs) is not None for label in found):
        classes = model.outputs  # as in TMVA, which names each output after its class
    outputs = [_position(label, classes) for label in found]
    if None in outputs:
        unknown = found[outputs.index(None)]
        raise KozaError(f"the label {unknown!r} is none of the model's classes {listing(classes)}")
    return np.array(outputs)[which, None] == np.arange(model.n_outputs)


def truth_of_signal(is_signal: Flags, model: Model, signal: object) -> Truth:
    """Label events that were given as signal and as background, whatever the model calls those."""
    if model.n_outputs == 1:
        return is_signal[:, None]
    if model.n_outputs > 2:
        raise KozaError(
            f"the model has {model.n_outputs} outputs, so its events need labels, "
            "not only signal and background"
        )
    return is_signal[:, None] == (np.arange(2) == signal_index(class_names(model), signal))


def class_names(model: Model) -> Sequence[str]:
    """Name the class of each of several outputs."""
    return model.classes or [str(index) for index in range(model.n_outputs)]


def _targets(labels: NDArray[Any], model: Model) -> Floats:
    try:
        targets = labels.astype(np.float64).reshape(len(labels), -1)
    except (TypeError, ValueError) as error:
        raise KozaError(f"this model's labels must be numbers: {error}") from error
    if targets.shape[1] != model.n_outputs:
        raise KozaError(
            f"the model has {model.n_outputs} outputs, but there are labels for {targets.shape[1]}"
        )
    if not (is_finite := np.isfinite(targets).all(axis=1)).all():
        raise KozaError(f"the label of event {is_finite.argmin()} is not a finite number")
    return targets


def _distinct(labels: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """List the labels that occur, and the index of each event's among them."""
    if labels.dtype == object:  # whose items numpy may be unable to sort
        seen: dict[object, int] = {}
        which = np.array([seen.setdefault(label, len(seen)) for label in labels])
        found = list(seen)
    else:
        found = list(distinct := np.unique(labels))
        which = np.searchsorted(distinct, labels)
    if len(found) > MAX_CLASSES:
        raise KozaError(f"the labels are not classes: they have {len(found):,} different values")
    return [label_text(label) for label in found], which


def _are_signal(found: list[str], classes: Sequence[str], signal: object) -> list[bool]:
    known = classes or (("0", "1") if signal is None else ())
    positions = [_position(label, known) for label in found]
    if None not in positions:
        return [position == 1 for position in positions]
    if len(found) > 2 and len(kinds := sorted({caseless(label) for label in found})) == 2:
        flags = _are_signal(kinds, classes, signal)
        return [flags[kinds.index(caseless(label))] for label in found]
    # Another spelling, such as 0 and 1 for a model that was trained on -1 and 1.
    if len(found) <= 2 and not {"", "nan", "None"} & set(found):
        names_a_label = not classes or _position(signal, found) is not None
        chosen = signal_index(found, signal if names_a_label else None)
        flags = [index == chosen for index in range(len(found))]
        if not classes or all(
            at in (None, flag) for at, flag in zip(positions, flags, strict=True)
        ):
            return flags
    theirs = f"the model's are {listing(classes)}" if classes else "the model tells two apart"
    raise KozaError(f"the labels hold the classes {listing(found)}, but {theirs}")


def _position(label: object, classes: Sequence[str]) -> int | None:
    try:
        return signal_index(classes, label)
    except KozaError:
        return None
