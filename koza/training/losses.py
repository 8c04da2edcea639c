"""A loss is a function of the last layer's logits z and the targets y, both (outputs, events).

Each has the activation with which its derivative by z is `activation(z) - y`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from koza.model import Activation
from koza.training.functions import Array, Program, at_least, in_place, sigmoid


class Loss(NamedTuple):
    activation: Activation
    apply: Callable[[Array], Program]  # the activation, in place
    of_events: Callable[[Array, Array], Array]
    best_constant: Callable[[Array], Array]  # z, from the targets' means


def _identity(z: Array) -> Program:
    return []


def _softmax(z: Array) -> Program:
    row = np.empty(z.shape[1], z.dtype)
    return [
        partial(np.maximum.reduce, z, 0, None, row),
        in_place(np.subtract, z, row),
        at_least(z, -40),  # below lie the slow denormal numbers
        partial(np.exp, z, z),
        partial(np.add.reduce, z, 0, None, row),
        in_place(np.divide, z, row),
    ]


def _binary_entropy(z: Array, y: Array) -> Array:
    return (np.maximum(z, 0) - y * z + np.log1p(np.exp(-np.abs(z)))).sum(axis=0)


def _cross_entropy(z: Array, y: Array) -> Array:
    z = z - z.max(axis=0)
    return np.log(np.exp(z).sum(axis=0)) - (y * z).sum(axis=0)


def _half_squared_error(z: Array, y: Array) -> Array:
    return np.square(z - y).sum(axis=0) / 2


def _log_odds(probability: Array) -> Array:
    return _log(probability) - _log(1 - probability)


def _log(probability: Array) -> Array:
    return np.log(np.maximum(probability, 1e-7))  # a class may have no events


BINARY_ENTROPY = Loss(Activation.SIGMOID, sigmoid, _binary_entropy, _log_odds)
CROSS_ENTROPY = Loss(Activation.SOFTMAX, _softmax, _cross_entropy, _log)
SQUARED_ERROR = Loss(Activation.LINEAR, _identity, _half_squared_error, np.copy)
