"""The scalers shift, stretch and clip each column, and round after every operation."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from koza.frameworks.sklearn.estimators import transformed
from koza.frameworks.sklearn.features import Features
from koza.model.building import clip
from koza.model.operators import Node, apply

# Each scaler applies these functions in turn, with these second operands.
SCALERS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "StandardScaler": lambda s: {
        "subtract": s.mean_ if s.with_mean else 0,
        "divide": s.scale_ if s.with_std else 1,
    },
    "RobustScaler": lambda s: {
        "subtract": s.center_ if s.with_centering else 0,
        "divide": s.scale_ if s.with_scaling else 1,
    },
    "MinMaxScaler": lambda s: {"multiply": s.scale_, "add": s.min_},
    "MaxAbsScaler": lambda s: {"divide": s.scale_},
}
_INVERSES = {"subtract": "add", "divide": "multiply", "multiply": "divide", "add": "subtract"}


def scaled(kind: str, scaler: Any, features: Features) -> Features:
    x = features.node
    for function, operand in SCALERS[kind](scaler).items():
        is_rounded = kind == "StandardScaler" and _rounds_its_statistics()
        statistic = np.asarray(operand, features.dtype if is_rounded else None)
        x = features.rounded(apply(function, x, statistic))
    if getattr(scaler, "clip", False):
        x = clip(x, *np.array(getattr(scaler, "feature_range", (-1, 1)), features.dtype))
    return features.becoming(x)


def unscaled(kind: str, scaler: Any, y: Node) -> Node:
    for function, operand in reversed(SCALERS[kind](scaler).items()):
        y = apply(_INVERSES[function], y, operand)
    return y


@cache
def _rounds_its_statistics() -> bool:
    """Tell whether this release's `StandardScaler` casts its mean and scale to the events' type."""
    return not transformed(StandardScaler().fit([[0.1]]), np.array([[0.1]], np.float32)).any()
