"""One row here defines an elementwise function for numpy, for C++ and for ONNX.

Activations, expressions and preprocessing all use this table. Operands are called x, y and z.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


class Function(NamedTuple):
    """A condition is 1 or 0, and any number but 0 counts as true."""

    numpy: Callable[..., Any]
    cpp: str  # an expression over doubles, which may call other rows by name
    onnx: str  # ONNX's operators and other rows, as Python would call them; empty if there is none
    monotone: str = ""  # the operands with which it only rises or only falls
    domain_start: float = -math.inf  # below this x, a monotone function is NaN


def _erf(x: Any) -> Any:
    from scipy.special import erf  # slow to import

    return erf(x)


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _elu(x: Any, alpha: Any) -> Any:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _float32(x: Any) -> Any:
    return np.asarray(x).astype(np.float32)


def _mask(x: Any, low: Any, high: Any) -> Any:
    return np.where((low <= _float32(x)) & (_float32(x) <= high), np.nan, x)


def _integers(x: Any) -> Any:
    """An event number must not pass through a double."""
    return x if np.asarray(x).dtype.kind == "u" else np.asarray(x).astype(np.int64)


def _integer_remainder(x: Any, y: Any) -> Any:
    is_nan = ~(np.isfinite(x) & np.isfinite(y))
    x, y = _integers(x), _integers(y)
    size = np.abs(x).astype(np.uint64) % np.abs(y).astype(np.uint64)
    return np.where((y == 0) | is_nan, np.nan, np.where(x < 0, -1.0, 1.0) * size)


def _bitwise(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x, y: operation(*(np.asarray(_integers(v)).astype(np.uint64) for v in (x, y)))


def _shift(operation: np.ufunc) -> Callable[[Any, Any], Any]:
    """Count modulo 64, as the processors do on which ROOT runs."""
    return _bitwise(lambda x, y: operation(x, y & np.uint64(63)))


FUNCTIONS: dict[str, Function] = {
    # Arithmetic
    "add": Function(np.add, "x + y", "Add(x, y)", "xy"),
    "subtract": Function(np.subtract, "x - y", "Sub(x, y)", "xy"),
    "multiply": Function(np.multiply, "x * y", "Mul(x, y)", "xy"),
    "divide": Function(np.true_divide, "x / y", "Div(x, y)", "x"),
    "negative": Function(np.negative, "-x", "Neg(x)", "x"),
    "abs": Function(np.abs, "std::fabs(x)", "Abs(x)"),
    "square": Function(np.square, "x * x", "x * x"),
    "power": Function(lambda x, y: x**y, "std::pow(x, y)", "Pow(x, y)"),
    "sqrt": Function(np.sqrt, "std::sqrt(x)", "Sqrt(x)", "x", 0.0),
    "hypot": Function(np.hypot, "std::hypot(x, y)", "Sqrt(x * x + y * y)"),
    "minimum": Function(
        np.minimum, "less(x, y) || isnan(x) ? x : y", "Where(Or(Less(x, y), IsNaN(x)), x, y)", "xy"
    ),
    "maximum": Function(
        np.maximum, "less(y, x) || isnan(x) ? x : y", "Where(Or(Less(y, x), IsNaN(x)), x, y)", "xy"
    ),
    "sign": Function(
        np.sign, "isnan(x) ? x : less(0, x) - less(x, 0)", "Where(IsNaN(x), x, Sign(x))", "x"
    ),
    "copysign": Function(
        np.copysign, "std::copysign(x, y)", "Where(Less(y + 1 / y, 0), -Abs(x), Abs(x))"
    ),
    # Rounding and whole numbers
    "float32": Function(_float32, "round_to_float(x)", "Float(x)", "x"),
    "round": Function(np.rint, "std::nearbyint(x)", "Round(x)", "x"),
    "floor": Function(np.floor, "std::floor(x)", "Round(x) - Less(x, Round(x))", "x"),
    "ceil": Function(np.ceil, "std::ceil(x)", "Round(x) + Less(Round(x), x)", "x"),
    "trunc": Function(np.trunc, "std::trunc(x)", "Where(Less(x, 0), ceil(x), floor(x))", "x"),
    "fmod": Function(np.fmod, "std::fmod(x, y)", "Mod(x, y, fmod=1)"),
    "remainder": Function(np.remainder, "floored_remainder(x, y)", "x - y * floor(x / y)"),
    "integer_remainder": Function(
        _integer_remainder,
        "isinf(y) ? not_a_number() : std::fmod(std::trunc(x), std::trunc(y))",
        "fmod(trunc(x), trunc(y))",
    ),
    "bitwise_and": Function(_bitwise(np.bitwise_and), "double(whole_bits(x) & whole_bits(y))", ""),
    "bitwise_or": Function(_bitwise(np.bitwise_or), "double(whole_bits(x) | whole_bits(y))", ""),
    "left_shift": Function(
        _shift(np.left_shift), "double(whole_bits(x) << (whole_bits(y) & 63))", ""
    ),
    "right_shift": Function(
        _shift(np.right_shift), "double(whole_bits(x) >> (whole_bits(y) & 63))", ""
    ),
    # Exponentials
    "exp": Function(np.exp, "std::exp(x)", "Exp(x)", "x"),
    "expm1": Function(np.expm1, "std::expm1(x)", "Exp(x) - 1", "x"),
    "log": Function(np.log, "std::log(x)", "Log(x)", "x", 0.0),
    "log1p": Function(np.log1p, "std::log1p(x)", "Log(x + 1)", "x", -1.0),
    "log2": Function(np.log2, "std::log2(x)", f"Log(x) / {math.log(2)}", "x", 0.0),
    "log10": Function(np.log10, "std::log10(x)", f"Log(x) / {math.log(10)}", "x", 0.0),
    "erf": Function(_erf, "std::erf(x)", "Erf(x)", "x"),
    # Angles
    "sin": Function(np.sin, "std::sin(x)", "Sin(x)"),
    "cos": Function(np.cos, "std::cos(x)", f"Sin(x + {math.pi / 2})"),
    "tan": Function(np.tan, "std::tan(x)", "sin(x) / cos(x)"),
    "arcsin": Function(np.arcsin, "std::asin(x)", "arctan(x / Sqrt(1 - x * x))"),
    "arccos": Function(np.arccos, "std::acos(x)", "2 * arctan(Sqrt((1 - x) / (1 + x)))"),
    "arctan": Function(np.arctan, "std::atan(x)", "Atan(x)", "x"),
    "arctan2": Function(
        np.arctan2,
        "std::atan2(x, y)",
        "Where(Equal(x, 0), 0 * sign(y), arctan(x / y))"
        f" + Less(y + 1 / y, 0) * copysign({math.pi}, x)",
    ),
    "sinh": Function(np.sinh, "std::sinh(x)", "(Exp(x) - Exp(-x)) / 2", "x"),
    "cosh": Function(np.cosh, "std::cosh(x)", "(Exp(x) + Exp(-x)) / 2"),
    "arcsinh": Function(np.arcsinh, "std::asinh(x)", "Sign(x) * Log(Abs(x) + hypot(x, 1))", "x"),
    "arccosh": Function(np.arccosh, "std::acosh(x)", "Log(x + Sqrt(x * x - 1))", "x", 1.0),
    "arctanh": Function(np.arctanh, "std::atanh(x)", "Log((1 + x) / (1 - x)) / 2"),
    # Conditions and missing values
    "less": Function(np.less, "x < y && comparable(x, y)", "Less(x, y)"),
    "less_equal": Function(np.less_equal, "x <= y && comparable(x, y)", "LessOrEqual(x, y)"),
    "equal": Function(np.equal, "x == y && comparable(x, y)", "Equal(x, y)"),
    "logical_not": Function(np.logical_not, "equal(x, 0)", "Not(x)"),
    "logical_and": Function(np.logical_and, "!equal(x, 0) && !equal(y, 0)", "And(x, y)"),
    "logical_or": Function(np.logical_or, "!equal(x, 0) || !equal(y, 0)", "Or(x, y)"),
    "where": Function(np.where, "equal(x, 0) ? z : y", "Where(x, y, z)"),
    "isnan": Function(np.isnan, "has_nan_bits(x)", "IsNaN(x)"),
    "isinf": Function(np.isinf, "has_infinite_bits(x)", "Equal(Abs(x), inf)"),
    "fill": Function(
        lambda x, y: np.where(np.isnan(x), y, x), "isnan(x) ? y : x", "Where(IsNaN(x), y, x)", "x"
    ),
    # Makes NaN of a sentinel: a value that rounds to a float32 from y to z.
    "mask": Function(
        _mask,
        "less_equal(y, float32(x)) && less_equal(float32(x), z) ? not_a_number() : x",
        "Where(And(LessOrEqual(y, Float(x)), LessOrEqual(Float(x), z)), nan, x)",
        "x",
    ),
    # Gives x, which the reader knows to be a monotone function of y, and NaN only where y is.
    "monotone_in": Function(lambda x, y: np.broadcast_arrays(x, y)[0], "x", "x"),
    # Activations; y is the parameter of those that have one.
    "relu": Function(
        lambda x: np.maximum(x, 0), "comparable(x) ? std::max(x, 0.0) : x", "Relu(x)", "x"
    ),
    "leaky_relu": Function(
        lambda x, y: np.where(x > 0, x, y * x), "x > 0 ? x : y * x", "Where(Less(0, x), x, y * x)"
    ),
    "elu": Function(_elu, "x > 0 ? x : y * std::expm1(x)", "Where(Less(0, x), x, y * expm1(x))"),
    "selu": Function(
        lambda x: SELU_SCALE * _elu(x, SELU_ALPHA),
        f"{SELU_SCALE} * elu(x, {SELU_ALPHA})",
        f"{SELU_SCALE} * elu(x, {SELU_ALPHA})",
        "x",
    ),
    "gelu": Function(
        lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
        f"x * std::erfc(x / -{math.sqrt(2)}) / 2",
        f"x * (Erf(x / {math.sqrt(2)}) + 1) * 0.5",
    ),
    # ONNX Runtime would fuse Mul and Sigmoid into an operator that it lacks for double.
    "swish": Function(
        lambda x, y: x * _sigmoid(y * x), "x * sigmoid(y * x)", "x / (Exp(x * -y) + 1)"
    ),
    "softplus": Function(
        lambda x: np.logaddexp(x, 0),
        "relu(x) + std::log1p(std::exp(-std::fabs(x)))",
        "Relu(x) + log1p(Exp(-Abs(x)))",
        "x",
    ),
    "softsign": Function(
        lambda x: x / (1 + np.abs(x)), "x / (1 + std::fabs(x))", "x / (Abs(x) + 1)"
    ),
    "sigmoid": Function(_sigmoid, "1 / (1 + std::exp(-x))", "Sigmoid(x)", "x"),
    "hard_sigmoid": Function(
        lambda x: np.clip(0.2 * x + 0.5, 0, 1),
        "minimum(relu(opaque(0.2 * x) + 0.5), 1.0)",
        "Clip(x * 0.2 + 0.5, 0, 1)",
        "x",
    ),
    "tanh": Function(np.tanh, "std::tanh(x)", "Tanh(x)", "x"),
    "gauss": Function(lambda x: np.exp(-x * x), "std::exp(-x * x)", "Exp(-(x * x))"),
}
