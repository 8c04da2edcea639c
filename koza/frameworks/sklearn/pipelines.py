"""These functions put a pipeline's steps, or a lone transformer, in front of a source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError, listing, naming
from koza.frameworks import ReadInner
from koza.frameworks.sklearn.estimators import inputs_of, kind_of, transformed
from koza.frameworks.sklearn.features import Features
from koza.frameworks.sklearn.inexact import Inexact, resolve_inexact, with_formulas
from koza.frameworks.sklearn.scoring import nan_where_refused
from koza.frameworks.sklearn.steps import NamedEstimator, flattened
from koza.frameworks.sklearn.transformers import after_steps, require_dense, require_width
from koza.model import Forest, Model, Scorer, Source
from koza.model.arrays import Events, Scores, step_down, step_up, to_float32
from koza.model.building import clip, input_row
from koza.model.operators import Apply, Constant, Node, SumTrees, apply
from koza.model.rewrites.composition import inputs_that_take_nan, prepend, simplify
from koza.model.switch import Switch
from koza.model.traversal import ordered
from koza.spec.options import Options

_ARITHMETIC = ("add", "subtract", "multiply", "divide", "square", "minimum", "maximum", "inexact")
_TAKING_INFINITY = ("FunctionTransformer", "ColumnTransformer")
_MOVING_COLUMNS = ("ColumnTransformer", "PCA", "OneHotEncoder")


def read(pipeline: Any, options: Options, read_inner: ReadInner) -> Source:
    if not (all_steps := flattened(pipeline.steps)):
        raise KozaError("it has no steps")
    *steps, last = all_steps
    features = _features(all_steps, steps, options, 1)
    with naming(f"step {last.name!r}"):
        if isinstance(last.estimator, Model):
            raise KozaError("a pipeline must end in the fitted original, not in a koza model")
        arriving: Any = options.dtype and features.dtype.name
        inner = read_inner(last.estimator, Options(**vars(options) | {"dtype": arriving}))
    if not steps:
        return inner
    source = _behind(steps, features, inner, options)
    origin = replace(source.model.origin, kind=f"{source.model.origin.kind} in a Pipeline")
    return replace(source, model=replace(source.model, origin=origin))


def prepend_scaler(scaler: Any, source: Source, options: Options) -> Source:
    if not (steps := flattened([("scaler", scaler)])):
        return source
    model = source.model
    behind = _behind(steps, _features(steps, steps, options, model.n_inputs), source, options)
    new = behind.model
    if new.n_inputs != model.n_inputs or any(kind_of(s.estimator, _MOVING_COLUMNS) for s in steps):
        return behind
    if new.variables != model.variables and set(new.variables) == set(model.variables):
        raise KozaError(
            f"the scaler has its columns in the order {listing(new.variables)}, but the model in "
            f"{listing(model.variables)}; give the scaler with which the model was trained"
        )
    named = replace(new, inputs=new.inputs or model.inputs, input_shapes=model.input_shapes)
    return replace(behind, model=named)


def _features(
    fitted: Sequence[NamedEstimator], steps: Sequence[NamedEstimator], options: Options, width: int
) -> Features:
    """A `FunctionTransformer` needs no fit, so the first step that had one tells the width."""
    width = next(filter(None, (getattr(s.estimator, "n_features_in_", 0) for s in fitted)), width)
    dtype = np.dtype(options.dtype or "float64")
    return after_steps(steps, Features(input_row(width), (dtype,) * width))


def _behind(
    steps: Sequence[NamedEstimator], features: Features, inner: Source, options: Options
) -> Source:
    model, original, dtype = inner.model, inner.original, options.dtype or "float64"
    with naming(model.origin.kind):
        require_width(model.n_inputs, features.node.size)
        require_dense(features)
    notes = model.notes
    if _depends_on_type(features.node, model):
        if options.dtype is None:
            raise KozaError(
                "its steps round differently in float32 and in float64, which moves events across "
                'cuts; say in which type your events enter the pipeline, with dtype="float32" or '
                'dtype="float64" (--dtype)'
            )
        notes = (*notes, f"the cuts are exact for events that enter the Pipeline as {dtype}")
    columns = _clear_of_sentinels(features.node, model)
    graph = prepend(columns, model, takes_doubles=dtype == "float64")
    takes_nan = graph.missing.takes_nan & inputs_that_take_nan(
        features.refused_values, graph.n_inputs
    )
    learned = model.missing.learned or features.has_learned_nan
    missing = replace(graph.missing, takes_nan=takes_nan, learned=learned)
    graph = replace(graph, inputs=inputs_of(steps[0].estimator), missing=missing, notes=notes)
    return replace(
        inner,
        model=simplify(resolve_inexact(graph)),
        unreduced=with_formulas(graph),
        original=original and (lambda: _after_steps(steps, features, dtype, model, original())),
    )


def _depends_on_type(columns: Node, model: Model) -> bool:
    steps = ordered(columns)
    if any(isinstance(node, Inexact) and node.has_jumps for node in steps):
        return True
    if any(node.kind in _ARITHMETIC for node in steps):
        return any(isinstance(node, SumTrees | Switch) for node in model.nodes)
    # Without arithmetic, it matters only if a cut lies between the two roundings of a fill.
    forests = [node.trees for node in model.nodes if isinstance(node, SumTrees)]
    cuts = np.sort(np.hstack([[], *(t.double_cut for t in forests if t.double_cut is not None)]))
    for node in steps:
        match node:
            case Apply(function="fill", operands=(_, Constant(values=fill))):
                double, single = (cuts.searchsorted(x, "right") for x in (fill, to_float32(fill)))
                if np.any(double != single):
                    return True
    return False


def _clear_of_sentinels(x: Node, model: Model) -> Node:
    """LightGBM's range of zeros ends at a double, so keep those beside it from rounding into it."""
    if not (isinstance(model, Forest) and model.takes_doubles and model.missing.has_sentinel):
        return x
    low, high = model.missing.sentinel, model.missing.sentinel_end
    moved = apply("where", apply("less", x, low), clip(x, None, step_down(low)), x)
    moved = apply("where", apply("less", high, x), clip(x, step_up(high), None), moved)
    return apply("monotone_in", moved, x)


