"""Gauss and Uniform pass each variable through its cumulative distribution in the training.

TMVA interpolates twice: from the file's histogram to a table of equal bins, and then in that table.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from koza.formats.tmva.reader.elements import (
    Element,
    as_float32,
    attribute,
    child,
    in_order,
    integer,
    numbers,
    refuse,
)
from koza.model.arrays import Flags, Floats
from koza.model.building import bin_number, clip, concatenate, lookup, take
from koza.model.operators import Node, apply

# These numbers are TMVA's, and decide the last digit.
_N_BINS = 10_000
_EMPTY = 1e-12
_LEAST_PROBABILITY = 1e-9
_LARGEST_ERF = 0.99999999
_SQRT_2 = 1.414213562
_LARGEST_GAUSS = 5.730728626251221  # ROOT's iteration for erfinv stops one float32 short there


class _Table(NamedTuple):
    centres: Floats
    values: Floats


def flattened(element: Element, is_used: Flags, x: Node) -> Node:
    tables = _tables(element, is_used)
    first = np.array([table.centres[0] for table in tables])
    width = np.array([np.ptp(table.centres) / (_N_BINS - 1) for table in tables])
    values = np.array([table.values for table in tables])

    # Beyond the first and the last centre, the line goes on.
    position = (x - first) / width
    step = clip(apply("floor", position), 0, _N_BINS - 2)
    ends = lookup(step + (np.arange(len(tables)) * _N_BINS + [[0], [1]]), values.ravel())
    line = take(ends, 0) + (position - step) * (take(ends, 1) - take(ends, 0))
    y = apply("fill", clip(line, None, 1 - _LEAST_PROBABILITY), 0)
    y = clip(y, _LEAST_PROBABILITY, None)
    if _is_gauss(element):
        y = _SQRT_2 * _inverse_erf(clip(2 * y - 1, -_LARGEST_ERF, _LARGEST_ERF))
        y = clip(y, -_LARGEST_GAUSS, _LARGEST_GAUSS)
    y = apply("float32", y)
    # Where the line ends flat, infinity gives NaN, and so the lowest value.
    rises = (np.diff(values) >= 0).all() and (values[:, -1] > values[:, -2]).all()
    return apply("monotone_in", y, x) if rises else y


def unflattened(element: Element, is_used: Flags, y: Node) -> Node:
    y = apply("float32", y)
    if _is_gauss(element):
        y = (apply("erf", y / _SQRT_2) + 1) / 2
    tables = _tables(element, is_used)
    return concatenate([_quantile(table, take(y, [i])) for i, table in enumerate(tables)])


def _quantile(table: _Table, y: Node) -> Node:
    """Search the table as TMVA does, which takes both of its ends for 0."""
    inner, width = table.values[:-1], table.centres[1] - table.centres[0]
    step = bin_number(y, inner)
    low, rise = lookup(step, np.append(0, inner)), lookup(step, np.diff(inner, prepend=0, append=0))
    fraction = apply("where", apply("less", 1e-10, rise), (y - low) / rise, low)
    return (step - 1 + fraction) * width + table.centres[0]


def _is_gauss(element: Element) -> bool:
    return attribute(element, "FlatOrGauss") != "Flat"


def _tables(element: Element, is_used: Flags) -> list[_Table]:
    variables = in_order(element.findall("Variable"), "VarIndex")
    if len(variables) != len(is_used) or not all(each.findall("*/PDF") for each in variables):
        refuse(element, f"has {len(is_used)} inputs, but no distribution for each")
    # After a distribution for each class comes the one for all together, which the Reader uses.
    return [_table(variables[index].findall("*/PDF")[-1]) for index in np.flatnonzero(is_used)]


def _table(pdf: Element) -> _Table:
    if (integer(pdf, "InterpolMethod"), integer(pdf, "MaxNSmooth")) != (1, 0):
        refuse(pdf, "is smoothed or is not linear, which is not supported")
    histogram = child(pdf, "Histogram")
    contents = as_float32(numbers(histogram, integer(histogram, "NBins")))
    if integer(histogram, "HasEquidistantBins"):
        low, high = (numbers(histogram, 1, end)[0] for end in ("XMin", "XMax"))
        edges = np.linspace(low, high, len(contents) + 1)
    else:
        edges = numbers(child(pdf, "HistogramBinning"), len(contents) + 1)
    knots = edges[:-1] + np.diff(edges) / 2
    if len(knots) < 2 or (np.diff(edges) < 0).any() or (np.diff(knots) <= 0).any():
        refuse(pdf, "needs two or more bins, in rising order")

    centres = edges[0] + (np.arange(_N_BINS) + 0.5) * (np.ptp(edges) / _N_BINS)
    near = (np.searchsorted(knots, centres, side="right") - 1).clip(0)
    far = np.where(near == len(knots) - 1, near - 1, near + 1)
    rise, run = contents[near] - contents[far], knots[near] - knots[far]
    line = contents[near] + (centres - knots[near]) * rise / run
    own = contents[np.searchsorted(edges[1:-1], centres, side="right")]
    return _Table(centres, as_float32(np.where(line > _EMPTY, line, own).clip(_EMPTY)))


def _inverse_erf(y: Node) -> Node:
    """Compute it to 13 digits from functions that C++ and ONNX have."""
    w = -apply("log", (1 - y) * (1 + y))
    piece = apply("trunc", w)
    highest, *others = _inverse_erf_pieces().T[::-1]
    ratio, fraction = lookup(piece, highest), w - piece
    for coefficients in others:
        ratio = ratio * fraction + lookup(piece, coefficients)
    return y * ratio


@cache
def _inverse_erf_pieces() -> Floats:
    """Fit a polynomial to erfinv(y) / y for each unit of w = -log(1 - y y), where it is smooth."""
    from scipy.special import erfcinv  # slow to import

    def ratio(fraction: Floats, piece: int) -> Floats:
        y = np.sqrt(-np.expm1(-piece - fraction))
        return erfcinv(np.exp(-piece - fraction) / (1 + y)) / y

    n_pieces = int(-np.log1p(-(_LARGEST_ERF**2))) + 1
    fits = (
        np.polynomial.Chebyshev.interpolate(ratio, 9, [0, 1], (piece,)) for piece in range(n_pieces)
    )
    return np.array([fit.convert(kind=np.polynomial.Polynomial).coef for fit in fits])
