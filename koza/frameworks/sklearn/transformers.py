"""Each step of a pipeline is a function from features to features."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils._set_output import _get_output_config

from koza.errors import KozaError, naming
from koza.frameworks.sklearn import encoders, nonlinear, scalers
from koza.frameworks.sklearn.estimators import kind_of, require_fitted, transformed
from koza.frameworks.sklearn.features import Features
from koza.frameworks.sklearn.inexact import Inexact
from koza.frameworks.sklearn.steps import NamedEstimator, flattened
from koza.model.arrays import to_float32
from koza.model.building import concatenate, dense, take
from koza.model.operators import Node, apply
from koza.model.traversal import ordered


def after_steps(steps: Iterable[NamedEstimator], features: Features) -> Features:
    for named in steps:
        with naming(named):
            step = named.estimator
            if (kind := kind_of(step, _STEPS)) is None:
                raise KozaError(f"this step is not supported; koza takes {', '.join(_STEPS)}")
            if kind != "FunctionTransformer":
                require_fitted(step, *_RESULTS)
                require_width(step.n_features_in_, features.node.size)
            require_dense(features)
            features = _STEPS[kind](step, features)
    return features


def require_dense(features: Features) -> None:
    if features.is_sparse:
        raise KozaError(
            "sparse columns are not supported, since scalers and XGBoost treat them otherwise; fit "
            "with OneHotEncoder(sparse_output=False) or ColumnTransformer(sparse_threshold=0)"
        )


def require_width(taken: int, given: int) -> None:
    if taken != given:
        raise KozaError(f"it takes {taken} columns, but the steps before it give {given}")


def _imputed(imputer: Any, features: Features) -> Features:
    x, dtype = features.node, features.dtype
    sentinel = _sentinel(imputer.missing_values, dtype)
    if np.isnan(sentinel):
        features = features._replace(has_learned_nan=True)
    else:
        features, x = features.without_nan(), _masked(x, sentinel, dtype)
    row = transformed(imputer, np.full((1, x.size), sentinel, dtype))[0]
    if row.dtype != dtype:
        raise KozaError(f"it turns {dtype} into {row.dtype}; fit it on plain numbers")
    flagged = imputer.indicator_.features_ if imputer.add_indicator else []
    fills, kept = row[: len(row) - len(flagged)], x
    if len(fills) < x.size:  # those that were empty in training are dropped
        kept = take(x, np.flatnonzero(~np.isnan(imputer.statistics_.astype(float))))
    flags = [apply("isnan", take(x, flagged))] if len(flagged) else []
    return features.becoming(concatenate([apply("fill", kept, fills), *flags]))


def _masked(x: Node, sentinel: float, dtype: np.dtype[Any]) -> Node:
    """Only "mask" fits into a forest or a network, but it compares in float32."""
    if dtype == np.float32 or all(node.kind in ("input", "rearrange") for node in ordered(x)):
        return apply("mask", x, sentinel, sentinel)
    return apply("where", apply("equal", x, sentinel), np.nan, x)


def _sentinel(missing_values: object, dtype: np.dtype[Any]) -> float:
    if not isinstance(missing_values, int | float | np.number):
        raise KozaError(f"missing_values={missing_values!r} is not supported; use NaN or a number")
    sentinel = float(np.array(missing_values, dtype))
    if not np.isnan(sentinel) and float(to_float32(sentinel)) != sentinel:
        raise KozaError(
            f"missing_values={sentinel!r} is not a float32, as koza's missing values are; if "
            'your events enter the pipeline as float32, say so with dtype="float32" (--dtype)'
        )
    return sentinel


def _side_by_side(transformer: Any, features: Features) -> Features:
    if transformer.transformer_weights:
        raise KozaError("transformer_weights is not supported")
    parts = []
    for name, part, _ in transformer.transformers_:
        if len(chosen := transformer._transformer_to_input_indices[name]) and part != "drop":
            given = Features(take(features.node, chosen), tuple(features.types[i] for i in chosen))
            parts.append(after_steps(flattened([(name, part)]), given))
    if not parts:
        raise KozaError("it drops all columns")
    types = tuple(each for part in parts for each in part.types)
    if _get_output_config("transform", transformer)["dense"] == "default":
        types = (np.result_type(*set(types)),) * len(types)
    return Features(
        concatenate([part.node for part in parts]),
        types,
        tuple(node for each in (features, *parts) for node in each.refusing_nan),
        transformer.sparse_output_,
        any(each.has_learned_nan for each in (features, *parts)),
    )


def _projected(pca: Any, features: Features) -> Features:
    projection = pca.components_.astype(np.float64)
    if pca.whiten:
        spread = np.sqrt(pca.explained_variance_)
        projection /= spread.clip(np.finfo(spread.dtype).eps)[:, None]
    # This is not quite 0 where the release projects a float32 mean on its own.
    bias = transformed(pca, pca.mean_[None].astype(np.float64))[0]

    def formula(x: Node) -> Node:
        return dense(x - pca.mean_, projection, bias)

    def own(x: Any) -> Any:
        return (x - pca.mean_) @ projection.T + bias  # unlike `transform`, this lets NaN through

    dtype = np.result_type(features.dtype, pca.components_.dtype)
    node = Inexact((features.node,), "PCA", own, dtype, formula, is_monotone=False)
    return features.without_nan().becoming(node, dtype)


_STEPS: dict[str, Callable[[Any, Features], Features]] = {
    **{kind: partial(scalers.scaled, kind) for kind in scalers.SCALERS},
    "SimpleImputer": _imputed,
    "ColumnTransformer": _side_by_side,
    "PCA": _projected,
    "FunctionTransformer": nonlinear.function_applied,
    "QuantileTransformer": nonlinear.quantiles_applied,
    "PowerTransformer": nonlinear.power_applied,
    "OneHotEncoder": encoders.one_hot,
    "OrdinalEncoder": encoders.ordinal,
}
_RESULTS = (
    *("scale_", "statistics_", "transformers_", "components_"),
    *("quantiles_", "lambdas_", "categories_"),
)
