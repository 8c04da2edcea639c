"""Find the columns in an Awkward array, be it a user's or one that uproot read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from koza.data.tables.base import FLOAT, TEXT, UNREADABLE, ColumnType
from koza.model.awkward_arrays import from_awkward
from koza.model.jagged import Column


def form_members(
    form: Any, is_optional: bool = False
) -> Iterator[tuple[tuple[str, ...], ColumnType]]:
    """Yield each innermost member of a form, with the names that lead to it."""
    if form.parameter("__array__") in ("string", "bytestring"):
        yield (), ColumnType(TEXT)
    elif form.is_option or form.is_indexed:
        yield from form_members(form.content, is_optional or form.is_option)
    elif form.is_list:
        yield from ((path, inner.in_list()) for path, inner in form_members(form.content))
    elif form.is_record and form.fields:
        for field, content in zip(form.fields, form.contents, strict=True):
            yield from (((field, *path), kind) for path, kind in form_members(content, is_optional))
    elif form.is_numpy and (dtype := np.dtype(form.primitive)).kind in "biuf":
        # Only a float has a value for an empty cell.
        is_widened = is_optional and dtype.kind != "f"
        yield (), ColumnType(FLOAT if is_widened else dtype, len(form.inner_shape))
    elif form.is_numpy and form.primitive.startswith(("datetime", "timedelta")):
        yield (), UNREADABLE if form.inner_shape else ColumnType(TEXT)
    else:
        yield (), ColumnType(FLOAT) if form.is_unknown else UNREADABLE


def member_column(array: Any, path: Sequence[str]) -> Column:
    for field in path:
        array = array[field]
    [(_, kind)] = form_members(array.layout.form)
    if kind.dtype == TEXT:
        cells = ["" if cell is None else cell for cell in array.to_list()]
        return np.array([c.decode() if isinstance(c, bytes) else str(c) for c in cells], TEXT)
    return from_awkward(array)
