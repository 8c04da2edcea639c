"""Expressions do arithmetic over columns. They are parsed, never run as code."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, suggestion
from koza.model.expression.operations import Call
from koza.model.expression.parser import parse
from koza.model.functions import FUNCTIONS
from koza.model.operators import Node, apply, as_node

Rules = Literal["root", "numpy"]
"""TTreeFormula computes in double and avoids NaN. numpy computes in the columns' own types."""

_COMPARING = ("equal", "less", "less_equal")
_ON_INTEGERS = ("integer_remainder", "bitwise_and", "bitwise_or")
_ON_FLAGS = ("logical_not", "logical_and", "logical_or", "where")


class Expression:
    """An expression is a variable such as `log(pt)`, or a selection such as `pt > 25`."""

    def __init__(self, text: str, rules: Rules = "root") -> None:
        if rules not in ("root", "numpy"):
            raise KozaError(f"rules must be 'root' or 'numpy', not {rules!r}")
        self.text, self.rules = text, rules
        self._postfix = parse(text)
        self.columns = list(dict.fromkeys(each for each in self._postfix if isinstance(each, str)))

    @property
    def is_name(self) -> bool:
        """Tell whether this is just the name of a column."""
        return self.columns == [self.text.strip()]

    def evaluate(self, columns: Mapping[str, Any]) -> NDArray[Any]:
        """Give one value an event: booleans for a condition, and by ROOT's rules else doubles."""
        call = _call_as_root if self.rules == "root" else _call_as_numpy
        try:
            with np.errstate(all="ignore"):
                result = np.asarray(self._compute(call, lambda name: _numbers(columns, name)))
        except (OverflowError, ValueError) as error:
            raise KozaError(f"{self.text!r} cannot be computed: {error}") from error
        if not self.columns:
            result = np.full(next((len(columns[name]) for name in columns), 1), result)
        if self.rules == "root" and result.dtype != bool:
            return result.astype(np.float64, copy=False)
        return result.astype(np.float32) if result.dtype == np.float16 else result

    def build(self, columns: Mapping[str, Node]) -> Node:
        """Make the nodes that compute the expression in double, from a node for each column."""
        return as_node(self._compute(apply, lambda name: _column(columns, name)))

    def _compute(self, call: Call, column: Callable[[str], Any]) -> Any:
        stack: list[Any] = []
        for item in self._postfix:
            if isinstance(item, str):
                stack.append(column(item))
                continue
            operands = [stack.pop() for _ in range(item.arity)][::-1]
            meaning = item.root if self.rules == "root" and item.root else item.numpy
            is_row = isinstance(meaning, str)
            stack.append(call(meaning, *operands) if is_row else meaning(call, *operands))  # type: ignore[operator]
        return stack.pop()

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


def _call_as_root(function: str, *operands: Any) -> Any:
    arrays = [np.asarray(each) for each in operands]
    are_whole = function in _COMPARING and all(each.dtype.kind in "iu" for each in arrays)
    if not are_whole and function not in _ON_INTEGERS:
        arrays = [each.astype(np.float64, copy=False) for each in arrays]
    return FUNCTIONS[function].numpy(*arrays)


def _call_as_numpy(function: str, *operands: Any) -> Any:
    columns = [each for each in operands if isinstance(each, np.ndarray)]
    if columns and function not in _ON_FLAGS and all(each.dtype == bool for each in columns):
        operands = tuple(each * 1 for each in operands)  # numpy's True + True is True
    result = FUNCTIONS[function].numpy(*operands)
    # A plain number takes the type of the column that it meets.
    return result if columns else np.asarray(result).item()


def _column(columns: Mapping[str, Any], name: str) -> Any:
    if name not in columns:
        raise KozaError(f"there is no column {name!r}; {suggestion(name, columns)}")
    return columns[name]


def _numbers(columns: Mapping[str, Any], name: str) -> NDArray[Any]:
    values = np.asarray(_column(columns, name))
    if values.dtype.kind not in "biuf":
        raise KozaError(f"column {name!r} does not hold numbers")
    return values
