"""The writer puts a network into AGILEPack's YAML."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from koza.errors import KozaError
from koza.formats.agile.spec import (
    ACTIVATIONS,
    BRANCH_TYPES,
    MAX_KEY_BYTES,
    PROVENANCE_KEY,
    softmax_notes,
)
from koza.model import Layer, Model, Network
from koza.model.arrays import Floats
from koza.spec import provenance
from koza.spec.cpp_text import literal, score_function
from koza.spec.dense import cpp_inputs_by_name, cpp_outputs_in_order, nan_notes, plain_network

_CONSUMER = "AGILEPack"
# Scoring ignores these, but loading needs them. They are the defaults of AGILEPack's trainer.
_TRAINING = ("learning: 1.0e-04", "momentum: 0.8", "regularizer: 1.0e-05", "batchsize: 15")


def write(model: Model, path: Path) -> tuple[str, ...]:
    network = _without_zero_scales(plain_network(model, ACTIVATIONS, _CONSUMER))
    path.write_bytes("".join(f"{line}\n" for line in _lines(network)).encode())
    return nan_notes(model, _CONSUMER) + softmax_notes(network)


def cpp_lines(model: Model, path: Path) -> str:
    body = f"""
        // One for each thread, since predict_map changes the object.
        thread_local agile::neural_net network;
        if (network.get_inputs().empty()) network.from_yaml({literal(path)});
        const auto outputs = network.predict_map({cpp_inputs_by_name(model.variables)});
        return {cpp_outputs_in_order(model)};
    """
    return score_function(model, ['"include/neural_net.hh"'], body, "double")


def _without_zero_scales(network: Network) -> Network:
    """AGILEPack divides by 1 / scale, so an input that is ignored gets weights of zero instead."""
    is_used = network.scale != 0
    first, *others = network.layers
    layers = replace(first, weights=first.weights * is_used), *others
    return replace(network, layers=layers, scale=np.where(is_used, network.scale, 1.0))


def _lines(network: Network) -> Iterator[str]:
    """The last line ends in a quote, so that a file which was cut short never loads."""
    keys = [_key(name) for name in network.variables]
    layer_names = [f"layer_{index}" for index in range(len(network.layers))]
    yield f"{PROVENANCE_KEY}:"
    yield from (f"  {key}: {_quoted(text)}" for key, text in provenance.record(network).items())
    yield "branches:"
    for key, variable in zip(keys, network.inputs, strict=True):
        yield f"  {key}: {BRANCH_TYPES[variable.type]}"
    yield "network:"
    yield f"  input_order: {_list(keys)}"
    yield f"  target_order: {_list(map(_quoted, network.outputs))}"
    yield "  scaling:"
    for part, values in (("mean", network.shift), ("sd", 1 / network.scale)):
        yield f"    {part}:"
        for key, value in zip(keys, values.tolist(), strict=True):
            yield f"      {key}: {_number(value)}"
    yield f"  layer_access: {_list(layer_names)}"
    for name, layer in zip(layer_names, network.layers, strict=True):
        yield f"  {name}:"
        yield from (f"    {line}" for line in _layer_lines(layer))


def _layer_lines(layer: Layer) -> list[str]:
    return [
        "class: layer",
        f"inputs: {layer.n_inputs}",
        f"outputs: {layer.n_outputs}",
        *_TRAINING,
        f"activation: {ACTIVATIONS[layer.activation]}",
        f"weights: {_matrix(layer.weights)}",
        f"bias: {_matrix(layer.bias[:, None])}",
    ]


def _matrix(values: Floats) -> str:
    rows, columns = values.shape
    return f'"#EM|{rows}|{columns},{",".join(map(repr, values.ravel().tolist()))}"'


def _number(value: float) -> str:
    """Write a point, without which YAML 1.1 takes 1e-05 for text."""
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _key(name: str) -> str:
    key = _quoted(name)
    if len(key.encode()) > MAX_KEY_BYTES:
        raise KozaError(f"the name {name[:40]!r}... is over YAML's limit of {MAX_KEY_BYTES} bytes")
    return key


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'
