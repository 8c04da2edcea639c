"""What each kind of Keras layer does at prediction time, as a naive chain of koza's layers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from koza.errors import KozaError
from koza.frameworks.keras.activations import FUNCTION_LAYERS, Function, named_function
from koza.frameworks.keras.config import Config, class_of
from koza.model import Activation, Layer
from koza.model.arrays import Floats
from koza.spec.fields import Field

Weights = Mapping[str, Floats]
"""A layer's weights by their role, such as "kernel"."""

NOT_A_CHAIN = "koza converts a single chain of layers, not a branching network"

_MERGING = ("Add", "Average", "Concatenate")
_SMALLEST_DEVIATION = 1e-7  # Keras's epsilon(), below which Normalization does not divide


@dataclass(frozen=True)
class Step:
    """What a layer's configuration says, before any of its weights is read."""

    width: int  # of its output
    n_weights: int = 0  # in the layers that `build` gives
    build: Callable[[Weights], list[Layer]] = lambda _: []
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # in Keras's order


def read_step(entry: Field, width: int, is_keras_3: bool) -> Step:
    kind = class_of(entry)
    require_known_class(kind)
    read, understood = _KINDS[kind]
    return read(Config.of(entry, understood, width, is_keras_3))


def require_known_class(kind: str) -> None:
    if kind in _MERGING:
        raise KozaError(f"{kind} joins two paths; {NOT_A_CHAIN}")
    if kind not in _KINDS:
        raise KozaError(f"koza does not convert {kind} layers")


def _applying(read: Callable[[Config], Function]) -> Callable[[Config], Step]:
    def step(config: Config) -> Step:
        function, width = read(config), config.width
        return Step(
            width,
            width**2,
            lambda _: [
                Layer.elementwise(width, function.factor, 0.0, function.activation, function.alpha)
            ],
        )

    return step


def _dense(config: Config) -> Step:
    units, function = config.get("units"), named_function(config)
    if type(units) is not int or units < 1:
        config.refuse("units")
    shapes: dict[str, tuple[int, ...]] = {"kernel": (config.width, units)}
    if config.get("use_bias", True):
        shapes["bias"] = (units,)

    def build(weights: Weights) -> list[Layer]:
        kernel, bias = weights["kernel"].T, weights.get("bias", np.zeros(units))
        factor = function.factor
        return [Layer(factor * kernel, factor * bias, function.activation, function.alpha)]

    return Step(units, config.width * units, build, shapes)


def _prelu(config: Config) -> Step:
    width = config.width
    n_slopes = 1 if config.axes("shared_axes", None) else width

    def build(weights: Weights) -> list[Layer]:
        """prelu(z) = relu(z) - alpha relu(-z)"""
        one = np.eye(width)
        return [
            Layer(np.vstack([one, -one]), np.zeros(2 * width), Activation.RELU),
            Layer(np.hstack([one, -weights["alpha"] * one]), np.zeros(width)),
        ]

    return Step(width, 4 * width**2, build, {"alpha": (n_slopes,)})


def _batch_normalization(config: Config) -> Step:
    if not config.axes("axis", -1):
        config.refuse("axis")
    if config.get("renorm"):
        config.refuse("renorm")
    width, epsilon = config.width, config.number("epsilon", 1e-3)
    roles = ["gamma"] * bool(config.get("scale", True)) + ["beta"] * bool(
        config.get("center", True)
    )

    def build(weights: Weights) -> list[Layer]:
        factor = weights.get("gamma", 1.0) / np.sqrt(weights["moving_variance"] + epsilon)
        bias = weights.get("beta", 0.0) - factor * weights["moving_mean"]
        return [Layer.elementwise(width, factor, bias)]

    shapes = dict.fromkeys([*roles, "moving_mean", "moving_variance"], (width,))
    return Step(width, width**2, build, shapes)


def _normalization(config: Config) -> Step:
    width = config.width
    shape = (width,) if config.axes("axis", -1) else ()
    given, shapes = {}, {"mean": shape, "variance": shape, "count": ()}
    if config.get("mean") is not None:
        given, shapes = {key: config.numbers(key) for key in ("mean", "variance")}, {}

    def build(weights: Weights) -> list[Layer]:
        moments = given or weights
        deviation = np.maximum(np.sqrt(moments["variance"]), _SMALLEST_DEVIATION)
        if config.get("invert"):
            return [Layer.elementwise(width, deviation, moments["mean"])]
        return [Layer.elementwise(width, 1 / deviation, -moments["mean"] / deviation)]

    return Step(width, width**2, build, shapes)


def _rescaling(config: Config) -> Step:
    width, scale, offset = config.width, config.numbers("scale"), config.numbers("offset", 0.0)
    return Step(width, width**2, lambda _: [Layer.elementwise(width, scale, offset)])


def _flatten(config: Config) -> Step:
    if config.get("data_format") not in (None, "channels_last"):
        config.refuse("data_format")
    return Step(config.width)


def _identity(config: Config) -> Step:
    return Step(config.width)


# Each kind's reader, and the settings that it reads or that act only in training.
_KINDS: dict[str, tuple[Callable[[Config], Step], Collection[str]]] = {
    "Dense": (_dense, {"units", "activation", "use_bias"}),
    "Activation": (_applying(named_function), {"activation"}),
    **{kind: (_applying(read), keys) for kind, (read, keys) in FUNCTION_LAYERS.items()},
    "PReLU": (_prelu, {"shared_axes"}),
    "BatchNormalization": (
        _batch_normalization,
        {"axis", "epsilon", "center", "scale", "renorm"}
        | {"momentum", "synchronized", "renorm_clipping", "renorm_momentum"},
    ),
    "Normalization": (_normalization, {"axis", "mean", "variance", "invert"}),
    "Rescaling": (_rescaling, {"scale", "offset"}),
    "Flatten": (_flatten, {"data_format"}),
    "Dropout": (_identity, {"rate", "noise_shape", "seed"}),
    "AlphaDropout": (_identity, {"rate", "noise_shape", "seed"}),
    "GaussianDropout": (_identity, {"rate", "seed"}),
    "GaussianNoise": (_identity, {"stddev", "seed"}),
    "ActivityRegularization": (_identity, {"l1", "l2"}),
    "Identity": (_identity, ()),
}
LAYER_CLASSES = frozenset(_KINDS)
