"""Networks to lwtnn's JSON, in the sequential layout."""

import json
from functools import partial
from pathlib import Path

from koza.formats.lwtnn.spec import ACTIVATIONS, PROVENANCE_KEY, WITH_ALPHA
from koza.model import Layer, Model
from koza.spec import provenance
from koza.spec.cpp_text import literal, score_function
from koza.spec.dense import cpp_inputs_by_name, cpp_outputs_in_order, nan_notes, plain_network

_CONSUMER = "lwtnn"
_INCLUDES = ('"lwtnn/parse_json.hh"', "<fstream>")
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


def sequential_usage(model: Model, path: Path) -> str:
    body = f"""
        static const lwt::JSONConfig config = [] {{
          std::ifstream file({literal(path)});
          return lwt::parse_json(file);
        }}();
        static const lwt::LightweightNeuralNetwork network(
            config.inputs, config.layers, config.outputs);
        const auto outputs = network.compute({cpp_inputs_by_name(model)});
        return {cpp_outputs_in_order(model)};
    """
    return score_function(model, ['"lwtnn/LightweightNeuralNetwork.hh"', *_INCLUDES], body)


def graph_usage(model: Model, path: Path) -> str:
    body = f"""
        static const lwt::GraphConfig config = [] {{
          std::ifstream file({literal(path)});
          return lwt::parse_json_graph(file);
        }}();
        static const lwt::LightweightGraph graph(config);
        lwt::LightweightGraph::NodeMap nodes;
        nodes[config.inputs[0].name] = {cpp_inputs_by_name(model)};
        const auto outputs = graph.compute(nodes);
        return {cpp_outputs_in_order(model)};
    """
    return score_function(model, ['"lwtnn/LightweightGraph.hh"', *_INCLUDES], body)


def _layer(layer: Layer) -> dict[str, object]:
    name = ACTIVATIONS[layer.activation]
    with_alpha = {"function": name, "alpha": float(layer.alpha)}
    return {
        "architecture": "dense",
        "activation": with_alpha if layer.activation in WITH_ALPHA else name,
        "bias": layer.bias.tolist(),
        "weights": layer.weights.ravel().tolist(),
    }


def _one_a_line(items: list[dict[str, object]]) -> str:
    return "[\n" + ",\n".join(f"    {_json(item)}" for item in items) + "\n  ]"
