"""Convert between Arrow's arrays and koza's columns, for Parquet, CSV and tables in memory.

Values pass through their buffers, since Arrow's own conversions import pandas, which is slow.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from koza.common.files import reason
from koza.data.tables.base import FLOAT, TEXT, UNREADABLE, ColumnType
from koza.errors import KozaError
from koza.model.jagged import Column, Jagged

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


@contextmanager
def refusing(cause: str) -> Iterator[None]:
    """Turn what Arrow or the system raises into a refusal."""
    try:
        yield
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise KozaError(f"{cause} ({reason(error).strip()[:200]})") from error


def type_members(kind: Any) -> Iterator[tuple[tuple[str, ...], ColumnType]]:
    """Yield each innermost member of a type, with the names that lead to it."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_dictionary(kind):
        yield from type_members(kind.value_type)
    elif isinstance(kind, _LISTS) and not pa.types.is_map(kind):
        yield from ((path, inner.in_list()) for path, inner in type_members(kind.value_type))
    elif pa.types.is_nested(kind):
        for field in map(kind.field, range(kind.num_fields)):
            for path, inner in type_members(field.type):
                yield (field.name, *path), inner if pa.types.is_struct(kind) else UNREADABLE
    else:
        dtype = _stored_type(kind)
        yield (), ColumnType(np.promote_types(dtype, np.float32) if dtype.kind == "f" else dtype)


def _stored_type(kind: Any) -> np.dtype[Any]:
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return FLOAT
    if pa.types.is_floating(kind):
        return np.dtype(f"f{kind.byte_width}")
    return np.dtype(str(kind)) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else TEXT


def arrow_type(dtype: np.dtype[Any]) -> Any:
    return pa.string() if dtype == TEXT else pa.from_numpy_dtype(dtype)


def as_column(array: Any, members: Sequence[str] = ()) -> Column:
    """Convert an array, or a member of its records. A null list becomes an empty one."""
    if isinstance(array, pa.ExtensionArray):
        return as_column(array.storage, members)
    if pa.types.is_dictionary(array.type):
        return as_column(array.dictionary_decode(), members)
    if isinstance(array.type, _LISTS):
        counts = np.ma.filled(flat_column(array.value_lengths()), 0)
        return Jagged.of_counts(counts, as_column(array.flatten(), members))
    if members:
        return as_column(array.flatten()[array.type.get_field_index(members[0])], members[1:])
    return flat_column(array)


def flat_column(array: Any) -> NDArray[Any]:
    """Convert plain values. A null becomes NaN or no text, or else is masked."""
    if (dtype := _stored_type(array.type)) == TEXT:
        return np.array(list(map(_text, array.to_pylist())), TEXT)
    if pa.types.is_decimal(array.type) or pa.types.is_null(array.type):
        # Arrow's direct cast to a double is not always the nearest.
        array = array.cast(pa.string()).cast(pa.float64())
    validity, data = array.buffers()
    rows = slice(array.offset, array.offset + len(array))
    values = (
        _bits(data, rows)
        if dtype.kind == "b"
        else np.frombuffer(data or b"", dtype, rows.stop)[rows]
    )
    values = values.astype(np.float32) if dtype == np.float16 else values
    if not array.null_count:
        return values
    if dtype.kind == "f":
        return np.where(_bits(validity, rows), values, np.float32(np.nan))
    return np.ma.array(values * (is_valid := _bits(validity, rows)), mask=~is_valid)


def _bits(buffer: Any, rows: slice) -> NDArray[np.bool_]:
    packed = np.frombuffer(buffer or b"", np.uint8)[rows.start // 8 : rows.stop // 8 + 1]
    bits = np.unpackbits(packed, bitorder="little").view(bool)
    return bits[rows.start % 8 :][: rows.stop - rows.start]


def member_columns(values: Any) -> Iterator[tuple[tuple[str, ...], Column]]:
    """Convert whatever speaks Arrow's protocol, with a column for each member of records."""
    is_stream = hasattr(values, "__arrow_c_stream__")
    array = pa.chunked_array(values).combine_chunks() if is_stream else pa.array(values)
    for path, kind in type_members(array.type):
        yield path, np.empty(len(array), "V0") if kind.dtype is None else as_column(array, path)


def to_arrow(column: Column) -> Any:
    if isinstance(column, Jagged):
        return pa.LargeListArray.from_arrays(to_arrow(column.offsets), to_arrow(column.values))
    if column.dtype == TEXT:
        cells = [cell.encode() for cell in column]
        offsets = np.cumsum([0, *map(len, cells)], dtype=np.int64)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(cells))]
        return pa.Array.from_buffers(pa.large_string(), len(cells), buffers).cast(pa.string())
    data = np.packbits(column, bitorder="little") if column.dtype == bool else column
    buffers = [None, pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(arrow_type(column.dtype), len(column), buffers)


def texts(*cells: str) -> Any:
    return to_arrow(np.array(cells, TEXT))


def _text(cell: object) -> str:
    return "" if cell is None else cell.decode() if isinstance(cell, bytes) else str(cell)
