"""The writer puts a network into lwtnn's sequential layout."""

import json
from functools import partial
from pathlib import Path

from koza.formats.lwtnn.spec import ACTIVATIONS, PROVENANCE_KEY
from koza.model import Layer, Model
from koza.spec import provenance
from koza.spec.dense import nan_notes, plain_network

_CONSUMER = "lwtnn"
_json = partial(json.dumps, ensure_ascii=False)


def write(model: Model, path: Path) -> tuple[str, ...]:
    network = plain_network(model, ACTIVATIONS, _CONSUMER)
    scaling = zip(network.variables, network.shift.tolist(), network.scale.tolist(), strict=True)
    inputs = [{"name": name, "offset": 0 - shift, "scale": scale} for name, shift, scale in scaling]
    parts = {
        PROVENANCE_KEY: _json(provenance.record(network)),
        "inputs": _one_a_line(inputs),
        "defaults": "{}",  # lwtnn's sequential2graph.py needs the key
        "outputs": _json(network.outputs),
        "layers": _one_a_line([_layer(layer) for layer in network.layers]),
    }
    body = ",\n".join(f'  "{key}": {text}' for key, text in parts.items())
    path.write_bytes(f"{{\n{body}\n}}\n".encode())
    return nan_notes(model, _CONSUMER)


def _layer(layer: Layer) -> dict[str, object]:
    name = ACTIVATIONS[layer.activation]
    with_alpha = {"function": name, "alpha": float(layer.alpha)}
    return {
        "architecture": "dense",
        "activation": with_alpha if layer.activation.takes_alpha else name,
        "bias": layer.bias.tolist(),
        "weights": layer.weights.ravel().tolist(),
    }


def _one_a_line(items: list[dict[str, object]]) -> str:
    return "[\n" + ",\n".join(f"    {_json(item)}" for item in items) + "\n  ]"
