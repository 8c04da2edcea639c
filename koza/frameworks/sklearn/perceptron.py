"""A multi-layer perceptron is a network."""

from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.frameworks.sklearn.estimators import description
from koza.model import Activation, Layer, Missing, Network, ScoreKind

_ACTIVATIONS = {
    "identity": Activation.LINEAR,
    "logistic": Activation.SIGMOID,
    "tanh": Activation.TANH,
    "relu": Activation.RELU,
    "softmax": Activation.SOFTMAX,
    "exp": Activation.EXP,
}


def read(estimator: Any) -> Network:
    names = [estimator.activation] * (len(estimator.coefs_) - 1) + [estimator.out_activation_]
    for name in set(names) - _ACTIVATIONS.keys():
        raise KozaError(f"the activation {name!r} is not supported")
    layers = tuple(
        Layer(weights.T, bias, _ACTIVATIONS[name])
        for weights, bias, name in zip(estimator.coefs_, estimator.intercepts_, names, strict=True)
    )
    fields = description(estimator, ScoreKind.PROBABILITY)
    if names[-1] == "logistic" and layers[-1].n_outputs > 1:  # several labels an event
        fields.update(score=ScoreKind.OUTPUTS, classes=())
    n_inputs = estimator.n_features_in_
    return Network(
        layers=layers,
        shift=np.zeros(n_inputs),
        scale=np.ones(n_inputs),
        missing=Missing.refused(n_inputs),
        takes_doubles=True,
        **fields,
    )