def _after_steps(
    steps: Sequence[NamedEstimator], features: Features, dtype: str, last: Model, scorer: Scorer
) -> Scorer:
    """Do what `Pipeline.predict` does, but for a last step of any framework."""

    def through(score: Callable[[Events], Scores]) -> Callable[[Events], Scores]:
        def score_raw(events: Events) -> Scores:
            values: Any = events.astype(dtype)
            scores = np.full((len(events), last.n_outputs), np.nan)
            # Leaving out the events that are known to raise an error spares the search for them.
            if len(rows := np.flatnonzero(~features.refused_values(values).any(axis=1))):
                values = values[rows]
                for step in steps:
                    values = transformed(step.estimator, values)
                values = values.astype(features.dtype)
                is_scored = ~last.missing.unscored(values)
                is_scored &= scorer.takes_infinity | ~np.isinf(values).any(axis=1)
                if is_scored.any():
                    scores[rows[is_scored]] = np.reshape(
                        score(values[is_scored]), (-1, last.n_outputs)
                    )
            return scores

        return nan_where_refused(score_raw, last.n_outputs)

    return replace(
        scorer,
        name=f"{scorer.name} after scikit-learn's preprocessing in {dtype}",
        score=through(scorer.score),
        margin=scorer.margin and through(scorer.margin),
        takes_infinity=scorer.takes_infinity
        and all(kind_of(s.estimator, _TAKING_INFINITY) for s in steps),
        takes_doubles=dtype == "float64",
    )
