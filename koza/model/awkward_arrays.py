"""These functions take columns from Awkward arrays, and give them back as such."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from koza.errors import KozaError, listing
from koza.model.jagged import Column, Jagged


def is_awkward(values: Any) -> bool:
    """Tell without importing Awkward, which is slow. dask-awkward's arrays count too."""
    return hasattr(type(values), "layout")


def is_lazy(values: Any) -> bool:
    return is_awkward(values) and hasattr(type(values), "npartitions")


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


def lazily(function: Callable[[dict[str, Any]], Any], columns: Mapping[str, Any]) -> Any:
    """Apply a function to each partition of dask-awkward's columns, once that is computed."""
    from dask_awkward.lib.core import map_partitions, to_meta

    if eager := [name for name, values in columns.items() if not is_lazy(values)]:
        raise KozaError(f"some columns are lazy, but {listing(eager)} not; make them all alike")
    task = partial(_on_partition, function, tuple(columns))
    # Dask would bury an error about the columns, so the first call is made here.
    meta = task(*to_meta(list(columns.values())))
    return map_partitions(task, *columns.values(), label="koza", meta=meta)


def _on_partition(
    function: Callable[[dict[str, Any]], Any], names: tuple[str, ...], *parts: Any
) -> Any:
    """Dask first passes arrays without data, to learn the result's type and what it must read."""
    import awkward as ak

    arrays = map(ak.typetracer.length_zero_if_typetracer, parts)
    result = ak.Array(function(dict(zip(names, arrays, strict=True))))
    if ak.backend(*parts) == "typetracer":
        return ak.Array(result.layout.to_typetracer(forget_length=True))
    return result
