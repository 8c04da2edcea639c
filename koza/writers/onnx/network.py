"""A network's operators."""

import numpy as np

from koza.model import Network
from koza.model.arrays import to_float32
from koza.writers.onnx.activations import activate
from koza.writers.onnx.graph import Graph, Value


def add_network(graph: Graph, events: Value, network: Network) -> Value:
    """The scaling and the first layer are in double, since that is where large numbers cancel."""
    values = graph.cast(events, np.float64)
    if network.fill is not None:
        values = graph.where(graph.apply("IsNaN", events, gives=bool), network.fill, values)
    if network.shift.any():
        values = graph.apply("Sub", values, network.shift)
    if (network.scale != 1).any():
        values = graph.apply("Mul", values, network.scale)
    dtype = np.float32 if _was_trained_in_float32(network) else np.float64
    for layer in network.layers:
        sums = graph.apply("Add", graph.apply("MatMul", values, layer.weights.T), layer.bias)
        values = activate(graph, graph.cast(sums, dtype), layer.activation, layer.alpha)
    return values


def _was_trained_in_float32(network: Network) -> bool:
    """Then float32 rounds no more than the training did. Other networks may rely on double."""
    later = [part for layer in network.layers[1:] for part in (layer.weights, layer.bias)]
    return bool(later) and all(np.array_equal(part, to_float32(part)) for part in later)
