"""lwtnn's JSON, sequential or a graph that is one chain, to a network that scores as lwtnn does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from koza.errors import KozaError, listing, naming
from koza.formats.lwtnn.spec import ACTIVATIONS, PROVENANCE_KEY, WITH_ALPHA
from koza.model import Activation, Layer, Missing, Network, Origin, Variable
from koza.model.network import infer_score
from koza.model.rewrites.layers import fold_linear_layers
from koza.spec import json_values, provenance
from koza.spec.fields import Field, read_within_limits

# A few bytes can ask for a large matrix: a lone activation, or one layer used by many nodes.
MAX_LAYERS = 1000
MAX_WIDTH = 4096
MAX_WEIGHTS = 20_000_000

_ACTIVATIONS = {name: activation for activation, name in ACTIVATIONS.items()}
_ACTIVATIONS |= {
    f"{name}_legacy": _ACTIVATIONS[name]
    for name in ("sigmoid", "hard_sigmoid", "tanh", "rectified")
}


class _Chain(NamedTuple):
    """What both layouts come down to."""

    kind: str
    variables: list[Field]
    layers: list[Field]
    outputs: Field


def read(path: Path) -> Network:
    with naming(path), np.errstate(all="ignore"):
        file = _parse(path)
        chain = _graph(file) if "nodes" in file else _sequential(file)
        if not chain.variables or not chain.layers:
            file.refuse("has no inputs or no layers")
        layers = tuple(_layers(chain.layers, len(chain.variables)))
        network = Network(
            layers=layers,
            shift=np.array([0 - variable["offset"].number() for variable in chain.variables]),
            scale=np.array([variable["scale"].number() for variable in chain.variables]),
            inputs=tuple(Variable(variable["name"].text()) for variable in chain.variables),
            output_names=chain.outputs.names() or chain.outputs.refuse("is empty"),
            score=infer_score(layers[-1]),
            origin=Origin("lwtnn", "", chain.kind),
            missing=Missing.refused(len(chain.variables)),
            notes=tuple(_notes(file, chain)),
        )
        if not all(map(_has_matrix, chain.layers)):
            network = fold_linear_layers(network)
        return provenance.restore(network, file.texts(PROVENANCE_KEY))


def is_graph(path: Path) -> bool:
    with naming(path):
        return "nodes" in _parse(path)


def _parse(path: Path) -> Field:
    """Numbers stay text, since lwtnn takes 1.5 and "1.5" alike."""
    as_text = {"parse_float": str, "parse_int": str, "parse_constant": str}
    return json_values.parse(read_within_limits(path), object_pairs_hook=_mapping, **as_text)


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise KozaError(f"duplicate key {key!r}")
        mapping[key] = value
    return mapping


def _sequential(file: Field) -> _Chain:
    variables, layers = file["inputs"].items(MAX_WIDTH), file["layers"].items(MAX_LAYERS)
    return _Chain("sequential network", variables, layers, file["outputs"])


def _graph(file: Field) -> _Chain:
    outputs, inputs = file["outputs"].entries(), file["inputs"].items()
    if len(outputs) != 1:
        file.refuse(
            f"has {len(outputs)} output nodes ({listing(outputs)}), but koza reads just one"
        )
    if file["input_sequences"].items():
        file.refuse("has input_sequences, but koza reads only one chain of dense layers")
    [output] = outputs.values()
    nodes, layers = file["nodes"].items(MAX_LAYERS + 1), file["layers"].items(MAX_LAYERS)

    chain: list[Field] = []
    node = _pick(nodes, output["node_index"], "nodes")
    while (kind := node["type"].text()) != "input":
        if kind != "feed_forward":
            node.refuse(f"is of type {kind!r}, but koza reads only one chain of dense layers")
        if len(chain) == len(nodes):
            node.refuse("is part of a cycle")
        chain.append(_pick(layers, node["layer_index"], "layers"))
        node = _pick(nodes, _source(node), "nodes")

    if len(inputs) != 1:
        file.refuse(f"has {len(inputs)} input nodes, but koza reads just one")
    variables = _pick(inputs, _source(node), "inputs")["variables"].items(MAX_WIDTH)
    if (size := node["size"].count()) != len(variables):
        node.refuse(f"has the size {size}, but its input has {len(variables)} variables")
    return _Chain("graph", variables, chain[::-1], output["labels"])


def _source(node: Field) -> Field:
    sources = node["sources"].items()
    if len(sources) != 1:
        node.refuse(f"has {len(sources)} sources, but needs one")
    return sources[0]


def _pick(choices: list[Field], index: Field, what: str) -> Field:
    if (position := index.count()) >= len(choices):
        index.refuse(f"is {position}, but there are {len(choices)} {what}")
    return choices[position]


def _layers(fields: list[Field], width: int) -> Iterator[Layer]:
    n_weights = 0
    for field in fields:
        architecture = field["architecture"].text()
        if architecture not in ("dense", "normalization"):
            field.refuse(
                f"is a {architecture!r} layer, but koza reads only dense and normalization"
            )
        layer = _dense(field, width) if architecture == "dense" else _normalization(field, width)
        width, n_weights = layer.n_outputs, n_weights + layer.weights.size
        if width > MAX_WIDTH or n_weights > MAX_WEIGHTS:
            field.refuse(f"passes koza's limit of {MAX_WIDTH} units or {MAX_WEIGHTS:,} weights")
        yield layer


def _dense(field: Field, n_inputs: int) -> Layer:
    """An empty list of weights or biases stands for a step that is left out."""
    flat, bias = field["weights"].numbers(), field["bias"].numbers()
    if len(flat) % n_inputs:
        field.refuse(f"has {len(flat)} weights, which is no multiple of its {n_inputs} inputs")
    weights = flat.reshape(-1, n_inputs) if len(flat) else np.eye(n_inputs)
    if len(bias) not in (0, len(weights)):
        field.refuse(f"has {len(bias)} biases for {len(weights)} units")
    bias = bias if len(bias) else np.zeros(len(weights))
    return Layer(weights, bias, *_activation(field["activation"]))


def _normalization(field: Field, width: int) -> Layer:
    weights, bias = field["weights"].numbers(), field["bias"].numbers()
    if not len(weights) == len(bias) == width:
        field.refuse(f"has {len(weights)} weights and {len(bias)} biases for {width} values")
    with naming(field.place):
        return Layer.elementwise(width, weights, bias * weights)


def _activation(field: Field) -> tuple[Activation, float]:
    is_bare = isinstance(field.value, str)
    name = field.text() if is_bare else field["function"].text()
    alpha = 1.0 if is_bare else field["alpha"].number()
    if name == "abs":
        return Activation.LEAKY_RELU, -1.0
    if name not in _ACTIVATIONS:
        field.refuse(f"is {name!r}, which lwtnn does not know")
    activation = _ACTIVATIONS[name]
    if is_bare and activation in WITH_ALPHA and activation is not Activation.ELU:
        field.refuse(f"is {name!r} without an alpha, for which lwtnn returns NaN")
    return activation, alpha


def _has_matrix(layer: Field) -> bool:
    return layer["architecture"].text() == "dense" and bool(layer["weights"].value)


def _notes(file: Field, chain: _Chain) -> Iterator[str]:
    if file.block("defaults") or any("default" in variable for variable in chain.variables):
        yield "the file's defaults are not applied; in lwtnn only a NanReplacer applies them"
    for layer in chain.layers:
        is_normalization = layer["architecture"].text() == "normalization"
        if is_normalization and layer.value.get("activation", "linear") != "linear":
            yield f"the activation of {layer.place}, a normalization, is ignored, as lwtnn does"
