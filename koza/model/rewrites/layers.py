"""These functions rewrite a network's layers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import to_float32
from koza.model.functions import SELU_ALPHA, SELU_SCALE
from koza.model.layer import Layer
from koza.model.network import Network


def compose(linear: Layer, following: Layer) -> Layer:
    """Make one layer that does what a linear layer and the one after it do."""
    weights = following.weights
    return replace(
        following, weights=weights @ linear.weights, bias=weights @ linear.bias + following.bias
    )


def merge_linear_layers(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    folded = [layers[0]]
    for layer in layers[1:]:
        last = folded[-1]
        # A linear bottleneck stays, since its product would be the larger.
        is_smaller = layer.n_outputs * last.n_inputs <= layer.weights.size + last.weights.size
        if last.activation is Activation.LINEAR and is_smaller:
            folded[-1] = compose(last, layer)
        else:
            folded.append(layer)
    return tuple(folded)


def with_split_weights(network: Network) -> Network:
    """Split each weight of a relu network into two, which add up to it even in float32.

    Every unit comes twice: one copy takes the rounded weight, and the other what that lost. A layer
    in front copies the inputs, each as `relu(x) - relu(-x)`.
    """
    first, *others = network.layers
    signed = np.vstack([np.eye(network.n_inputs), -np.eye(network.n_inputs)])
    layers = [Layer(signed, np.zeros(len(signed)), Activation.RELU)]
    for layer in (replace(first, weights=first.weights @ signed.T), *others):
        before = layers.pop()
        twice = Layer(np.tile(before.weights, (2, 1)), np.tile(before.bias, 2), Activation.RELU)
        rounded = to_float32(layer.weights)
        parts = np.hstack([rounded, layer.weights - rounded])
        layers += [twice, replace(layer, weights=parts)]
    return replace(network, layers=tuple(layers))


def with_activations(network: Network, allowed: Collection[Activation], consumer: str) -> Network:
    """Give the same function with none but the allowed activations, or refuse one by name."""
    layers: list[Layer] = []
    readout: Layer | None = None
    for index, layer in enumerate(network.layers):
        if readout is not None:
            layer, readout = compose(readout, layer), None
        if (activation := layer.activation) not in allowed:
            if activation in _STAND_INS:
                layer, readout = _STAND_INS[activation](layer)
            if layer.activation not in allowed:
                raise KozaError(f"{consumer} cannot express the {activation} of layer {index}")
        layers.append(layer)
    return replace(network, layers=(*layers, readout) if readout else tuple(layers))


def _tanh_as_sigmoid(layer: Layer) -> tuple[Layer, Layer]:
    """tanh(z) = 2 sigmoid(2 z) - 1"""
    stand_in = Layer(2 * layer.weights, 2 * layer.bias, Activation.SIGMOID)
    return stand_in, Layer.elementwise(layer.n_outputs, 2.0, -1.0)


def _selu_as_elu(layer: Layer) -> tuple[Layer, Layer]:
    stand_in = replace(layer, activation=Activation.ELU, alpha=SELU_ALPHA)
    return stand_in, Layer.elementwise(layer.n_outputs, SELU_SCALE)


def _leaky_as_relu(layer: Layer) -> tuple[Layer, Layer]:
    """leaky(z) = relu(z) - alpha relu(-z)"""
    weights, bias = layer.weights, layer.bias
    return _two_relus(Layer(weights, bias), Layer(-weights, -bias), -layer.alpha)


def _hard_sigmoid_as_relu(layer: Layer) -> tuple[Layer, Layer]:
    """clip(u, 0, 1) = relu(u) - relu(u - 1)"""
    weights, bias = 0.2 * layer.weights, 0.2 * layer.bias + 0.5
    return _two_relus(Layer(weights, bias), Layer(weights, bias - 1), -1.0)


def _two_relus(first: Layer, second: Layer, factor: float) -> tuple[Layer, Layer]:
    """relu(first) + factor relu(second)"""
    weights = np.vstack([first.weights, second.weights])
    stand_in = Layer(weights, np.concatenate([first.bias, second.bias]), Activation.RELU)
    identity = np.eye(first.n_outputs)
    return stand_in, Layer(np.hstack([identity, factor * identity]), np.zeros(first.n_outputs))


# Each gives a layer with another activation, and the linear layer that restores its outputs.
_STAND_INS: dict[Activation, Callable[[Layer], tuple[Layer, Layer]]] = {
    Activation.TANH: _tanh_as_sigmoid,
    Activation.SELU: _selu_as_elu,
    Activation.LEAKY_RELU: _leaky_as_relu,
    Activation.HARD_SIGMOID: _hard_sigmoid_as_relu,
}
