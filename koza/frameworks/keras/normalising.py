"""These layers shift and scale their input."""

import math

import numpy as np

from koza.errors import KozaError
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.tensors import Kind, keeping_mask
from koza.model.arrays import Floats, Shape
from koza.model.building import standardise
from koza.model.description import FLOAT_TOLERANCE
from koza.model.operators import Node

_SMALLEST_DEVIATION = 1e-7  # Keras's epsilon(), below which Normalization does not divide
_FUSED_EPSILON = 1.001e-5  # the least that the fused batch normalisation used to take


def _along(config: Config, role: str, shape: Shape, axes: list[int], default: float = 0) -> Floats:
    """Give a weight that runs along some axes, so that it broadcasts over the others."""
    values = config.weight(role, tuple(shape[axis] for axis in axes), default)
    return values.reshape([n if axis in axes else 1 for axis, n in enumerate(shape)])


def _deviation(variance: Floats) -> Floats:
    if (variance < 0).any():
        raise KozaError("holds a negative variance")
    return np.sqrt(variance)


def _batch_normalization(config: Config, x: Node) -> Node:
    if len(axes := config.axes("axis", x.shape)) != 1:
        config.refuse("axis")
    epsilon = config.number("epsilon", 1e-3)
    variance = _along(config, "moving_variance", x.shape, axes) + epsilon
    if not variance.all():
        raise KozaError("divides by a variance of 0")
    may_be_raised = len(x.shape) > 2 and not config.release.is_at_least("2.16")
    if may_be_raised and (_FUSED_EPSILON - epsilon > FLOAT_TOLERANCE * variance).any():
        raise KozaError(
            f"has epsilon={epsilon:.3g}, which some releases of TensorFlow raised for images; load "
            "the model in Keras and give it to koza"
        )
    factor = _along(config, "gamma", x.shape, axes, 1.0) / _deviation(variance)
    centred = x - _along(config, "moving_mean", x.shape, axes)
    return centred * factor + _along(config, "beta", x.shape, axes)


def _layer_normalization(config: Config, x: Node) -> Node:
    if "axis" not in config.settings:  # many wrote a class of this name, with another formula
        raise KozaError("is not Keras's own LayerNormalization, which saves its axis")
    axes = config.axes("axis", x.shape)
    standard = standardise(x, axes, config.number("epsilon", 1e-3))
    gamma = _along(config, "gamma", x.shape, axes, 1.0)
    return standard * gamma + _along(config, "beta", x.shape, axes)


def _normalization(config: Config, x: Node) -> Node:
    axes = config.axes("axis", x.shape, [] if "axis" in config.settings else -1)
    shape = [n if axis in axes else 1 for axis, n in enumerate(x.shape)]

    def moment(key: str) -> Floats:
        if config.get("mean") is None:
            return _along(config, key, x.shape, axes)
        if (given := config.numbers(key)).size not in (1, math.prod(shape)):
            config.refuse(key)
        return given.reshape(shape if given.size > 1 else ())

    deviation = np.maximum(_deviation(moment("variance")), _SMALLEST_DEVIATION)
    if config.get("invert"):
        return x * deviation + moment("mean")
    return (x - moment("mean")) / deviation


def _rescaling(config: Config, x: Node) -> Node:
    def constant(key: str, default: float | None) -> Floats:
        values = config.numbers(key, default)
        if math.prod(values.shape[: -len(x.shape)]) != 1:  # it would run along the events
            config.refuse(key)
        return values.reshape(values.shape[-len(x.shape) :])

    return x * constant("scale", None) + constant("offset", 0.0)


KINDS = {
    "BatchNormalization": Kind(
        keeping_mask(_batch_normalization),
        {"axis", "epsilon", "center", "scale"}
        | {"momentum", "synchronized", "renorm_clipping", "renorm_momentum"},
        ["gamma", "beta", "moving_mean", "moving_variance"],
        switched_off=["renorm"],
    ),
    "LayerNormalization": Kind(
        keeping_mask(_layer_normalization),
        {"axis", "epsilon", "center", "scale"},
        ["gamma", "beta"],
        switched_off=["rms_scaling"],
    ),
    "Normalization": Kind(
        keeping_mask(_normalization, since="3.0"),
        {"axis", "mean", "variance", "invert"},
        ["mean", "variance", "count"],
    ),
    "Rescaling": Kind(keeping_mask(_rescaling, since="3.0"), {"scale", "offset"}),
}
