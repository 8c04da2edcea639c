"""The functions that follow a network's layers and a forest's sum."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from koza.model.arrays import Floats

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


class Activation(StrEnum):
    """A function of z. Three of them take a parameter, alpha."""

    LINEAR = "linear"
    RELU = "relu"
    LEAKY_RELU = "leaky relu"  # alpha z below 0; with alpha = -1 it is |z|
    ELU = "elu"  # alpha (exp(z) - 1) below 0
    SELU = "selu"
    GELU = "gelu"  # the exact one, with erf
    SWISH = "swish"  # z sigmoid(alpha z)
    SOFTPLUS = "softplus"
    SOFTSIGN = "softsign"
    SIGMOID = "sigmoid"
    HARD_SIGMOID = "hard sigmoid"  # z / 5 + 1 / 2, clipped to [0, 1]
    TANH = "tanh"
    GAUSS = "gauss"  # exp(-z z)
    EXP = "exp"
    SOFTMAX = "softmax"

    @property
    def is_bounded(self) -> bool:
        """Whether it stays between -1 and 1, however large z is."""
        return self in _BOUNDED

    def apply(self, z: Floats, alpha: float = 1.0) -> Floats:
        """The function of `z`, which is (events, units)."""
        with np.errstate(over="ignore", invalid="ignore"):
            return _FUNCTIONS[self](z, alpha)


_BOUNDED = {
    Activation.SOFTSIGN,
    Activation.SIGMOID,
    Activation.HARD_SIGMOID,
    Activation.TANH,
    Activation.GAUSS,
    Activation.SOFTMAX,
}


def _sigmoid(z: Floats) -> Floats:
    return 1 / (1 + np.exp(-z))


def _elu(z: Floats, alpha: float) -> Floats:
    return np.where(z > 0, z, alpha * np.expm1(z))


def _gelu(z: Floats) -> Floats:
    from scipy.special import ndtr  # slow to import, and rarely needed

    return z * ndtr(z)


def _softmax(z: Floats) -> Floats:
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


_FUNCTIONS: dict[Activation, Callable[[Floats, float], Floats]] = {
    Activation.LINEAR: lambda z, _: z,
    Activation.RELU: lambda z, _: np.maximum(z, 0),
    Activation.LEAKY_RELU: lambda z, alpha: np.where(z > 0, z, alpha * z),
    Activation.ELU: _elu,
    Activation.SELU: lambda z, _: SELU_SCALE * _elu(z, SELU_ALPHA),
    Activation.GELU: lambda z, _: _gelu(z),
    Activation.SWISH: lambda z, alpha: z * _sigmoid(alpha * z),
    Activation.SOFTPLUS: lambda z, _: np.logaddexp(z, 0),
    Activation.SOFTSIGN: lambda z, _: z / (1 + np.abs(z)),
    Activation.SIGMOID: lambda z, _: _sigmoid(z),
    Activation.HARD_SIGMOID: lambda z, _: np.clip(0.2 * z + 0.5, 0, 1),
    Activation.TANH: lambda z, _: np.tanh(z),
    Activation.GAUSS: lambda z, _: np.exp(-z * z),
    Activation.EXP: lambda z, _: np.exp(z),
    Activation.SOFTMAX: lambda z, _: _softmax(z),
}
