"""AGILEPack's and lwtnn's arithmetic, written out again without koza, and files typed by hand."""

import json
import subprocess

import numpy as np
import yaml

from koza.scorers.process import compiler

# With pt = 60 and eta = 1 it gives u = 3 and v = 8.5.
AGILE = """\
network:
  layer_access: [layer_0]
  layer_0:
    class: layer
    inputs: 2
    outputs: 2
    learning: 0.1
    momentum: 0.5
    regularizer: 1e-05
    batchsize: 1
    activation: linear
    weights: "#EM|2|2,0.5,1,2,3"
    bias: "#EM|2|1,-0.5,-3.5"
  input_order: ["pt", "eta"]
  target_order: ["u", "v"]
  scaling:
    mean: {pt: 30, eta: 0}
    sd: {pt: 10, eta: 0.5}
"""


def lwtnn_sequential(*layers):
    inputs = [{"name": "pt", "offset": -30, "scale": 0.1}, {"name": "eta", "offset": 0, "scale": 2}]
    first = lwtnn_dense([0.5, -1, 2, 3], [-0.5, -3.5])
    return {"inputs": inputs, "layers": [first, *layers], "outputs": ["u", "v"]}


def lwtnn_dense(weights, bias, activation="linear"):
    return {"architecture": "dense", "weights": weights, "bias": bias, "activation": activation}


def as_graph(sequential):
    """The same chain, with its nodes in reverse order."""
    count = len(sequential["layers"])
    nodes = [
        {"type": "feed_forward", "sources": [i + 1], "layer_index": count - 1 - i}
        for i in range(count)
    ]
    return {
        "inputs": [{"name": "jet", "variables": sequential["inputs"]}],
        "input_sequences": [],
        "nodes": [*nodes, {"type": "input", "sources": [0], "size": len(sequential["inputs"])}],
        "layers": sequential["layers"],
        "outputs": {"tag": {"labels": sequential["outputs"], "node_index": 0}},
    }


def _sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


def _softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)


def _clipped_sigmoid(z):
    return np.where(np.abs(z) > 30, z > 0, _sigmoid(z))


def agile_scores(path, events):
    network = yaml.load(path.read_text("utf-8"), yaml.CSafeLoader)["network"]
    mean, sd = ([network["scaling"][p][n] for n in network["input_order"]] for p in ("mean", "sd"))
    assert {type(number) for number in mean + sd} == {float}
    values = (events.astype(float) - mean) / sd
    functions = {"linear": np.positive, "rectified": lambda z: z.clip(0), "sigmoid": _sigmoid}
    for layer in (network[name] for name in network["layer_access"]):
        weights, bias = _matrix(layer["weights"]), _matrix(layer["bias"])
        assert weights.shape == (layer["outputs"], layer["inputs"])
        assert bias.shape == (layer["outputs"], 1)
        values = functions.get(layer["activation"], _softmax)(values @ weights.T + bias.T)
    return values


def _matrix(text):
    head, *entries = text.split(",")
    mark, rows, columns = head.split("|")
    assert mark == "#EM"
    return np.array(entries, float).reshape(int(rows), int(columns))


_LWTNN_FUNCTIONS = {
    "linear": lambda z, _: z,
    "rectified": lambda z, _: z.clip(0),
    "abs": lambda z, _: np.abs(z),
    "tanh": lambda z, _: np.tanh(z),
    "sigmoid": lambda z, _: _clipped_sigmoid(z),
    "hard_sigmoid": lambda z, _: (z / 5 + 0.5).clip(0, 1),
    "softmax": lambda z, _: _softmax(z - z.max(axis=1, keepdims=True)),
    "leakyrelu": lambda z, alpha: np.where(z > 0, z, alpha * z),
    "elu": lambda z, alpha: np.where(z > 0, z, alpha * (np.exp(z.clip(None, 0)) - 1)),
    "swish": lambda z, alpha: z * _clipped_sigmoid(alpha * z),
}


def lwtnn_scores(path, events):
    file = json.loads(path.read_bytes())
    offset, scale = np.array([(each["offset"], each["scale"]) for each in file["inputs"]], float).T
    values = (events + offset) * scale
    for layer in file["layers"]:
        weights, bias = np.array(layer["weights"], float), np.array(layer["bias"], float)
        if layer["architecture"] == "normalization":
            values = (values + bias) * weights
            continue
        if weights.size:
            values = values @ weights.reshape(-1, values.shape[1]).T
        if bias.size:
            values = values + bias
        activation = layer["activation"]
        if isinstance(activation, str):
            activation = {"function": activation, "alpha": 1 if activation == "elu" else np.nan}
        function = _LWTNN_FUNCTIONS[activation["function"].removesuffix("_legacy")]
        values = function(values, activation["alpha"])
    return values


def run_usage(usage, event, flags, folder):
    """What a format's lines of C++ return for one event, at their second call."""
    inputs = "{" + ", ".join(f"{float(value)!r}f" for value in event) + "}"
    main = f'score({inputs}); for (double y : score({inputs})) std::printf("%.17g ", y);'
    source, program = folder / "usage.cpp", folder / "usage"
    source.write_text(f"{usage}\n#include <cstdio>\nint main() {{ {main} }}\n")
    subprocess.run([*compiler(), source, *flags, "-o", program], check=True)
    return [float(word) for word in subprocess.check_output(program).split()]
