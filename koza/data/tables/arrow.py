"""Convert between Arrow's arrays and koza's columns, for Parquet, CSV and tables in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from koza.common.files import reason
from koza.data.tables.base import FLOAT, TEXT, Column
from koza.errors import KozaError


@contextmanager
def refusing(cause: str) -> Iterator[None]:
    """Turn what Arrow or the system raises into a refusal."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise KozaError(f"{cause} ({reason(error).strip()[:200]})") from error


def numpy_type(kind: Any) -> np.dtype[Any] | None:
    """Return the type that `as_column` gives, or None for lists and records."""
    if pa.types.is_dictionary(kind):
        return numpy_type(kind.value_type)
    if pa.types.is_nested(getattr(kind, "storage_type", kind)):
        return None
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return FLOAT
    if pa.types.is_floating(kind):
        return np.promote_types(kind.to_pandas_dtype(), np.float32)
    is_whole = pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    return np.dtype(kind.to_pandas_dtype()) if is_whole else TEXT


def arrow_type(dtype: np.dtype[Any]) -> Any:
    return pa.string() if dtype == TEXT else pa.from_numpy_dtype(dtype)


def as_column(array: Any) -> Column:
    """Convert a flat array. A null becomes NaN or no text, or else is masked."""
    if pa.types.is_decimal(array.type):
        array = array.cast(pa.string())  # Arrow's direct cast to a double is not always the nearest
    dtype = np.dtype(numpy_type(array.type))
    if dtype == TEXT:
        return np.array(list(map(_text, array.to_pylist())), TEXT)
    array = array.cast(arrow_type(dtype))
    if dtype.kind == "f" or not array.null_count:
        return np.asarray(array)
    filled = array.fill_null(dtype.type(0).item())
    return np.ma.array(np.asarray(filled), mask=np.asarray(array.is_null()))


def any_column(values: Any) -> Column:
    """Convert whatever speaks Arrow's protocol. Lists and records get a second dimension."""
    is_stream = hasattr(values, "__arrow_c_stream__")
    array = pa.chunked_array(values) if is_stream else pa.array(values)
    return np.empty((len(array), 0)) if numpy_type(array.type) is None else as_column(array)


def _text(cell: object) -> str:
    return "" if cell is None else cell.decode() if isinstance(cell, bytes) else str(cell)
