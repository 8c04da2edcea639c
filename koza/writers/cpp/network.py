"""A network as the members of a C++ struct."""

import numpy as np

from koza.model import Layer, Network
from koza.model.arrays import Floats, to_float32
from koza.writers.cpp.source import constant, indented, table

_PANEL = 16


def network_members(network: Network) -> list[str]:
    layers = network.layers
    names = [f"Layer{index}" for index in range(len(layers))]
    widest = max(network.n_inputs, *(layer.n_outputs for layer in layers))
    return [
        constant("std::size_t", "widest", widest),
        constant("bool", "has_fill", network.fill is not None),
        *([] if network.fill is None else [table("double", "fill", _padded(network.fill))]),
        table("double", "shift", _padded(network.shift)),
        table("double", "scale", _padded(network.scale)),
        *(
            f"struct {name} {{\n{indented(_layer_members(layer))}\n}};"
            for name, layer in zip(names, layers, strict=True)
        ),
        f"using Chain = Layers<{', '.join(names)}>;",
    ]


def _layer_members(layer: Layer) -> list[str]:
    panels = _padded(layer.weights).reshape(-1, _PANEL, layer.n_inputs).transpose(0, 2, 1)
    is_float32 = np.array_equal(to_float32(panels), panels)
    return [
        constant("std::size_t", "n_in", layer.n_inputs),
        constant("std::size_t", "n_out", layer.n_outputs),
        constant("Activation", "activation", f"Activation::{layer.activation.name.lower()}"),
        constant("double", "alpha", float(layer.alpha)),
        table("double", "bias", _padded(layer.bias)),
        table("float" if is_float32 else "double", "weights", panels),
    ]


def _padded(values: Floats) -> Floats:
    """With zeros up to a whole number of panels."""
    return np.concatenate([values, np.zeros((-len(values) % _PANEL, *values.shape[1:]))])
