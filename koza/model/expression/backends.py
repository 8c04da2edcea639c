"""One backend computes expressions on columns, and one makes the nodes of a graph of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, suggestion
from koza.model.expression.operations import ReductionKind
from koza.model.expression.parser import CONDITION_AS_INDEX
from koza.model.expression.walking import Rules
from koza.model.functions import FUNCTIONS
from koza.model.jagged import Column, Jagged, require_same_lengths, taken
from koza.model.numbers import as_column
from koza.model.operators import Node, apply

_COMPARING = ("equal", "less", "less_equal")
_ON_INTEGERS = ("integer_remainder", "bitwise_and", "bitwise_or", "left_shift", "right_shift")
_ON_FLAGS = ("logical_not", "logical_and", "logical_or", "where")


@dataclass(frozen=True, eq=False)
class _Named(Jagged):
    """These lists remember the column that gave them their lengths, for messages."""

    name: str


class ArrayBackend:
    """A value is a constant, an array with a number for each event, or jagged."""

    def __init__(self, columns: Mapping[str, Any], rules: Rules) -> None:
        self._columns = columns
        self._read: dict[str, Column] = {}
        self._rules = rules
        self._call = _call_as_root if rules == "root" else _call_as_numpy

    def column(self, name: str) -> Column:
        if name not in self._read:
            values = _column(self._columns, name)
            try:
                self._read[name] = _named(as_column(values), name)
            except KozaError:
                raise KozaError(f"column {name!r} does not hold numbers") from None
        return self._read[name]

    def call(self, function: str, *operands: Any) -> Any:
        return _elementwise(partial(self._call, function), operands)

    def element(self, array: Any, indices: Sequence[Any]) -> tuple[Any, Any]:
        if _depth(array) < len(indices):
            name = next((repr(n) for n, each in self._read.items() if each is array), "the array")
            held = ("one number", "one list", "lists of lists")[min(_depth(array), 2)]
            raise KozaError(f"{name} has {held} an event, so there is an index too many")
        if any(isinstance(each, Jagged) and each.dtype == bool for each in indices):
            raise KozaError(CONDITION_AS_INDEX)
        return _element(array, indices)

    def reduce(self, kind: ReductionKind, values: Any, is_taken: Any) -> Any:
        values = _elementwise(lambda *both: np.broadcast_arrays(*both)[0], [values, is_taken])
        is_taken = _elementwise(
            lambda *both: np.broadcast_arrays(*both)[1] != 0, [values, is_taken]
        )
        keeps_type = self._rules == "numpy" and kind != "count" and values.dtype == np.float32
        dtype = np.float32 if keeps_type else np.float64
        if not isinstance(values, Jagged):
            return np.where(is_taken, 1 if kind == "count" else values, 0).astype(dtype)
        offsets = values.offsets
        while isinstance(values.values, Jagged):
            values, is_taken = values.values, is_taken.values
            offsets = values.offsets[offsets]
        numbers = values.values
        if not is_taken.values.all():
            offsets = np.concatenate([[0], np.cumsum(is_taken.values)])[offsets]
            numbers = numbers[is_taken.values]
        return _reduced(kind, offsets, numbers.astype(dtype, copy=False))

    def require_number(self, value: Any, cause: str) -> None:
        if isinstance(value, Jagged):
            raise KozaError(cause)


class NodeBackend:
    """A value is a node that gives one double an event."""

    def __init__(self, columns: Mapping[str, Node]) -> None:
        self._columns = columns

    def column(self, name: str) -> Any:
        return _column(self._columns, name)

    def call(self, function: str, *operands: Any) -> Node:
        return apply(function, *operands)

    def element(self, *_: Any) -> NoReturn:
        raise KozaError("an expression inside a model cannot read lists")

    reduce = element

    def require_number(self, value: Any, cause: str) -> None:
        """Accept every value, since none is a list."""


def _column(columns: Mapping[str, Any], name: str) -> Any:
    if name not in columns:
        raise KozaError(f"there is no column {name!r}; {suggestion(name, columns)}")
    return columns[name]


def _named(column: Column, name: str) -> Column:
    if not isinstance(column, Jagged):
        return column
    return _Named(column.offsets, _named(column.values, name), name)


def _depth(value: Any) -> int:
    return 1 + _depth(value.values) if isinstance(value, Jagged) else 0


def _call_as_root(function: str, *operands: Any) -> Any:
    arrays = [np.asarray(each) for each in operands]
    are_whole = function in _COMPARING and all(each.dtype.kind in "iu" for each in arrays)
    if not are_whole and function not in _ON_INTEGERS:
        arrays = [each.astype(np.float64, copy=False) for each in arrays]
    return FUNCTIONS[function].numpy(*arrays)


def _call_as_numpy(function: str, *operands: Any) -> Any:
    columns = [each for each in operands if isinstance(each, np.ndarray)]
    if function not in _ON_FLAGS and all(each.dtype == bool for each in columns):
        operands = tuple(each * 1 for each in operands)  # numpy's True + True is True
    if function == "where":  # numpy would make 255 of -1 beside a column of bytes
        choice, a, b = operands
        operands = choice, _widened(a, b), _widened(b, a)
    result = FUNCTIONS[function].numpy(*operands)
    # A plain number takes the type of the column that it meets.
    return result if columns else np.asarray(result).item()


def _widened(column: Any, number: Any) -> Any:
    if type(number) is int and isinstance(column, np.ndarray) and column.dtype.kind in "iu":
        limits = np.iinfo(column.dtype)
        return column if limits.min <= number <= limits.max else column.astype(np.float64)
    return column


def _elementwise(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    lists = [each for each in operands if isinstance(each, _Named)]
    if not lists:
        return function(*operands)
    first = lists[0]
    for other in lists[1:]:
        require_same_lengths(first.name, first, other.name, other)
    inner = [each.values if isinstance(each, Jagged) else _spread(each, first) for each in operands]
    return _Named(first.offsets, _elementwise(function, inner), first.name)


def _spread(value: Any, lists: Jagged) -> Any:
    """Repeat each event's number for its objects."""
    if isinstance(value, Jagged):
        raise KozaError("a list of indices cannot follow [] or another such list")
    return np.repeat(value, lists.counts) if np.ndim(value) else value


