"""The scalers that work on each column alone."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.frameworks.sklearn.estimators import transformed
from koza.model.arrays import Floats, Indices

# The shift and the divisor of each, as in (x - shift) / divisor.
SCALERS: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "StandardScaler": lambda s: (s.mean_ if s.with_mean else 0, s.scale_ if s.with_std else 1),
    "RobustScaler": lambda s: (
        s.center_ if s.with_centering else 0,
        s.scale_ if s.with_scaling else 1,
    ),
    "MinMaxScaler": lambda s: (-s.min_ / np.float64(s.scale_), 1 / np.float64(s.scale_)),
    "MaxAbsScaler": lambda s: (0, s.scale_),
}


def shift_and_scale(scaler: Any, kind: str, dtype: str) -> tuple[Floats, Floats]:
    """The scaler as `(x - shift) * scale`."""
    shift, divisor = (part * np.ones(scaler.n_features_in_) for part in SCALERS[kind](scaler))
    if kind == "StandardScaler":
        # Newer releases round the mean to the events' type first. Only the scaler itself can tell.
        rounded = shift.astype(dtype)
        shift = rounded - transformed(scaler, rounded[None])[0] * divisor
    return shift, 1 / divisor


def elementwise(scaler: Any, positions: Indices) -> Callable[[NDArray[Any]], NDArray[Any]]:
    """The scaler's own arithmetic, for a vector with a value for each of these of its columns."""
    spread = copy(scaler)
    vars(spread).pop("feature_names_in_", None)
    for name, statistic in vars(spread).items():
        if isinstance(statistic, np.ndarray) and statistic.shape == (scaler.n_features_in_,):
            setattr(spread, name, statistic[positions])
    spread.n_features_in_ = len(positions)
    spread._sklearn_output_config = {"transform": "default"}  # never a table this wide

    def scale(values: NDArray[Any]) -> NDArray[Any]:
        scaled = transformed(spread, values[None])[0]
        largest = np.finfo(scaled.dtype).max
        return scaled.clip(-largest, largest)  # the next scaler would refuse infinity

    return scale
