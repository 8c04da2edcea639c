"""A network's operators."""

import numpy as np

from koza.formats.onnx.writer.activations import activate
from koza.formats.onnx.writer.graph import Graph, Value
from koza.model import Network
from koza.model.arrays import to_float32
from koza.model.precision import float32_range

_SATURATING_SPREAD = 8


def add_network(graph: Graph, events: Value, network: Network) -> Value:
    """The scaling and the first layer's sums are in double, since large numbers cancel there."""
    values = graph.cast(events, np.float64)
    if network.fill is not None:
        values = graph.where(graph.apply("IsNaN", events, gives=bool), network.fill, values)
    if network.shift.any():
        values = graph.apply("Sub", values, network.shift)
    if (network.scale != 1).any():
        values = graph.apply("Mul", values, network.scale)
    # Double takes up to three times as long.
    dtype = np.float32 if _has_float32_weights(network) and _bears_rounding(network) else np.float64
    for layer in network.layers:
        sums = graph.apply("Add", graph.apply("MatMul", values, layer.weights.T), layer.bias)
        values = activate(graph, graph.cast(sums, dtype), layer.activation, layer.alpha)
    return values


def _has_float32_weights(network: Network) -> bool:
    later = [part for layer in network.layers[1:] for part in (layer.weights, layer.bias)]
    return all(np.array_equal(part, to_float32(part)) for part in later)


def _bears_rounding(network: Network) -> bool:
    """For any event. Past an unbounded first layer, the errors would grow with the inputs."""
    if not network.layers[0].activation.is_bounded:
        return False
    accurate = float32_range(network, enough=_SATURATING_SPREAD)
    return accurate is not None and accurate.spread >= _SATURATING_SPREAD
