"""What the reader and the writer of AGILEPack's YAML both need."""

import numpy as np

from koza.model import Activation, Network

ACTIVATIONS = {
    Activation.LINEAR: "linear",
    Activation.RELU: "rectified",
    Activation.SIGMOID: "sigmoid",
    Activation.SOFTMAX: "softmax",
}
BRANCH_TYPES = {"F": "float", "I": "int", "D": "double"}
PROVENANCE_KEY = "koza"

_LARGEST_EXPONENT = 700  # exp overflows a little above this


def softmax_notes(network: Network) -> tuple[str, ...]:
    """A warning about AGILEPack's softmax, unless no event can make it overflow."""
    is_bounded = False
    for layer in network.layers:
        if layer.activation is Activation.SOFTMAX:
            reach = np.abs(layer.weights).sum(axis=1) + np.abs(layer.bias)
            if not is_bounded or reach.max() > _LARGEST_EXPONENT:
                return (
                    "AGILEPack returns NaN for an event so extreme that an argument of the "
                    "softmax reaches 710, or that all are below -745",
                )
        is_bounded = layer.activation in (Activation.SIGMOID, Activation.SOFTMAX)
    return ()
