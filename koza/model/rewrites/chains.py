"""Nodes reduce to a chain of dense layers if one path leads through all of their activations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.model.activations import Activation
from koza.model.arrays import Floats
from koza.model.graph import Graph, described
from koza.model.layer import Layer
from koza.model.limits import MAX_LAYERS, MAX_WIDTH
from koza.model.network import Network
from koza.model.operators import Apply, Constant, Dense, Input, Node, Rearrange, Softmax
from koza.model.rewrites.layers import merge_linear_layers

_ACTIVATIONS = {activation.name.lower(): activation for activation in Activation}
_LARGEST_BOUND = 100  # a larger one would cost the clipped values their digits in float32


class Chain(NamedTuple):
    """These are the fields of a `Network`, and the sentinels that it needs."""

    layers: tuple[Layer, ...]
    shift: Floats
    scale: Floats
    fill: Floats | None  # NaN for an input that is used, and not filled
    sentinels: Floats  # (2, inputs)


class _NoChain(Exception):
    pass


@dataclass(frozen=True, eq=False)
class _Values:
    """A node's flat values are `factor * y[column] + bias`, where y is a chain's output."""

    n_inputs: int
    chain: Chain | None  # None while y is the input itself
    column: NDArray[Any]  # -1 for a constant
    factor: Floats
    bias: Floats
    zero: Floats  # the y that gives 0. As -bias / factor, a shift would lose its last digit
    gaps: Floats  # (3, values) the first and last sentinel and the raw fill, or NaN

    @classmethod
    def of(cls, n_inputs: int, chain: Chain | None = None) -> "_Values":
        n = chain.layers[-1].n_outputs if chain else n_inputs
        zeros, gaps = np.zeros(n), np.full((3, n), np.nan)
        return cls(n_inputs, chain, np.arange(n), np.ones(n), zeros, zeros, gaps)


def to_network(graph: Graph) -> Network | None:
    if isinstance(chain := as_chain(graph.nodes), Node):
        return None
    missing, fill = graph.missing, chain.fill
    if missing.has_sentinel and not np.isnan(chain.sentinels).all():
        return None
    first, last = np.fmax(chain.sentinels, [missing.sentinel, missing.sentinel_end])
    if fill is None:
        fill = np.where(chain.layers[0].weights.any(axis=0), np.nan, 0.0)
    if (np.isnan(fill) & ~np.isnan(first)).any():
        return None
    takes_nan = missing.takes_nan & ~np.isnan(fill)
    missing = replace(missing, takes_nan=takes_nan, sentinel=first, sentinel_end=last)
    return Network(
        **{**described(graph), "missing": missing},
        layers=chain.layers,
        shift=chain.shift,
        scale=chain.scale,
        fill=np.nan_to_num(fill) if takes_nan.any() or missing.has_sentinel else None,
    )


def as_chain(nodes: Sequence[Node]) -> Chain | Node:
    """Give the chain, or else the first node that does not fit into one."""
    known: dict[Node, _Values] = {}
    try:
        for node in nodes:
            if not isinstance(node, Constant):
                with np.errstate(all="ignore"):
                    known[node] = _follow(node, [known.get(each) for each in node.operands])
        chain = _activated(known[nodes[-1]], Activation.LINEAR).chain
    except _NoChain:
        return node
    assert chain
    return chain._replace(layers=merge_linear_layers(chain.layers))


def _follow(node: Node, operands: list[_Values | None]) -> _Values:
    varying = [each for each in operands if each]
    match node:
        case Input():
            return _Values.of(node.width)
        case Rearrange() if all(each.chain is varying[0].chain for each in varying):
            return _rearranged(node, operands, varying[0])
        case Dense() if node.size == node.shape[-1]:
            return _through(varying[0], Layer(node.weights, node.bias))
        case Softmax() if node.size == node.shape[-1]:
            return _activated(varying[0], Activation.SOFTMAX)
        case Apply() if len(varying) == 1 and len(varying[0].column) == node.size:
            constants = [
                np.broadcast_to(each.values, node.shape).ravel()
                for each in node.operands
                if isinstance(each, Constant)
            ]
            return _applied(node.function, varying[0], operands[0] is not None, *constants)
    raise _NoChain


def _rearranged(node: Rearrange, operands: list[_Values | None], like: _Values) -> _Values:
    def fields(values: _Values | None, operand: Node) -> Floats:
        if values:
            return np.vstack([values.column, values.factor, values.bias, values.zero, values.gaps])
        rows = np.tile([[-1], [0], [0], [0], [np.nan], [np.nan], [np.nan]], operand.size)
        rows[2] = operand.evaluate().ravel()
        return rows

    picked = np.hstack(list(map(fields, operands, node.operands)))[:, node.index.ravel()]
    column, factor, bias, zero = picked[:4]
    return _Values(like.n_inputs, like.chain, column.astype(int), factor, bias, zero, picked[4:])


def _applied(function: str, x: _Values, is_first: bool, *constants: Floats) -> _Values:
    match function, is_first, constants:
        case "float32", _, _:
            return x
        case "negative", _, _:
            return _scaled(x, -1.0)
        case "add", _, [c]:
            return _scaled(x, 1.0, c)
        case "subtract", _, [c]:
            return _scaled(x, 1.0, -c) if is_first else _scaled(x, -1.0, c)
        case "multiply", _, [c]:
            return _scaled(x, c)
        case "divide", True, [c]:
            return _scaled(x, 1 / c)
        case "mask", True, [low, high] if _is_raw(x, ~np.isnan(low)):
            return replace(x, gaps=np.fmax(x.gaps, [low, high, x.gaps[2]]))
        # Behind a factor of 0, no raw number could stand for the fill.
        case "fill", True, [c] if x.chain is None and x.factor[x.column >= 0].all():
            fill = np.where(np.isnan(x.gaps[2]), (c - x.bias) / x.factor, x.gaps[2])
            return replace(x, gaps=np.vstack([x.gaps[:2], fill]))
        case "maximum" | "minimum", _, [c] if (np.abs(c) <= _LARGEST_BOUND).all():
            sign = 1.0 if function == "maximum" else -1.0
            return _scaled(_activated(_scaled(x, sign, -sign * c), Activation.RELU), sign, c)
        case "abs", _, _:
            return _activated(x, Activation.LEAKY_RELU, -1.0)
        case "leaky_relu", True, [slopes] if np.ptp(slopes):
            return _two_relus(x, slopes)
        case _, True, [alpha] if function in _ACTIVATIONS and not np.ptp(alpha):
            return _activated(x, _ACTIVATIONS[function], float(alpha[0]))
        case _, _, [] if function in _ACTIVATIONS:
            return _activated(x, _ACTIVATIONS[function])
    raise _NoChain


def _is_raw(x: _Values, where: NDArray[Any]) -> bool:
    is_untouched = (x.factor == 1) & (x.bias == 0) & np.isnan(x.gaps).all(axis=0)
    return x.chain is None and bool(is_untouched[where].all())


def _scaled(x: _Values, factor: Floats | float, bias: Floats | float = 0.0) -> _Values:
    scaled = replace(x, factor=x.factor * factor, bias=x.bias * factor + bias)
    if not (np.isfinite(scaled.factor) & np.isfinite(scaled.bias)).all():
        raise _NoChain
    return replace(scaled, zero=x.zero - bias / scaled.factor)


def _two_relus(x: _Values, slopes: Floats) -> _Values:
    """prelu(z) = relu(z) - slope relu(-z)"""
    column, gaps = np.tile(x.column, 2), np.tile(x.gaps, 2)
    both = _Values(
        x.n_inputs,
        x.chain,
        column,
        np.append(x.factor, -x.factor),
        np.append(x.bias, -x.bias),
        np.tile(x.zero, 2),
        gaps,
    )
    parts = _activated(both, Activation.RELU)
    one = np.eye(len(slopes))
    return _through(parts, Layer(np.hstack([one, -slopes * one]), np.zeros(len(slopes))))


def _activated(x: _Values, activation: Activation, alpha: float = 1.0) -> _Values:
    """End the chain in an activation: within its last layer, if that is linear."""
    if x.chain is not None:
        *before, last = x.chain.layers
        if last.activation is Activation.LINEAR:
            weights, bias = last.weights[x.column], last.bias[x.column]
            layer = Layer(x.factor[:, None] * weights, x.factor * bias + x.bias, activation, alpha)
            return _Values.of(x.n_inputs, x.chain._replace(layers=(*before, layer)))
        is_whole = np.array_equal(x.column, np.arange(last.n_outputs))
        if (
            activation is Activation.LINEAR
            and is_whole
            and (x.factor == 1).all()
            and not x.bias.any()
        ):
            return x
    if len(x.column) > MAX_WIDTH:
        raise _NoChain
    return _through(x, Layer.elementwise(len(x.column), 1.0, 0.0, activation, alpha))


def _through(x: _Values, layer: Layer) -> _Values:
    """Add a layer that takes these values."""
    chain, factor, bias = (x.chain, x.factor, x.bias) if x.chain else _scaling_of(x)
    width = chain.layers[-1].n_outputs if chain.layers else x.n_inputs
    if len(chain.layers) > MAX_LAYERS or max(width, layer.n_outputs) > MAX_WIDTH:
        raise _NoChain
    weights = layer.weights * factor
    if not np.array_equal(x.column, np.arange(width)):
        scattered = np.zeros((width, layer.n_outputs))
        np.add.at(scattered, x.column, weights.T)
        weights = scattered.T
    layer = replace(layer, weights=weights, bias=layer.weights @ bias + layer.bias)
    return _Values.of(x.n_inputs, chain._replace(layers=(*chain.layers, layer)))


def _scaling_of(x: _Values) -> tuple[Chain, Floats, Floats]:
    """Give each input the scaling of one of its columns, and return what is left for the others."""
    used = np.flatnonzero((x.column >= 0) & (x.factor != 0))
    inputs = x.column[used]
    shift, scale = np.zeros(x.n_inputs), np.ones(x.n_inputs)
    shift[inputs], scale[inputs] = x.zero[used], x.factor[used]
    gaps = np.tile([[np.nan], [np.nan], [0.0]], x.n_inputs)
    gaps[:, inputs] = x.gaps[:, used]
    if not np.allclose(gaps[:, inputs], x.gaps[:, used], 1e-9, 0, equal_nan=True):
        raise _NoChain  # an input's missing values are treated in two ways
    bias = x.bias.copy()
    bias[used] = (shift[inputs] - x.zero[used]) * x.factor[used]
    fill = None if np.isnan(x.gaps).all() else gaps[2]
    return Chain((), shift, scale, fill, gaps[:2]), x.factor / scale[x.column], bias