def _element(array: Any, indices: Sequence[Any]) -> tuple[Any, Any]:
    if all(each is None for each in indices):
        return array, True
    index, *later = indices
    if index is not None and not isinstance(index, _Named):
        return _picked(array.values, array.offsets[:-1], array.counts, index, later)
    lists = array if index is None else index
    later = [_spread(each, lists) for each in later]
    if index is None:
        value, is_found = _element(array.values, later)
    elif _depth(index) > 1:
        raise KozaError(f"{index.name!r} has lists of lists, which cannot be indices")
    else:
        starts, counts = _spread(array.offsets[:-1], lists), _spread(array.counts, lists)
        value, is_found = _picked(array.values, starts, counts, index.values, later)
    return _Named(lists.offsets, value, lists.name), _Named(lists.offsets, is_found, lists.name)


def _picked(
    values: Any, starts: Any, counts: Any, index: Any, later: Sequence[Any]
) -> tuple[Any, Any]:
    is_found = (index > -1) & (index < counts)
    steps = index if type(index) is int else np.where(is_found, index, 0).astype(np.int64)
    value, is_inner_found = _element(taken(values, starts + steps, is_found), later)
    return value, _elementwise(np.logical_and, [is_found, is_inner_found]) if later else is_found


def _reduced(kind: ReductionKind, offsets: NDArray[Any], numbers: NDArray[Any]) -> NDArray[Any]:
    counts = np.diff(offsets)
    if kind == "count":
        return counts.astype(np.float64)
    result = np.zeros(len(counts), numbers.dtype)
    if kind == "sum":  # `reduceat` would add in another order than ROOT and Awkward
        np.add.at(result, np.repeat(np.arange(len(counts)), counts), numbers)
        return result
    starts = offsets[:-1][counts > 0]
    extremes = (np.fmax if kind == "max" else np.fmin).reduceat(numbers, starts)
    result[counts > 0] = np.where(np.isnan(numbers[starts]), np.nan, extremes)
    return result
