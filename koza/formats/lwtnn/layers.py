"""Each of lwtnn's feed-forward layers becomes nodes."""

from collections.abc import Callable

import numpy as np

from koza.errors import listing
from koza.formats.lwtnn.spec import ACTIVATIONS, MAX_MAXOUT_PIECES
from koza.model import Activation
from koza.model.arrays import Floats
from koza.model.building import dense, reduce, reshape
from koza.model.operators import Node, apply
from koza.spec.fields import Field

_ACTIVATIONS = {name: activation for activation, name in ACTIVATIONS.items()}
_ACTIVATIONS |= {
    f"{name}_legacy": _ACTIVATIONS[name]
    for name in ("sigmoid", "hard_sigmoid", "tanh", "rectified")
}


def build_layer(layer: Field, x: Node) -> Node:
    if (architecture := layer["architecture"].text()) not in _ARCHITECTURES:
        layer.refuse(f"is a {architecture!r} layer, but koza reads only {listing(_ARCHITECTURES)}")
    return _ARCHITECTURES[architecture](layer, x)


def _dense(layer: Field, x: Node) -> Node:
    """An empty list of weights or biases stands for a step that is left out."""
    flat, bias = layer["weights"].numbers(), layer["bias"].numbers()
    if len(flat):
        x = dense(x, *_matrix(layer, flat, bias, x.size))
    elif len(bias):
        x = x + _one_each(layer, bias, x.size)
    return _activated(layer["activation"], x)


def _normalization(layer: Field, x: Node) -> Node:
    weights, bias = layer["weights"].numbers(), layer["bias"].numbers()
    if not len(weights) == len(bias) == x.size:
        layer.refuse(f"has {len(weights)} weights and {len(bias)} biases for {x.size} values")
    return (x + bias) * weights


def _maxout(layer: Field, x: Node) -> Node:
    """lwtnn ignores an activation here."""
    pieces = [_component(each, x.size) for each in layer["sublayers"].items(MAX_MAXOUT_PIECES)]
    if len({len(bias) for _, bias in pieces}) != 1:
        layer.refuse("needs sublayers that all have the same number of units")
    weights, bias = map(np.concatenate, zip(*pieces, strict=True))
    return reduce("max", reshape(dense(x, weights, bias), (len(pieces), -1)), [0])


def _highway(layer: Field, x: Node) -> Node:
    """What lwtnn calls `carry` is the share of the transformed values."""
    t, carry = (dense(x, *_component(layer["components"][key], x.size)) for key in ("t", "carry"))
    if not t.size == carry.size == x.size:
        layer.refuse(f"has components of {t.size} and {carry.size} units for {x.size} values")
    gate = apply("sigmoid", carry)
    return gate * _activated(layer["activation"], t) + (1 - gate) * x


_ARCHITECTURES: dict[str, Callable[[Field, Node], Node]] = {
    "dense": _dense,
    "normalization": _normalization,
    "maxout": _maxout,
    "highway": _highway,
}


def _component(part: Field, n_inputs: int) -> tuple[Floats, Floats]:
    """Unlike a dense layer, a part of a layer can do without neither weights nor biases."""
    flat, bias = part["weights"].numbers(), part["bias"].numbers()
    if not len(flat) or not len(bias):
        part.refuse("has no weights or no biases")
    return _matrix(part, flat, bias, n_inputs)


def _matrix(layer: Field, flat: Floats, bias: Floats, n_inputs: int) -> tuple[Floats, Floats]:
    if len(flat) % n_inputs:
        layer.refuse(f"has {len(flat)} weights, which is no multiple of its {n_inputs} inputs")
    weights = flat.reshape(-1, n_inputs)
    return weights, _one_each(layer, bias, len(weights)) if len(bias) else np.zeros(len(weights))


def _one_each(layer: Field, bias: Floats, n_units: int) -> Floats:
    if len(bias) != n_units:
        layer.refuse(f"has {len(bias)} biases for {n_units} units")
    return bias


def _activated(field: Field, x: Node) -> Node:
    is_bare = isinstance(field.value, str)
    name = field.text() if is_bare else field["function"].text()
    alpha = 1.0 if is_bare else field["alpha"].number()
    if name == "abs":
        return apply("abs", x)
    if name not in _ACTIVATIONS:
        field.refuse(f"is {name!r}, which lwtnn does not know")
    activation = _ACTIVATIONS[name]
    if is_bare and activation.takes_alpha and activation is not Activation.ELU:
        field.refuse(f"is {name!r} without an alpha, for which lwtnn returns NaN")
    return activation.build(x, alpha)
