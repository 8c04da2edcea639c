"""These activations work in place on float32, and a compiler can vectorise them.

For finite numbers they are within about two roundings of the rows of `FUNCTIONS`. The trainer also
relies on `tanh` to keep NaN.
"""

import math

import numpy as np
from numpy import float32

from koza.model.activations import Activation
from koza.model.arrays import Floats32
from koza.model.evaluator.compiling import compiled, inlined
from koza.model.functions import SELU_ALPHA, SELU_SCALE

_ZERO, _HALF, _ONE, _TWO = map(float32, (0, 0.5, 1, 2))
_LARGEST_EXPONENT = float32(63)  # which keeps clear of overflow, and of slow subnormal numbers
_ROUNDER = float32(1.5 * 2**23 + 127)  # adding it leaves a biased exponent in the last bits
_LOG_2_HIGH = float32(round(math.log(2) * 512) / 512)  # its multiples are exact
_LOG_2_LOW = float32(math.log(2) - float(_LOG_2_HIGH))

# Polynomials start with their highest power.
_EXP_SERIES = tuple(float32(1 / math.factorial(n)) for n in range(7, 1, -1))
_LOG_SERIES = tuple(float32(2 / n) for n in range(13, 0, -2))


def _fit_normal_tail() -> tuple[float32, ...]:
    """Fit the tail of a Gaussian beyond x, over exp(-x x / 2), in t = 1 / (1 + x / 4)."""
    t = 0.625 + 0.375 * np.cos(np.linspace(0, np.pi, 50))
    ratios = [math.erfc(x / math.sqrt(2)) / 2 * math.exp(x * x / 2) for x in 4 / t - 4]
    return tuple(map(float32, np.polyfit(1 - t, ratios / t, 9)))


_NORMAL_TAIL = _fit_normal_tail()


@inlined
def _polynomial(coefficients: tuple[float32, ...], x: float32) -> float32:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def exp_plus(x: float32, term: float32) -> float32:
    """Compute exp(x) + term as a power of 2 times a series, so that -1 cancels no digits."""
    x = -_LARGEST_EXPONENT if x < -_LARGEST_EXPONENT else x
    x = _LARGEST_EXPONENT if x > _LARGEST_EXPONENT else x
    rounded = x * float32(1 / math.log(2)) + _ROUNDER
    power = np.int32(float32(rounded).view(np.int32) << 23).view(float32)
    rest = x - (rounded - _ROUNDER) * _LOG_2_HIGH - (rounded - _ROUNDER) * _LOG_2_LOW
    return power * (rest + rest * rest * _polynomial(_EXP_SERIES, rest)) + (power + term)


@compiled
def leaky_relu(z: Floats32, alpha: float32) -> None:
    for i in range(len(z)):
        z[i] *= _ONE if z[i] > 0 else alpha


@compiled
def elu(z: Floats32, alpha: float32) -> None:
    for i in range(len(z)):
        z[i] = max(z[i], _ZERO) + alpha * exp_plus(min(z[i], _ZERO), -_ONE)


@compiled
def selu(z: Floats32, _: float32) -> None:
    for i in range(len(z)):
        below = float32(SELU_SCALE * SELU_ALPHA) * exp_plus(min(z[i], _ZERO), -_ONE)
        z[i] = float32(SELU_SCALE) * max(z[i], _ZERO) + below


@compiled
def gelu(z: Floats32, _: float32) -> None:
    for i in range(len(z)):
        size = min(abs(z[i]), float32(12))
        quarter = size * float32(0.25)
        t = _ONE / (_ONE + quarter)
        tail = exp_plus(-_HALF * size * size, _ZERO) * t * _polynomial(_NORMAL_TAIL, quarter * t)
        z[i] = max(z[i], _ZERO) - size * tail


@compiled
def swish(z: Floats32, alpha: float32) -> None:
    for i in range(len(z)):
        z[i] /= exp_plus(-alpha * z[i], _ONE)


@compiled
def softplus(z: Floats32, _: float32) -> None:
    for i in range(len(z)):
        small = exp_plus(-abs(z[i]), _ZERO)
        ratio = small / (small + _TWO)  # log(1 + small) is 2 artanh(ratio)
        z[i] = max(z[i], _ZERO) + ratio * _polynomial(_LOG_SERIES, ratio * ratio)


@compiled
def sigmoid(z: Floats32, _: float32) -> None:
    for i in range(len(z)):
        z[i] = _ONE / exp_plus(-z[i], _ONE)


@compiled
def tanh(z: Floats32, _: float32) -> None:
    for i in range(len(z)):
        growth = exp_plus(_TWO * z[i], -_ONE)
        z[i] = growth / (growth + _TWO)


ACTIVATIONS = {
    Activation.LEAKY_RELU: leaky_relu,
    Activation.ELU: elu,
    Activation.SELU: selu,
    Activation.GELU: gelu,
    Activation.SWISH: swish,
    Activation.SOFTPLUS: softplus,
    Activation.SIGMOID: sigmoid,
    Activation.TANH: tanh,
}
