"""These functions take columns from Awkward arrays, and give them back as such."""

from typing import Any

import numpy as np

from koza.model.jagged import Column, Jagged


def is_awkward(values: Any) -> bool:
    """Tell without importing Awkward, which is slow."""
    return hasattr(type(values), "layout")


def from_awkward(array: Any) -> Column:
    """Make a masked value of None, and an empty list of a list that is None."""
    import awkward as ak

    if array.ndim == 1:
        return ak.to_numpy(array)  # type: ignore[no-any-return]
    counts = np.ma.filled(ak.to_numpy(ak.num(array, axis=1)), 0)
    return Jagged.of_counts(counts, from_awkward(ak.flatten(array, axis=1)))


def to_awkward(column: Column) -> Any:
    import awkward as ak

    if not isinstance(column, Jagged):
        return ak.from_numpy(column)
    content = to_awkward(column.values).layout
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(column.offsets), content))
