"""These activations work in place on float32 or double, and a compiler can vectorise them.

For finite numbers they are within about two roundings of the rows of `FUNCTIONS`. The trainer also
relies on `tanh` to keep NaN.
"""

import math
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload
from numpy import float32

from koza.model.activations import Activation
from koza.model.arrays import Events
from koza.model.evaluator.compiling import compiled, inlined
from koza.model.functions import SELU_ALPHA, SELU_SCALE

# These are exact, and take the type of what they meet.
_ZERO, _HALF, _ONE, _TWO = map(float32, (0, 0.5, 1, 2))

# Polynomials start with their highest power.
_LOG_SERIES = tuple(float32(2 / n) for n in range(13, 0, -2))


def _fit_normal_tail() -> tuple[float32, ...]:
    """Fit the tail of a Gaussian beyond x, over exp(-x x / 2), in t = 1 / (1 + x / 4)."""
    t = 0.625 + 0.375 * np.cos(np.linspace(0, np.pi, 50))
    ratios = [math.erfc(x / math.sqrt(2)) / 2 * math.exp(x * x / 2) for x in 4 / t - 4]
    return tuple(map(float32, np.polyfit(1 - t, ratios / t, 9)))


_NORMAL_TAIL = _fit_normal_tail()


class _Exponential(NamedTuple):
    """These are the constants of `exp_plus` for one type of number."""

    largest: Any  # of the exponents, which keeps clear of overflow and of slow subnormal numbers
    rounder: Any  # adding it leaves a biased exponent in the last bits
    log_2_high: Any  # its multiples are exact
    log_2_low: Any
    series: tuple[Any, ...]


def _exponential_for(real: Any, largest: int, degree: int) -> _Exponential:
    kind, high = np.finfo(real), round(math.log(2) * 512) / 512
    return _Exponential(
        real(largest),
        real(1.5 * 2**kind.nmant + kind.maxexp - 1),
        real(high),
        real(Decimal(2).ln() - Decimal(high)),
        tuple(real(1 / math.factorial(n)) for n in range(degree, 1, -1)),
    )


_EXPONENTIALS = {
    "float32": _exponential_for(float32, largest=63, degree=7),
    "float64": _exponential_for(np.float64, largest=700, degree=13),
}


def _exponential(x: Any) -> _Exponential:
    return _EXPONENTIALS[x.dtype.name]


@overload(_exponential)
def _exponential_in_kernels(x):  # type: ignore[no-untyped-def]  # numba compares the annotations
    constants = _EXPONENTIALS[x.name]
    return lambda x: constants


@intrinsic
def _last_bits_as_exponent(_: Any, x: Any) -> tuple[Any, Any]:
    def generate(_: Any, code: Any, __: Any, given: Any) -> Any:
        bits = code.bitcast(given[0], ir.IntType(x.bitwidth))
        return code.bitcast(code.shl(bits, bits.type(np.finfo(x.name).nmant)), given[0].type)

    return x(x), generate


@inlined
def _polynomial(coefficients: tuple[Any, ...], x: Any) -> Any:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def exp_plus(x: Any, term: Any) -> Any:
    """Compute exp(x) + term as a power of 2 times a series, so that -1 cancels no digits."""
    largest, rounder, log_2_high, log_2_low, series = _exponential(x)
    x = -largest if x < -largest else x
    x = largest if x > largest else x
    rounded = x * type(x)(1 / math.log(2)) + rounder
    power = _last_bits_as_exponent(rounded)
    rest = x - (rounded - rounder) * log_2_high - (rounded - rounder) * log_2_low
    return power * (rest + rest * rest * _polynomial(series, rest)) + (power + term)


@inlined
def _elu(x: Any, alpha: Any) -> Any:
    return max(x, _ZERO) + alpha * exp_plus(min(x, _ZERO), -_ONE)


@inlined
def _gelu(x: float32) -> float32:
    size = min(abs(x), float32(12))
    quarter = size * float32(0.25)
    t = _ONE / (_ONE + quarter)
    tail = exp_plus(-_HALF * size * size, _ZERO) * t * _polynomial(_NORMAL_TAIL, quarter * t)
    return max(x, _ZERO) - size * tail


@inlined
def _softplus(x: float32) -> float32:
    small = exp_plus(-abs(x), _ZERO)
    ratio = small / (small + _TWO)  # log(1 + small) is 2 artanh(ratio)
    return max(x, _ZERO) + ratio * _polynomial(_LOG_SERIES, ratio * ratio)


@compiled
def tanh(z: Events, _: float32) -> None:
    for i in range(len(z)):
        growth = exp_plus(_TWO * z[i], -_ONE)
        z[i] = growth / (growth + _TWO)


CODES = {each: code for code, each in enumerate(Activation)}
"""`activate` knows an activation by its code."""
_IS = cast(Any, IntEnum("_IS", {each.name: code for each, code in CODES.items()}))
_NOT_COMPILED = {Activation.EXP, Activation.SOFTMAX}
_ONLY_FLOAT32 = {Activation.GELU, Activation.SOFTPLUS}  # their polynomials are no more accurate


def is_compiled(activation: Activation, real: type) -> bool:
    return activation not in _NOT_COMPILED and (real is float32 or activation not in _ONLY_FLOAT32)


@compiled
def activate(code: int, z: Events, alpha: Any) -> None:
    """ReLU is left to the layer's own kernel."""
    real = z.dtype.type
    if code == _IS.TANH:
        tanh(z, alpha)
    elif code == _IS.SIGMOID:
        for i in range(len(z)):
            z[i] = _ONE / exp_plus(-z[i], _ONE)
    elif code == _IS.LEAKY_RELU:
        for i in range(len(z)):
            z[i] *= _ONE if z[i] > 0 else alpha
    elif code == _IS.ELU:
        for i in range(len(z)):
            z[i] = _elu(z[i], alpha)
    elif code == _IS.SELU:
        for i in range(len(z)):
            z[i] = real(SELU_SCALE) * _elu(z[i], real(SELU_ALPHA))
    elif code == _IS.SWISH:
        for i in range(len(z)):
            z[i] /= exp_plus(-alpha * z[i], _ONE)
    elif code == _IS.GELU:
        for i in range(len(z)):
            z[i] = _gelu(z[i])
    elif code == _IS.SOFTPLUS:
        for i in range(len(z)):
            z[i] = _softplus(z[i])
    elif code == _IS.SOFTSIGN:
        for i in range(len(z)):
            z[i] /= _ONE + abs(z[i])
    elif code == _IS.HARD_SIGMOID:
        for i in range(len(z)):
            z[i] = min(max(real(0.2) * z[i] + _HALF, _ZERO), _ONE)
    elif code == _IS.GAUSS:
        for i in range(len(z)):
            z[i] = exp_plus(-z[i] * z[i], _ZERO)
