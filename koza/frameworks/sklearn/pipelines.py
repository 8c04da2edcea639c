"""Pipelines: the last step's model, with the steps before it folded in."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.frameworks.sklearn.columns import Columns, require_width
from koza.frameworks.sklearn.estimators import inputs_of, kind_of, require_fitted, transformed
from koza.frameworks.sklearn.steps import Step, flattened
from koza.model import Forest, Model, Network, Scorer, Source
from koza.model.arrays import Events, Scores
from koza.model.rewrites.inputs import prepared_forest, prepared_network, projected_network
from koza.spec.options import Options


def read(pipeline: Any, options: Options, read_inner: Callable[[Any, Options], Source]) -> Source:
    if not (all_steps := flattened(pipeline.steps)):
        raise KozaError("it has no steps")
    *steps, last = all_steps
    with naming(f"step {last.name!r}"):
        if isinstance(last.estimator, Model):
            raise KozaError("a pipeline must end in the fitted original, not in a koza model")
        inner = read_inner(last.estimator, options)
    if not steps:
        return inner
    if isinstance(inner.model, Forest):
        model: Model = _into_forest(steps, inner.model, options.dtype)
    else:
        assert isinstance(inner.model, Network)
        model = _into_network(steps, inner.model, options.dtype or "float64")
    origin = replace(model.origin, kind=f"{model.origin.kind} in a Pipeline")
    model = replace(model, origin=origin, inputs=inputs_of(steps[0].estimator))
    original = inner.original
    assert original is not None
    return Source(model, lambda: _after_steps(steps, original(), options.dtype or "float64"))


def _into_forest(steps: Sequence[Step], forest: Forest, dtype: str | None) -> Forest:
    columns = _columns(steps, forest, dtype or "float64")
    if dtype is not None:
        note = f"the cuts are exact for events that enter the Pipeline as {dtype}"
        return replace(prepared_forest(forest, columns.preparation), notes=(*forest.notes, note))
    if columns.scalers:
        raise _needs_dtype(type(columns.scalers[0]).__name__)
    # Without scalers, the type matters only if a cut lies between the two roundings of a fill.
    double = prepared_forest(forest, columns.preparation)
    single = prepared_forest(forest, _columns(steps, forest, "float32").preparation)
    if not np.array_equal(single.trees.nan_left, double.trees.nan_left):
        raise _needs_dtype("SimpleImputer")
    return double


def _needs_dtype(step: str) -> KozaError:
    return KozaError(
        f"its {step} rounds differently in float32 and in float64, which moves events across "
        'cuts; say in which type your events enter the pipeline, with dtype="float32" or '
        'dtype="float64" (--dtype)'
    )


def _into_network(steps: Sequence[Step], network: Network, dtype: str) -> Network:
    """From the end backwards: the steps after the last PCA, that PCA, and then those before it."""
    pcas = [index for index, step in enumerate(steps) if kind_of(step.estimator, ["PCA"])]
    start = pcas[-1] + 1 if pcas else 0
    if steps[start:]:
        columns = _columns(steps[start:], network, dtype)
        for scaler in columns.scalers:
            if getattr(scaler, "clip", False):
                raise KozaError(
                    f"{type(scaler).__name__}(clip=True) is not supported in front of a network"
                )
        network = prepared_network(network, columns.preparation)
    if not pcas:
        return network
    with naming(steps[start - 1]):
        network = _projected(steps[start - 1].estimator, network)
    return _into_network(steps[: start - 1], network, dtype)


def _projected(pca: Any, network: Network) -> Network:
    require_fitted(pca, "components_")
    projection = pca.components_.astype(np.float64)
    if pca.whiten:
        spread = np.sqrt(pca.explained_variance_)
        projection /= spread.clip(np.finfo(spread.dtype).eps)[:, None]
    _require_fit(len(projection), network)
    return projected_network(network, pca.mean_, projection)


def _columns(steps: Sequence[Step], model: Model, dtype: str) -> Columns:
    columns = Columns(steps, getattr(steps[0].estimator, "n_features_in_", 0), dtype)
    _require_fit(len(columns), model)
    return columns


def _require_fit(n_columns: int, model: Model) -> None:
    with naming(model.origin.kind):
        require_width(model.n_inputs, n_columns)


def _after_steps(steps: Sequence[Step], last: Scorer, dtype: str) -> Scorer:
    """What `Pipeline.predict` does, but for a last step of any framework."""

    def through(score: Callable[[Events], Scores]) -> Callable[[Events], Scores]:
        def score_raw(events: Events) -> Scores:
            values = events.astype(dtype)
            for step in steps:
                values = transformed(step.estimator, values)
            return score(values)

        return score_raw

    return replace(
        last,
        name=f"{last.name} after the Pipeline's own steps in {dtype}",
        score=through(last.score),
        margin=last.margin and through(last.margin),
        takes_infinity=False,
    )
