"""The operators and functions of expressions.

TTreeFormula's own functions avoid NaN and infinity: `1/0` and `log(0)` are 0, and `sqrt(-4)` is 2.
A model that TMVA trained saw those values, so they are kept. Its `TMath::` functions do not.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from koza.data.tables.base import Column


def _doubles(operands: Sequence[Column]) -> Sequence[Column]:
    return [x.astype(np.float64, copy=False) for x in operands]


def _integers(operands: Sequence[Column]) -> Sequence[Column]:
    """So that an event number does not pass through a double."""
    return [x if x.dtype.kind == "u" else x.astype(np.int64) for x in operands]


def _alike(operands: Sequence[Column]) -> Sequence[Column]:
    return operands if all(x.dtype.kind in "iu" for x in operands) else _doubles(operands)


class Operation(NamedTuple):
    function: Callable[..., Any]
    arity: int = 1
    typed: Callable[[Sequence[Column]], Sequence[Column]] = _doubles

    def apply(self, operands: Sequence[Column]) -> Column:
        return np.asarray(self.function(*self.typed(operands)))


def constant(value: float) -> Operation:
    return Operation(lambda: value, 0)


def _zero_where(is_outside: Callable[[Column], Column], function: Callable[..., Any]) -> Operation:
    return Operation(lambda x: np.where(is_outside(x), 0.0, function(x)))


def _bitwise(function: Callable[..., Any]) -> Operation:
    return Operation(lambda a, b: function(a.astype(np.uint64), b.astype(np.uint64)), 2, _integers)


def _remainder(a: Column, b: Column) -> Column:
    size = np.abs(a).astype(np.uint64) % np.abs(b).astype(np.uint64)
    return np.where(b == 0, np.nan, np.where(a < 0, -1.0, 1.0) * size)


def _atan2(y: Column, x: Column) -> Column:
    on_axis = np.select([y == 0, y > 0], [0.0, math.pi / 2], -math.pi / 2)
    return np.where(x == 0, on_axis, np.arctan2(y, x))


NEGATE = Operation(np.negative)
NOT = Operation(np.logical_not)
CHOOSE = Operation(np.where, 3)
POWER = Operation(np.power, 2)
_OR, _AND = Operation(np.logical_or, 2), Operation(np.logical_and, 2)
_ATAN2 = Operation(_atan2, 2)
_MIN = Operation(lambda a, b: np.where(b < a, b, a), 2)
_MAX = Operation(lambda a, b: np.where(a < b, b, a), 2)

COMPARISONS = {
    "==": Operation(np.equal, 2, _alike),
    "!=": Operation(np.not_equal, 2, _alike),
    "<": Operation(np.less, 2, _alike),
    "<=": Operation(np.less_equal, 2, _alike),
    ">": Operation(np.greater, 2, _alike),
    ">=": Operation(np.greater_equal, 2, _alike),
}
# From the loosest to the tightest.
BINARY_LEVELS = (
    {"||": _OR, "or": _OR},
    {"&&": _AND, "and": _AND},
    {"|": _bitwise(np.bitwise_or)},
    {"&": _bitwise(np.bitwise_and)},
    COMPARISONS,
    {"+": Operation(np.add, 2), "-": Operation(np.subtract, 2)},
    {
        "*": Operation(np.multiply, 2),
        "/": Operation(lambda a, b: np.where(b == 0, 0.0, a / b), 2),
        "%": Operation(_remainder, 2, _integers),
    },
)

FUNCTIONS = {
    "abs": Operation(np.abs),
    "fabs": Operation(np.abs),
    "sqrt": Operation(lambda x: np.sqrt(np.abs(x))),
    "sq": Operation(np.square),
    "pow": POWER,
    "exp": _zero_where(lambda x: x < -700, lambda x: np.exp(np.minimum(x, 700))),
    "log": _zero_where(lambda x: ~(x > 0), np.log),
    "log10": _zero_where(lambda x: ~(x > 0), np.log10),
    "sin": Operation(np.sin),
    "cos": Operation(np.cos),
    "tan": Operation(np.tan),
    "asin": _zero_where(lambda x: np.abs(x) > 1, np.arcsin),
    "acos": _zero_where(lambda x: np.abs(x) > 1, np.arccos),
    "atan": Operation(np.arctan),
    "atan2": _ATAN2,
    "sinh": Operation(np.sinh),
    "cosh": Operation(np.cosh),
    "tanh": Operation(np.tanh),
    "asinh": Operation(np.arcsinh),
    "acosh": _zero_where(lambda x: x < 1, np.arccosh),
    "atanh": _zero_where(lambda x: np.abs(x) > 1, np.arctanh),
    "min": _MIN,
    "max": _MAX,
    "fmod": Operation(np.fmod, 2),
    "int": Operation(np.trunc),
    "sign": Operation(lambda x: np.where(x < 0, -1.0, 1.0)),
    "floor": Operation(np.floor),
    "ceil": Operation(np.ceil),
    "TMath::Abs": Operation(np.abs),
    "TMath::Sqrt": Operation(np.sqrt),
    "TMath::Sq": Operation(np.square),
    "TMath::Power": POWER,
    "TMath::Exp": Operation(np.exp),
    "TMath::Log": Operation(np.log),
    "TMath::Log2": Operation(np.log2),
    "TMath::Log10": Operation(np.log10),
    "TMath::Sin": Operation(np.sin),
    "TMath::Cos": Operation(np.cos),
    "TMath::Tan": Operation(np.tan),
    "TMath::ASin": Operation(np.arcsin),
    "TMath::ACos": Operation(np.arccos),
    "TMath::ATan": Operation(np.arctan),
    "TMath::ATan2": _ATAN2,
    "TMath::SinH": Operation(np.sinh),
    "TMath::CosH": Operation(np.cosh),
    "TMath::TanH": Operation(np.tanh),
    "TMath::Hypot": Operation(np.hypot, 2),
    "TMath::Min": Operation(lambda a, b: np.where(a <= b, a, b), 2),
    "TMath::Max": Operation(lambda a, b: np.where(a >= b, a, b), 2),
    "TMath::Sign": Operation(np.copysign, 2),
    "TMath::Floor": Operation(np.floor),
    "TMath::Ceil": Operation(np.ceil),
    "TMath::Pi": constant(math.pi),
}
CONSTANTS = {"pi": math.pi, "true": 1.0, "false": 0.0, "True": 1.0, "False": 0.0}
