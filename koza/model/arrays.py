"""koza passes these array types around, and steps between neighbouring floats."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Indices = NDArray[np.int32]
Flags = NDArray[np.bool_]

Shape = tuple[int, ...]

Events = NDArray[np.floating[Any]]
"""Events are (events, inputs), in float32 or in double."""
Scores = Floats
"""Scores are (events, outputs)."""

LARGEST = np.finfo(np.float32).max


def freeze(owner: object, **dtypes: DTypeLike) -> None:
    """Turn fields of a frozen dataclass into read-only arrays that no one else can change."""
    for name, dtype in dtypes.items():
        array = getattr(owner, name)
        if not (isinstance(array, np.ndarray) and array.dtype == dtype and _is_sealed(array)):
            array = np.array(array, dtype=dtype, order="C")
            array.flags.writeable = False
            object.__setattr__(owner, name, array)


def _is_sealed(array: NDArray[Any]) -> bool:
    return array.flags.owndata and array.flags.c_contiguous and not array.flags.writeable


def to_float32(values: ArrayLike) -> Floats32:
    """Round as C++ does: what is too large becomes infinite."""
    with np.errstate(over="ignore"):
        return np.asarray(values, dtype=np.float32)


def step_up(values: Events) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        return np.nextafter(values, values.dtype.type(np.inf))


def step_down(values: Events) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        return np.nextafter(values, values.dtype.type(-np.inf))


def round_up(values: NDArray[np.floating[Any]]) -> Floats32:
    """Find the smallest float32 that is at least each value."""
    nearest = to_float32(values)
    return np.where(nearest >= values, nearest, step_up(nearest))
