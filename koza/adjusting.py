"""The options that mean the same for every source: names, the signal class, missing values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Events, Scores, to_float32
from koza.model.base import Model
from koza.model.description import Score, Variable
from koza.model.forest import Forest
from koza.model.labels import label_text, signal_index
from koza.model.missing import Missing
from koza.model.network import Layer, Network
from koza.model.source import Scorer, Source
from koza.options import Options


def apply_options(source: Source, options: Options, *, is_fresh: bool = True) -> Source:
    """The source as the user means it. A fresh one has its classes in the framework's order."""
    model = source.model
    changes: dict[str, Any] = {}
    if options.variables is not None:
        changes["inputs"] = _inputs(model, options.variables)
    if options.outputs is not None:
        changes["output_names"] = tuple(_as_list("outputs", options.outputs))
    if options.missing is not None:
        changes["missing"] = _with_sentinel(model.missing, options.missing)
        changes["reference"] = None
    if changes:
        model = replace(model, **changes)
    is_flipped = (is_fresh or options.signal is not None) and _signal_is_first(
        model, options.signal
    )
    if is_flipped:
        model = _flipped(model)
    if (original := source.original) is None:
        return replace(source, model=model)
    return replace(
        source, model=model, original=lambda: _adapted(original(), source.model, model, is_flipped)
    )


def _as_list(option: str, names: Sequence[Any]) -> list[Any]:
    if isinstance(names, str | set | frozenset) or not np.iterable(names):
        raise KozaError(f"{option} must be a list of names in order, not {names!r}")
    if not (listed := [str(name) if isinstance(name, str) else name for name in names]):
        raise KozaError(f"{option} is empty")
    return listed


def _inputs(model: Model, variables: Sequence[Any]) -> tuple[Variable, ...]:
    known = {variable.name: variable for variable in model.inputs}
    inputs: list[Variable] = []
    for position, entry in enumerate(_as_list("variables", variables)):
        match entry:
            case str():
                variable = known.get(entry, Variable(entry))
            case (str() as name, "F" | "I" | "D" as letter):
                variable = Variable(str(name), letter)
            case _:
                raise KozaError(
                    f"a variable is a name, or a name and one of 'F', 'I' and 'D', not {entry!r}"
                )
        # Other names rename the inputs; the model's own names in other places are a mistake.
        if variable.name in known and len(variables) == len(known):
            own_position = model.variables.index(variable.name)
            if own_position != position and variable.name not in (v.name for v in inputs):
                raise KozaError(
                    f"the order of variables contradicts the model's own: {variable.name!r} is "
                    f"given as input {position}, but the model was trained with it as input "
                    f"{own_position}"
                )
        inputs.append(variable)
    return tuple(inputs)


def _with_sentinel(missing: Missing, number: float) -> Missing:
    try:
        sentinel = to_float32(float(number))
    except (TypeError, ValueError):
        raise KozaError(f"missing must be a number, not {number!r}") from None
    if np.isnan(sentinel):
        return replace(missing, sentinel_unknown=False)
    if np.isinf(sentinel):
        raise KozaError(f"missing must be NaN or a finite float32, not {number!r}")
    if not missing.takes_nan.any() and not missing.has_sentinel:
        raise KozaError(
            f"missing={number:g} asks to treat that number as the source treats NaN, but this "
            f"source has no score for NaN; without missing=, {number:g} is an ordinary number, "
            "as it was in training"
        )
    if (is_other := (sentinel < missing.sentinel) | (sentinel > missing.sentinel_end)).any():
        own = missing.sentinel[is_other][0]
        raise KozaError(f"missing={number:g} contradicts the model's own missing value, {own:g}")
    added = np.where(missing.takes_nan, sentinel, np.float32(np.nan))
    return replace(
        missing,
        sentinel=np.fmin(missing.sentinel, added),
        sentinel_end=np.fmax(missing.sentinel_end, added),
        sentinel_unknown=False,
    )


def _signal_is_first(model: Model, signal: object) -> bool:
    if model.n_outputs > 1 or not (model.score.is_binary or model.score is Score.MARGIN):
        return False
    if model.classes:
        return signal_index(model.classes, signal) == 0
    # A source without labels was trained on 0 and 1. Any other name is that of the user's labels.
    return signal is not None and label_text(signal).casefold() in ("0", "false")


def _flipped(model: Model) -> Model:
    """The same classifier with the other class as its signal."""
    model = replace(model, classes=model.classes[::-1] or ("1", "0"), reference=None)
    if isinstance(model, Forest) and model.score is not Score.RESPONSE:
        is_average = model.score is Score.PROBABILITY and model.link is Activation.LINEAR
        trees = replace(model.trees, value=0.0 - model.trees.value)
        return replace(model, trees=trees, offset=float(is_average) - model.offset)
    if isinstance(model, Network) and model.layers[-1].activation is Activation.SIGMOID:
        *hidden, last = model.layers
        return replace(model, layers=(*hidden, Layer(-last.weights, -last.bias, last.activation)))
    raise KozaError("this model's signal class is fixed; leave signal= out")


def _adapted(scorer: Scorer, before: Model, after: Model, is_flipped: bool) -> Scorer:
    """The original's scorer under the same options, with NaN for the events that it refuses."""
    added = np.where(np.isnan(before.missing.sentinel), after.missing.sentinel, np.nan)

    def adapt(score: Callable[[Events], Scores], flip_around: float) -> Callable[[Events], Scores]:
        def adapted(events: Events) -> Scores:
            is_scored = ~after.missing.unscored(events)
            if not scorer.takes_infinity:
                is_scored &= ~np.isinf(events).any(axis=1)
            scores = np.full((len(events), after.n_outputs), np.nan)
            if is_scored.any():
                taken = events[is_scored]
                taken[taken == added] = np.nan
                scores[is_scored] = np.reshape(score(taken), (len(taken), after.n_outputs))
            return flip_around - scores if is_flipped else scores

        return adapted

    return replace(
        scorer,
        score=adapt(scorer.score, 0.0 if after.score is Score.MARGIN else 1.0),
        margin=scorer.margin and adapt(scorer.margin, 0.0),
        variables=(),
    )
