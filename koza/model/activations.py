"""The functions that follow a network's layers and a forest's sum."""

from enum import StrEnum

import numpy as np

from koza.model.arrays import Floats
from koza.model.building import softmax
from koza.model.functions import FUNCTIONS
from koza.model.operators import Node, Softmax, apply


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

    @property
    def takes_alpha(self) -> bool:
        return self in (Activation.LEAKY_RELU, Activation.ELU, Activation.SWISH)

    def build(self, z: Node, alpha: float = 1.0) -> Node:
        """Make the node that applies this. But for two, each is the row of `FUNCTIONS` so named."""
        if self is Activation.LINEAR:
            return z
        if self is Activation.SOFTMAX:
            return softmax(z)
        return apply(self.name.lower(), z, *[alpha] * self.takes_alpha)

    def apply(self, z: Floats, alpha: float = 1.0) -> Floats:
        """Compute the function of `z`, which is (events, units)."""
        if self is Activation.LINEAR:
            return z
        with np.errstate(all="ignore"):
            if self is Activation.SOFTMAX:
                return Softmax.evaluate(z)
            return FUNCTIONS[self.name.lower()].numpy(z, *[alpha] * self.takes_alpha)


_BOUNDED = {
    Activation.SOFTSIGN,
    Activation.SIGMOID,
    Activation.HARD_SIGMOID,
    Activation.TANH,
    Activation.GAUSS,
    Activation.SOFTMAX,
}
