"""Keras's activations are named in a setting, or applied as a layer."""

from collections.abc import Callable, Sequence

from koza.errors import KozaError
from koza.frameworks.keras.config import Config, class_of
from koza.frameworks.keras.tensors import Kind, Mask, Tensor, keeping_mask, only
from koza.model.building import softmax
from koza.model.operators import Node, apply
from koza.spec.fields import Field

NAMED: dict[str, Callable[[Node], Node]] = {
    "linear": lambda x: x,
    "relu": lambda x: apply("relu", x),
    "leaky_relu": lambda x: apply("leaky_relu", x, 0.2),  # the layer's default is 0.3
    "elu": lambda x: apply("elu", x, 1.0),
    "selu": lambda x: apply("selu", x),
    "gelu": lambda x: apply("gelu", x),
    "swish": lambda x: apply("swish", x, 1.0),
    "silu": lambda x: apply("swish", x, 1.0),
    "softplus": lambda x: apply("softplus", x),
    "softsign": lambda x: apply("softsign", x),
    "sigmoid": lambda x: apply("sigmoid", x),
    "hard_sigmoid": lambda x: apply("hard_sigmoid", x),
    "tanh": lambda x: apply("tanh", x),
    "exponential": lambda x: apply("exp", x),
    "softmax": softmax,
    "softmax_v2": softmax,  # tf.nn.softmax
}


def activation_of(config: Config) -> Callable[[Tensor], Node]:
    """Read the `activation` setting: a name, a function of TensorFlow, or an activation layer."""
    match activation := config.get("activation", "linear"):
        case {"class_name": "function", "module": str() as module, "config": name} if (
            module.startswith("tensorflow.")
        ):
            pass
        case {"class_name": "function" | "__lambda__", "config": name}:
            name = name if isinstance(name, str) else "lambda"
            raise KozaError(f"koza does not convert the custom activation {name!r}")
        case {"class_name": _, "config": dict() as settings}:
            if (name := class_of(Field(activation, "activation"))) in _AS_SETTING:
                kind, inner = KINDS[name], Config(settings, config.release)
                inner.require_understood(kind.settings, kind.switched_off)
                config.release.require_built_in(name)
                return lambda x: kind.function(inner, [x])[0]
        case _:
            name = activation
    if not isinstance(name, str) or name not in NAMED:
        raise KozaError(f"koza does not convert the activation {name!r:.80}")
    config.release.require_built_in(name)
    # Its slope went from 1/5 to 1/6.
    factor = 5 / 6 if name == "hard_sigmoid" and config.release.major >= 3 else 1
    return lambda x: NAMED[name](x.node * factor)


def activated(config: Config, x: Node) -> Node:
    return activation_of(config)(Tensor(x))


def _activation(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    x = only(inputs)
    return activation_of(config)(x), x.mask


def _relu(config: Config, x: Node) -> Node:
    slope = config.number("negative_slope", 0.0)
    return apply("leaky_relu", x, slope) if slope else apply("relu", x)


def _leaky_relu(config: Config, x: Node) -> Node:
    key = "alpha" if "alpha" in config.settings else "negative_slope"
    return apply("leaky_relu", x, config.number(key, 0.3))


def _prelu(config: Config, x: Node) -> Node:
    shared = config.axes("shared_axes", x.shape, [])
    shape = tuple(1 if axis in shared else size for axis, size in enumerate(x.shape))
    return apply("leaky_relu", x, config.weight("alpha", shape))


def _elu(config: Config, x: Node) -> Node:
    return apply("elu", x, config.number("alpha", 1.0))


def _softmax(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    x = only(inputs)
    x.require_unmasked()
    if len(axes := config.axes("axis", x.node.shape)) != 1:
        config.refuse("axis")
    return softmax(x.node, axes[0]), None


KINDS = {
    "Activation": Kind(_activation, {"activation"}),
    "ReLU": Kind(keeping_mask(_relu), {"negative_slope"}, switched_off=["threshold"]),
    "LeakyReLU": Kind(keeping_mask(_leaky_relu), {"alpha", "negative_slope"}),
    "PReLU": Kind(keeping_mask(_prelu), {"shared_axes"}, ["alpha"]),
    "ELU": Kind(keeping_mask(_elu), {"alpha"}),
    "Softmax": Kind(_softmax, {"axis", "robust_masking"}),
}
_AS_SETTING = ("ReLU", "LeakyReLU", "ELU", "Softmax")
