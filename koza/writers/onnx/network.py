"""A network's operators."""

import numpy as np

from koza.model import Network
from koza.model.arrays import to_float32
from koza.writers.onnx.activations import activate
from koza.writers.onnx.graph import Graph, Value


def add_network(graph: Graph, events: Value, network: Network) -> Value:
    """The scaling and the first layer's sums are in double, since large numbers cancel there."""
    values = graph.cast(events, np.float64)
    if network.fill is not None:
        values = graph.where(graph.apply("IsNaN", events, gives=bool), network.fill, values)
    if network.shift.any():
        values = graph.apply("Sub", values, network.shift)
    if (network.scale != 1).any():
        values = graph.apply("Mul", values, network.scale)
    # Double takes about three times as long.
    dtype = np.float32 if _has_float32_weights(network) and _bears_rounding(network) else np.float64
    for layer in network.layers:
        sums = graph.apply("Add", graph.apply("MatMul", values, layer.weights.T), layer.bias)
        values = activate(graph, graph.cast(sums, dtype), layer.activation, layer.alpha)
    return values


def _has_float32_weights(network: Network) -> bool:
    later = [part for layer in network.layers[1:] for part in (layer.weights, layer.bias)]
    return all(np.array_equal(part, to_float32(part)) for part in later)


def _bears_rounding(network: Network) -> bool:
    """Whether an error of a float32 step in every unit leaves the scores well within tolerance."""
    random = np.random.default_rng(0)
    first, *others = network.layers
    step = np.finfo(np.float32).eps
    spread = random.choice([0.3, 1.0, 3.0], (256, 1)) * random.normal(size=(256, first.n_outputs))
    exact = first.activation.apply(spread + first.bias, first.alpha)
    rounded = exact * random.normal(1, step, exact.shape)
    with np.errstate(all="ignore"):
        for layer in others:
            exact, rounded = layer.apply(exact), layer.apply(rounded)
            rounded *= random.normal(1, step, rounded.shape)
        error = np.abs(rounded - exact).max() / max(np.abs(exact).max(), 1)
    return bool(error < network.tolerance / 4)
