"""The activations. Most are put together, since ONNX Runtime has few operators for double."""

import math
from collections.abc import Callable

import numpy as np

from koza.formats.onnx.writer.graph import Graph, Value
from koza.model.activations import Activation
from koza.model.functions import SELU_ALPHA, SELU_SCALE

_OPERATORS = {
    Activation.RELU: "Relu",
    Activation.SIGMOID: "Sigmoid",
    Activation.TANH: "Tanh",
    Activation.EXP: "Exp",
    Activation.SOFTMAX: "Softmax",
}


def activate(graph: Graph, z: Value, activation: Activation, alpha: float = 1.0) -> Value:
    if activation in _OPERATORS:
        return graph.apply(_OPERATORS[activation], z)
    return _COMPOSED[activation](graph, z, alpha)


def _leaky_relu(graph: Graph, z: Value, alpha: float) -> Value:
    if z.dtype is np.float32:
        return graph.apply("LeakyRelu", z, alpha=float(alpha))
    return _with_tail(graph, z, graph.apply("Min", z, 0), alpha)


def _elu(graph: Graph, z: Value, alpha: float) -> Value:
    if z.dtype is np.float32:
        return graph.apply("Elu", z, alpha=float(alpha))
    tail = graph.apply("Sub", graph.apply("Exp", graph.apply("Min", z, 0)), 1)
    return _with_tail(graph, z, tail, alpha)


def _with_tail(graph: Graph, z: Value, tail: Value, factor: float) -> Value:
    return graph.apply("Add", graph.apply("Relu", z), graph.apply("Mul", tail, factor))


def _selu(graph: Graph, z: Value, _: float) -> Value:
    return graph.apply("Mul", _elu(graph, z, SELU_ALPHA), SELU_SCALE)


def _gelu(graph: Graph, z: Value, _: float) -> Value:
    # Erf alone exists for float32 only.
    erf = graph.apply("Erf", graph.cast(graph.apply("Div", z, math.sqrt(2)), np.float32))
    doubled = graph.apply("Mul", z, graph.apply("Add", graph.cast(erf, z.dtype), 1))
    return graph.apply("Mul", doubled, 0.5)


def _swish(graph: Graph, z: Value, alpha: float) -> Value:
    # ONNX Runtime would fuse Mul and Sigmoid into an operator that it lacks for double.
    power = graph.apply("Exp", graph.apply("Mul", z, -alpha))
    return graph.apply("Div", z, graph.apply("Add", power, 1))


def _softplus(graph: Graph, z: Value, _: float) -> Value:
    """relu(z) + log(1 + exp(-|z|)), which cannot overflow."""
    power = graph.apply("Exp", graph.apply("Neg", graph.apply("Abs", z)))
    tail = graph.apply("Log", graph.apply("Add", power, 1))
    return graph.apply("Add", graph.apply("Relu", z), tail)


def _softsign(graph: Graph, z: Value, _: float) -> Value:
    return graph.apply("Div", z, graph.apply("Add", graph.apply("Abs", z), 1))


def _hard_sigmoid(graph: Graph, z: Value, _: float) -> Value:
    return graph.apply("Clip", graph.apply("Add", graph.apply("Mul", z, 0.2), 0.5), 0, 1)


def _gauss(graph: Graph, z: Value, _: float) -> Value:
    return graph.apply("Exp", graph.apply("Neg", graph.apply("Mul", z, z)))


_COMPOSED: dict[Activation, Callable[[Graph, Value, float], Value]] = {
    Activation.LINEAR: lambda _graph, z, _alpha: z,
    Activation.LEAKY_RELU: _leaky_relu,
    Activation.ELU: _elu,
    Activation.SELU: _selu,
    Activation.GELU: _gelu,
    Activation.SWISH: _swish,
    Activation.SOFTPLUS: _softplus,
    Activation.SOFTSIGN: _softsign,
    Activation.HARD_SIGMOID: _hard_sigmoid,
    Activation.GAUSS: _gauss,
}
