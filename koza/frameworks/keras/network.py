"""An architecture with its weights: as koza's network, and as Keras scores it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, naming
from koza.frameworks.keras.architecture import Architecture, Placed
from koza.frameworks.keras.layers import Weights
from koza.model import Layer, Missing, Network, Origin, Scorer
from koza.model.arrays import Events, Scores
from koza.model.network import infer_score
from koza.model.rewrites.layers import fold_linear_layers

Stored = Sequence[NDArray[Any]]
"""The arrays of one layer in Keras's order."""


def to_network(architecture: Architecture, stored: Sequence[Stored], version: str) -> Network:
    """`stored` has an entry for each layer that has weights."""
    arrays = iter(stored)
    layers: list[Layer] = []
    for placed in architecture.layers:
        # `Layer` refuses what is not finite, such as the root of a negative variance.
        with naming(placed), np.errstate(all="ignore"):
            layers += placed.step.build(
                _weights(placed, next(arrays) if placed.step.shapes else ())
            )
    if not layers:
        raise KozaError("the model has no layer that computes anything")
    shape = architecture.input_shape
    n_inputs = math.prod(shape)
    network = Network(
        layers=tuple(layers),
        shift=np.zeros(n_inputs),
        scale=np.ones(n_inputs),
        score=infer_score(layers[-1]),
        origin=Origin("Keras", version, architecture.kind),
        missing=Missing.refused(n_inputs),
        notes=(f"the inputs are Keras's {shape}, flattened row by row",) * (len(shape) > 1),
    )
    with np.errstate(all="ignore"):
        return fold_linear_layers(network)


def _weights(placed: Placed, arrays: Stored) -> Weights:
    shapes = placed.step.shapes
    if len(arrays) != len(shapes):
        raise KozaError(f"needs the weights {list(shapes)}, but {len(arrays)} arrays are stored")
    for (role, shape), array in zip(shapes.items(), arrays, strict=True):
        if array.shape != shape:
            raise KozaError(f"its {role} must have the shape {shape}, not {array.shape}")
        if array.dtype.kind != "f" and (role != "count" or array.dtype.kind != "i"):
            raise KozaError(f"its {role} must hold floating-point numbers, not {array.dtype}")
    return {role: np.asarray(array, np.float64) for role, array in zip(shapes, arrays, strict=True)}


def keras_scorer(model: Any, architecture: Architecture, version: str) -> Scorer:
    def score(events: Events) -> Scores:
        given: Any = events.reshape(len(events), *architecture.input_shape)
        if architecture.kind != "Sequential" and isinstance(model.input, dict | list):
            given = dict.fromkeys(model.input, given) if isinstance(model.input, dict) else [given]
        scores = model.predict(given, batch_size=4096, verbose=0)
        if isinstance(scores, dict):
            (scores,) = scores.values()
        return np.reshape(scores, (len(events), -1))

    return Scorer(f"Keras {version} predict", score)
