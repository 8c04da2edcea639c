"""These functions read JSON as the frameworks write it: numbers and booleans keep their types."""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.spec.fields import Field


def parse(content: bytes | str, **options: Any) -> Field:
    try:
        return Field(json.loads(content, **options))
    except ValueError as error:
        raise KozaError(f"is not valid JSON, or is cut short: {error}") from error
    except RecursionError:
        raise KozaError("is nested too deeply to be a model") from None


def numbers(field: Field, *, whole: bool = False) -> NDArray[Any]:
    """Turn a number, or lists of numbers, into an array of 64-bit values."""
    try:
        values = np.asarray(field.value)
    except ValueError:
        field.refuse("holds lists of unequal length")
    if values.size and values.dtype.kind not in ("biu" if whole else "biuf"):
        field.refuse(f"must hold only {'whole ' * whole}numbers")
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(np.int64 if whole else np.float64)


def vector(field: Field, *, whole: bool = False) -> NDArray[Any]:
    if (values := numbers(field, whole=whole)).ndim != 1:
        field.refuse("must be a list of numbers")
    return values


def require_known(field: Field, known: Collection[str]) -> None:
    """A new entry of a framework is the usual way in which a converter goes silently wrong."""
    for key in field.entries():
        if key not in known:
            field.refuse(f"has the entry {key!r}, which koza does not know; it may change scores")
