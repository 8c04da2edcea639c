"""Keras's activations, whether named in a setting or applied as a layer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from koza.errors import KozaError
from koza.frameworks.keras.config import Config, class_of
from koza.model import Activation


@dataclass(frozen=True)
class Function:
    """`activation(factor * z)`."""

    activation: Activation
    alpha: float = 1.0
    factor: float = 1.0


_FUNCTIONS = {
    "linear": Function(Activation.LINEAR),
    "relu": Function(Activation.RELU),
    "leaky_relu": Function(Activation.LEAKY_RELU, alpha=0.2),  # the layer's default is 0.3
    "elu": Function(Activation.ELU),
    "selu": Function(Activation.SELU),
    "gelu": Function(Activation.GELU),
    "swish": Function(Activation.SWISH),
    "silu": Function(Activation.SWISH),
    "softplus": Function(Activation.SOFTPLUS),
    "softsign": Function(Activation.SOFTSIGN),
    "sigmoid": Function(Activation.SIGMOID),
    "hard_sigmoid": Function(Activation.HARD_SIGMOID),
    "tanh": Function(Activation.TANH),
    "exponential": Function(Activation.EXP),
    "softmax": Function(Activation.SOFTMAX),
    "softmax_v2": Function(Activation.SOFTMAX),  # tf.nn.softmax
}


def named_function(config: Config) -> Function:
    """The `activation` setting: a name, one of TensorFlow's functions, or an activation layer."""
    match activation := config.get("activation", "linear"):
        case {"class_name": "function", "module": str() as module, "config": name} if (
            module.startswith("tensorflow.")
        ):
            pass
        case {"class_name": "function" | "__lambda__", "config": name}:
            name = name if isinstance(name, str) else "lambda"
            raise KozaError(f"koza does not convert the custom activation {name!r}")
        case {"class_name": _}:
            entry = config.settings["activation"]
            if (name := class_of(entry)) in FUNCTION_LAYERS:
                read, understood = FUNCTION_LAYERS[name]
                return read(Config.of(entry, understood, config.width, config.is_keras_3))
        case _:
            name = activation
    if not isinstance(name, str) or name not in _FUNCTIONS:
        raise KozaError(f"koza does not convert the activation {name!r:.80}")
    if name == "hard_sigmoid" and config.is_keras_3:  # its slope went from 1/5 to 1/6
        return Function(Activation.HARD_SIGMOID, factor=5 / 6)
    return _FUNCTIONS[name]


def _relu(config: Config) -> Function:
    if config.get("max_value") is not None:
        config.refuse("max_value")
    if config.number("threshold", 0.0):
        config.refuse("threshold")
    slope = config.number("negative_slope", 0.0)
    return Function(Activation.LEAKY_RELU, slope) if slope else Function(Activation.RELU)


def _leaky_relu(config: Config) -> Function:
    key = "alpha" if "alpha" in config.settings else "negative_slope"
    return Function(Activation.LEAKY_RELU, config.number(key, 0.3))


def _elu(config: Config) -> Function:
    return Function(Activation.ELU, config.number("alpha", 1.0))


def _softmax(config: Config) -> Function:
    if not config.axes("axis", -1):
        config.refuse("axis")
    return Function(Activation.SOFTMAX)


FUNCTION_LAYERS: dict[str, tuple[Callable[[Config], Function], Collection[str]]] = {
    "ReLU": (_relu, {"max_value", "negative_slope", "threshold"}),
    "LeakyReLU": (_leaky_relu, {"alpha", "negative_slope"}),
    "ELU": (_elu, {"alpha"}),
    "Softmax": (_softmax, {"axis"}),
}
