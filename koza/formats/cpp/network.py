"""A network's tables for kernels/dense.hpp and kernels/dense32.hpp."""

import numpy as np

from koza.formats.cpp.kernel_files import DENSE32, DENSE64, Tables
from koza.formats.cpp.limits import MAX_WEIGHTS, MAX_WIDTH, require_at_most
from koza.formats.cpp.source import PANEL, activation, constant, padded, struct, table
from koza.model import Layer, Network
from koza.model.arrays import LARGEST, to_float32
from koza.model.precision import float32_range


def network_tables(network: Network) -> Tables:
    layers = {f"Layer{index}": layer for index, layer in enumerate(network.layers)}
    widest = max(network.n_inputs, *(layer.n_outputs for layer in network.layers))
    require_at_most(MAX_WIDTH, widest, "inputs or units in one layer")
    require_at_most(MAX_WEIGHTS, sum(layer.weights.size for layer in network.layers), "weights")
    accurate = float32_range(network)
    members = [
        constant("std::size_t", "widest", widest),
        constant("bool", "has_fill", network.fill is not None),
        *([] if network.fill is None else [table("double", "fill", network.fill)]),
        table("double", "shift", padded(network.shift)),
        table("double", "scale", padded(network.scale)),
        *(
            struct(name, _layer_members(layer, accurate is not None))
            for name, layer in layers.items()
        ),
        f"using Chain = Layers<{', '.join(layers)}>;",
    ]
    if accurate is None:
        note = "float32 may not be accurate enough here, so the network runs in double, more slowly"
        return Tables(members, "dense", DENSE64, [note])
    members += [
        activation("last_activation", network.layers[-1].activation),
        table("float", "centre", padded(accurate.centre)),
        table("float", "inverse_radius", padded(1 / accurate.radius)),
    ]
    if network.fill is not None:
        scaled_fill = ((network.fill - network.shift) * network.scale).clip(-LARGEST, LARGEST)
        members.append(table("float", "scaled_fill", padded(scaled_fill)))
    return Tables(members, "dense", DENSE32)


def _layer_members(layer: Layer, with_float32: bool) -> list[str]:
    panels = padded(layer.weights).reshape(-1, PANEL, layer.n_inputs).transpose(0, 2, 1)
    is_float32 = np.array_equal(to_float32(panels), panels)
    members = [
        constant("std::size_t", "n_in", layer.n_inputs),
        constant("std::size_t", "n_out", layer.n_outputs),
        activation("activation", layer.activation),
        constant("double", "alpha", float(layer.alpha)),
        table("double", "bias", padded(layer.bias)),
        table("float" if is_float32 else "double", "weights", panels),
    ]
    if with_float32:
        members += [
            table("float", "bias32", padded(layer.bias)),
            constant("const float*", "weights32", "weights")
            if is_float32
            else table("float", "weights32", panels),
        ]
    return members
