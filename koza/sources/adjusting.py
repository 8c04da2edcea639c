"""These options mean the same for every source: names, the signal class, missing values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.model import ScoreKind
from koza.model.activations import Activation
from koza.model.arrays import Events, Scores, to_float32
from koza.model.base import Model
from koza.model.description import Variable
from koza.model.forest import Forest
from koza.model.graph import Graph, infer_score
from koza.model.labels import signal_index
from koza.model.layer import Layer
from koza.model.missing import Missing
from koza.model.network import Network
from koza.model.rewrites.composition import simplify
from koza.model.source import Scorer, Source
from koza.sources.objects import flattened
from koza.spec.options import Options


def apply_options(source: Source, options: Options, *, has_labels: bool = False) -> Source:
    """Give the source as the user means it. Where events have labels, `signal` may name one."""
    if options.link is not None:
        source = _with_link(source, Activation(options.link))
    model = source.model
    changes: dict[str, Any] = {}
    if isinstance(variables := options.variables, Mapping):
        variables, notes = flattened(model, variables)
        changes["notes"] = (*model.notes, *notes)
    if variables is not None:
        changes["inputs"] = _inputs(model, variables)
    if options.outputs is not None:
        changes["output_names"] = tuple(options.outputs)
        for own in (model.output_names, model.classes if model.n_outputs > 1 else ()):
            _require_own_order("output", options.outputs, own)
    if options.missing is not None:
        changes["missing"] = _with_sentinel(model.missing, options.missing)
        changes["reference"] = None
    if changes:
        model = replace(model, **changes)
    if is_flipped := _must_flip(source, options.signal, has_labels):
        model = _flipped(model)
    if (original := source.original) is None:
        return replace(source, model=model)
    return replace(
        source, model=model, original=lambda: _adapted(original(), source.model, model, is_flipped)
    )


def _with_link(source: Source, link: Activation) -> Source:
    model, original = source.model, source.original
    if model.score not in (ScoreKind.MARGIN, ScoreKind.REGRESSION, ScoreKind.OUTPUTS):
        raise KozaError(f"link= follows logits or a plain sum, but the score is {model.score.text}")
    if link is Activation.SOFTMAX and model.n_outputs == 1:
        raise KozaError('a softmax of one output is always 1; use link="sigmoid"')
    output = link.build(model.nodes[-1])
    score = infer_score(output)
    if model.n_outputs == 1 and link is Activation.TANH:
        score = ScoreKind.RESPONSE
    elif score is ScoreKind.PROBABILITY and isinstance(model, Forest):
        score = ScoreKind.BOOSTED

    def linked() -> Scorer:
        assert original
        scorer = original()
        return replace(
            scorer,
            name=f"{scorer.name} with a {link}",
            score=lambda x: link.apply(np.reshape(scorer.score(x), (len(x), -1))),
        )

    graph = Graph.like(model, output, score=score, reference=None)
    return replace(source, model=simplify(graph), original=original and linked)


def _inputs(model: Model, variables: Sequence[Any]) -> tuple[Variable, ...]:
    known = {variable.name: variable for variable in model.inputs}
    inputs: list[Variable] = []
    for entry in variables:
        match entry:
            case str():
                variable = known.get(entry, Variable(entry))
            case (str() as name, "F" | "I" | "D" as letter):
                variable = known.get(name, Variable(str(name)))._replace(type=letter)
            case _:
                raise KozaError(
                    f"a variable is a name, or a name and one of 'F', 'I' and 'D', not {entry!r}"
                )
        inputs.append(variable)
    _require_own_order("variable", [variable.name for variable in inputs], model.variables)
    return tuple(inputs)


def _require_own_order(kind: str, names: Sequence[str], own: Sequence[str]) -> None:
    """Other names rename; the model's own names in other places are a mistake."""
    if len(names) != len(own) or len(set(map(str, names))) != len(names):
        return  # the model says what is wrong with those
    own_position = {name: position for position, name in enumerate(own)}
    for position, name in enumerate(names):
        if own_position.get(str(name), position) != position:
            raise KozaError(
                f"the order of {kind}s contradicts the model's own: {name!r} is given as {kind} "
                f"{position}, but the model was trained with it as {kind} {own_position[str(name)]}"
            )


def _with_sentinel(missing: Missing, number: float | str) -> Missing:
    if str(number).lower() == "none":  # then NaN gets no score, in any format
        return Missing(np.zeros_like(missing.takes_nan), missing.sentinel, missing.sentinel_end)
    try:
        sentinel = to_float32(number := float(number))
    except (TypeError, ValueError):
        raise KozaError(f"missing must be a number or 'none', not {number!r}") from None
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


def _must_flip(source: Source, signal: object, has_labels: bool) -> bool:
    """Tell whether the signal is the class that the model scores low."""
    model = source.model
    if model.n_outputs > 1 or (signal is None and (source.has_chosen_signal or not model.classes)):
        return False
    if model.classes:
        return signal_index(model.classes, signal) == 0
    try:
        return signal_index(("0", "1"), signal) == 0
    except KozaError:
        if has_labels:
            return False
        raise KozaError(
            f"the model keeps no class labels, so koza cannot tell whether it scores {signal!r} "
            "high or low; leave signal= out to keep its score, or give signal=0 to turn it round"
        ) from None


def _flipped(model: Model) -> Model:
    """Make the same classifier with the other class as its signal."""
    model = replace(model, classes=model.classes[::-1] or ("1", "0"), reference=None)
    if isinstance(model, Forest) and model.score not in (ScoreKind.RESPONSE, ScoreKind.REGRESSION):
        is_average = model.score is ScoreKind.PROBABILITY and model.link is Activation.LINEAR
        trees = replace(model.trees, value=0.0 - model.trees.value)
        return replace(model, trees=trees, offset=float(is_average) - model.offset)
    if isinstance(model, Network) and model.layers[-1].activation is Activation.SIGMOID:
        *hidden, last = model.layers
        return replace(model, layers=(*hidden, Layer(-last.weights, -last.bias, last.activation)))
    is_probability = model.score.is_binary and model.score is not ScoreKind.RESPONSE
    if is_probability or model.score is ScoreKind.MARGIN:
        return simplify(Graph.like(model, float(is_probability) - model.nodes[-1]))
    raise KozaError(f"signal= cannot turn this model's score round: it is {model.score.text}")


def _adapted(scorer: Scorer, before: Model, after: Model, is_flipped: bool) -> Scorer:
    """Put the original's scorer under the same options, with NaN for events that it refuses."""
    added = np.where(np.isnan(before.missing.sentinel), after.missing.sentinel, np.nan)

    def adapt(score: Callable[[Events], Scores], flip_around: float) -> Callable[[Events], Scores]:
        def adapted(events: Events) -> Scores:
            is_scored = ~after.missing.unscored(events)
            if not scorer.takes_infinity:
                is_scored &= ~np.isinf(events).any(axis=1)
            scores = np.full((len(events), after.n_outputs), np.nan)
            if is_scored.any():
                taken = events[is_scored]
                taken[to_float32(taken) == added] = np.nan
                scores[is_scored] = np.reshape(score(taken), (len(taken), after.n_outputs))
            return flip_around - scores if is_flipped else scores

        return adapted

    return replace(
        scorer,
        score=adapt(scorer.score, 0.0 if after.score is ScoreKind.MARGIN else 1.0),
        margin=scorer.margin and adapt(scorer.margin, 0.0),
        variables=(),
    )
