"""These functions make numbers of what users hold: arrays, lists, Series and Awkward arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.awkward_arrays import from_awkward, is_awkward
from koza.model.jagged import Column, Jagged


def as_column(values: Any) -> Column:
    """Give a number or a list for each event. Further axes are lists of a fixed size."""
    if is_awkward(values) and values.ndim > 1:
        try:
            values = from_awkward(values)
        except (TypeError, ValueError) as error:
            raise KozaError(f"events must be plain numbers, not {values.type.content}") from error
    if isinstance(values, Jagged):
        return Jagged(values.offsets, as_column(values.values))
    array = as_numbers(values)
    if array.ndim < 2:
        return array
    n_events, length, *inner = array.shape
    objects = as_column(array.reshape(n_events * length, *inner))
    return Jagged(np.arange(n_events + 1) * length, objects)


def as_numbers(values: Any) -> NDArray[Any]:
    """Keep the values' own type, but make NaN of whatever is masked or empty."""
    try:
        if is_awkward(values):  # Awkward's None becomes a mask
            values = values.to_numpy()
        array = np.ma.asarray(values) if isinstance(values, list | tuple) else np.asanyarray(values)
        if np.ma.is_masked(array):
            array = np.where(np.ma.getmaskarray(array), np.float32(np.nan), np.ma.getdata(array))
        if array.dtype.kind in "biuf":
            return np.asarray(array)
        if array.dtype == object:  # pandas' NA is no float
            array = np.where(np.vectorize(str, otypes=[object])(array) == "<NA>", np.nan, array)
        if array.dtype.kind in "cmM":
            raise TypeError(f"these are of type {array.dtype}")
        return np.asarray(array, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        cause = str(error).splitlines()[0]
        if "with a sequence" in cause:
            cause = "give lists of different lengths as an Awkward array, as in ak.Array(lists)"
        raise KozaError(f"events must be plain numbers: {cause}") from error
