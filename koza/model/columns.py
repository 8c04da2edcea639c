"""From whatever holds a user's events in memory to a matrix in a model's order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.errors import KozaError, naming, suggestion


def column_names(table: Any) -> list[str] | None:
    """The names in a mapping, structured array, DataFrame, Arrow table or Awkward record array."""
    if isinstance(table, np.ndarray):
        return list(table.dtype.names) if table.dtype.names else None
    if isinstance(table, Mapping):
        return list(table)
    for attribute in ("column_names", "columns", "fields"):
        # Asked of the class, since a DataFrame also offers its columns as attributes.
        if hasattr(type(table), attribute):
            names = list(getattr(table, attribute))
            return names if any(isinstance(name, str) for name in names) else None
    return None


def as_matrix(
    table: Any, variables: Sequence[str], n_inputs: int, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """(events, inputs). Columns go by name if both sides have names, and else by position."""
    table = _by_name(table)
    available = column_names(table)
    if available is None:
        matrix = np.atleast_2d(_as_numbers(table, dtype))
    else:
        matrix = _stack(table, variables or available, available, dtype)
    if matrix.ndim != 2 or matrix.shape[1] != n_inputs:
        raise KozaError(
            f"the model has {n_inputs} inputs, so events must have the shape "
            f"(events, {n_inputs}), not {matrix.shape}"
        )
    return np.ascontiguousarray(matrix)


def _by_name(table: Any) -> Any:
    """A row that carries names as a mapping, so that it is not read by position; else as it is."""
    if isinstance(table, np.void):
        return np.atleast_1d(table)
    if hasattr(type(table), "_asdict"):  # a named tuple
        return table._asdict()
    is_series = hasattr(type(table), "keys") and getattr(table, "ndim", None) == 1
    return dict(table) if is_series and all(isinstance(key, str) for key in table.index) else table


def _stack(
    table: Any, wanted: Sequence[str], available: Sequence[str], dtype: DTypeLike
) -> NDArray[Any]:
    columns: list[NDArray[Any]] = []
    for name in wanted:
        if name not in available:
            hint = suggestion(name, map(str, available))
            raise KozaError(f"the events have no column {name!r}; {hint}")
        with naming(f"column {name!r}"):
            columns.append(np.atleast_1d(_as_numbers(table[name], dtype)))
            if columns[-1].ndim != 1:
                raise KozaError("holds more than one number an event")
            if len(columns[-1]) != len(columns[0]):
                raise KozaError(
                    f"has {len(columns[-1])} events, but {wanted[0]!r} has {len(columns[0])}"
                )
    return np.array(columns, dtype, ndmin=2).T


def _as_numbers(values: Any, dtype: DTypeLike) -> NDArray[Any]:
    try:
        with np.errstate(over="ignore"):
            return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise KozaError(f"events must be plain numbers: {error}") from error
