"""Systematic variations and the points of a parameter scan both replace some columns."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from numbers import Integral, Real
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.scoring.limits import MAX_COMBINATIONS

Replacement = str | int | float
"""A column is replaced by another, by an expression or by a number."""


@dataclass(frozen=True)
class Variation:
    name: str  # which ends the names of its scores
    replacements: tuple[tuple[str, Replacement], ...]

    def __str__(self) -> str:
        return ", ".join(f"{column} = {value}" for column, value in self.replacements)


@dataclass(frozen=True)
class Scan:
    column: str
    values: tuple[int | float, ...]

    @property
    def points(self) -> list[Variation]:
        stem = re.sub(r"\W+", "_", self.column).strip("_")
        return [Variation(f"{stem}_{_spelled(v)}", ((self.column, v),)) for v in self.values]


def read_scans(given: Any) -> tuple[Scan, ...]:
    """Check a user's `set=`."""
    scans = []
    for column, values in entries(given, 'set={"mass": [300, 400]}'):
        is_several = isinstance(values, Iterable) and not isinstance(values, str)
        listed = islice(values, MAX_COMBINATIONS + 1) if is_several else [values]
        if not (numbers := tuple(_number(column, value) for value in listed)):
            raise KozaError(f"the scan of {column!r} has no values")
        scans.append(Scan(column, numbers))
    return tuple(scans)


def read_variations(given: Any) -> tuple[Variation, ...]:
    """Check a user's `vary=`."""
    example = 'vary={"JESup": {"pt": "pt_JESup"}}'
    variations = []
    for name, columns in entries(given, example):
        require_plain_name(name)
        replacements = tuple(
            (column, _replacement(column, value)) for column, value in entries(columns, example)
        )
        variations.append(Variation(name, replacements))
    return tuple(variations)


def combinations(
    scans: Sequence[Scan], variations: Sequence[Variation]
) -> list[tuple[Variation, ...]]:
    """List every point of the scans' grid, first as it is and then under each variation."""
    endings = [(), *((variation,) for variation in variations)]
    if math.prod(len(scan.values) for scan in scans) * len(endings) > MAX_COMBINATIONS:
        raise KozaError(
            f"the scans and variations make more than {MAX_COMBINATIONS:,} combinations, which is "
            "koza's limit for a pass; share them among several outputs"
        )
    return [point + end for point in product(*(s.points for s in scans)) for end in endings]


def entries(given: Any, example: str) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
        raise KozaError(f"a dict with names as its keys is needed, as in {example}")
    return list(given.items())


def require_plain_name(name: str) -> None:
    if not re.fullmatch(r"\w+", name):
        raise KozaError(f"{name!r} cannot go into a column's name; use letters, digits and _")


def _replacement(column: str, value: Any) -> Replacement:
    if not isinstance(value, str):
        return _number(column, value)
    try:
        return _number(column, value)
    except KozaError:
        return value.strip()


def _number(column: str, value: Any) -> int | float:
    try:
        if isinstance(value, str):
            value = int(value) if re.fullmatch(r"\s*[-+]?\d+\s*", value) else float(value)
        if isinstance(value, Integral):
            return int(np.int64(int(value)))
        if isinstance(value, Real) and math.isfinite(value):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise KozaError(f"{column!r} cannot be set to {value!r}; give a finite number")


def _spelled(value: int | float) -> str:
    """Write -0.5 as m0p5, since ROOT would take the sign and the point for operators."""
    is_whole = value == int(value)
    # Seven digits hide the rounding errors of np.linspace and of float32.
    rounded = np.format_float_positional(value, precision=7, fractional=False, trim="-")
    digits = str(int(value)) if is_whole else rounded
    return digits.replace("-", "m").replace(".", "p")
