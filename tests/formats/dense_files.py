"""This module writes out AGILEPack's and lwtnn's arithmetic without koza, and types their files."""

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


def lwtnn_two_by_two():
    """Both input nodes have a `pt`, and share a layer. The outputs are not in sorted order."""
    variables = lwtnn_sequential()["inputs"]
    track = [{"name": "d0", "offset": 1, "scale": 2}, {"name": "pt", "offset": 0, "scale": 1}]
    return {
        "inputs": [{"name": "jet", "variables": variables}, {"name": "track", "variables": track}],
        "input_sequences": [],
        "nodes": [
            {"type": "input", "sources": [0], "size": 2},
            {"type": "input", "sources": [1], "size": 2},
            {"type": "feed_forward", "sources": [0], "layer_index": 0},
            {"type": "feed_forward", "sources": [1], "layer_index": 0},
            {"type": "add", "sources": [2, 3, 0]},
        ],
        "layers": [lwtnn_dense([1, 2, -1, 1], [0, 0.5], "rectified")],
        "outputs": {
            "sum": {"labels": ["p", "q"], "node_index": 4},
            "alone": {"labels": ["p", "r"], "node_index": 2},
        },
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
    values = _scaled(file["inputs"], events)
    for layer in file["layers"]:
        values = _through(layer, values)
    return values


def lwtnn_graph_scores(file, events):
    """The columns are the input nodes' variables, and the result the output nodes' labels."""
    parts = np.split(events, np.cumsum([len(node["variables"]) for node in file["inputs"]]), axis=1)

    def value(index):
        node = file["nodes"][index]
        if node["type"] == "input":
            [source] = node["sources"]
            return _scaled(file["inputs"][source]["variables"], parts[source])
        sources = [value(each) for each in node["sources"]]
        if node["type"] == "feed_forward":
            return _through(file["layers"][node["layer_index"]], *sources)
        return {"add": sum, "concatenate": np.hstack}[node["type"]](sources)

    return np.hstack([value(output["node_index"]) for output in file["outputs"].values()])


def _scaled(variables, events):
    offset, scale = np.array([(each["offset"], each["scale"]) for each in variables], float).T
    return (events + offset) * scale


def _through(layer, x):
    match layer["architecture"]:
        case "normalization":
            return (x + layer["bias"]) * layer["weights"]
        case "maxout":
            return np.max([_affine(piece, x) for piece in layer["sublayers"]], axis=0)
        case "highway":
            t, carry = (_affine(layer["components"][key], x) for key in ("t", "carry"))
            return x + _clipped_sigmoid(carry) * (_activated(layer["activation"], t) - x)
    return _activated(layer["activation"], _affine(layer, x))


def _affine(layer, x):
    weights, bias = np.array(layer["weights"], float), np.array(layer["bias"], float)
    x = x @ weights.reshape(-1, x.shape[1]).T if weights.size else x
    return x + bias if bias.size else x


def _activated(activation, z):
    if isinstance(activation, str):
        activation = {"function": activation, "alpha": 1 if activation == "elu" else np.nan}
    return _LWTNN_FUNCTIONS[activation["function"].removesuffix("_legacy")](z, activation["alpha"])


def random_lwtnn_graph(seed):
    """Every kind of node and layer is likely, and so are names that several nodes share."""
    random = np.random.default_rng(seed)
    inputs, nodes, layers, sizes = [], [], [], []

    def affine(n_in, n_out):
        weights, bias = random.normal(0, 0.5, n_in * n_out), random.normal(0, 0.5, n_out)
        return {"weights": weights.tolist(), "bias": bias.tolist()}

    for i, name in enumerate(["track", "jet", "event"][: random.integers(1, 4)]):
        variables = [
            {"name": each, "offset": random.normal(), "scale": random.uniform(0.5, 2)}
            for each in ["pt", f"a{i}", f"b{i}"][: random.integers(2, 4)]
        ]
        inputs.append({"name": name, "variables": variables})
        nodes.append({"type": "input", "sources": [i], "size": len(variables)})
        sizes.append(len(variables))
    for _ in range(9):
        source = int(random.integers(max(len(nodes) - 3, 0), len(nodes)))
        size = n_in = sizes[source]
        activation = str(random.choice(["rectified", "tanh", "elu", "softmax", "linear", "abs"]))
        kind = str(random.choice(["dense", "normalization", "maxout", "highway", "add", "join"]))
        node = {"type": "feed_forward", "sources": [source], "layer_index": len(layers)}
        if kind == "add":
            node = {"type": "add", "sources": [i for i, n in enumerate(sizes) if n == size]}
        elif kind == "join":
            other = int(random.integers(len(nodes)))
            node, size = {"type": "concatenate", "sources": [source, other]}, size + sizes[other]
        else:
            size = int(random.integers(2, 4)) if kind in ("dense", "maxout") else size
            parts = {
                "dense": affine(n_in, size),
                "normalization": affine(1, size),
                "maxout": {"sublayers": [affine(n_in, size) for _ in range(3)]},
                "highway": {"components": {"t": affine(size, size), "carry": affine(size, size)}},
            }
            layers.append({"architecture": kind, "activation": activation, **parts[kind]})
        nodes.append(node)
        sizes.append(size)
    ends = {"z": len(nodes) - 1, "a": len(nodes) - 2, "m": len(nodes) - 4}
    outputs = {
        name: {"labels": [f"out_{i}" for i in range(sizes[index])], "node_index": index}
        for name, index in list(ends.items())[: random.integers(1, 4)]
    }
    parts = {"inputs": inputs, "nodes": nodes, "layers": layers, "outputs": outputs}
    return {"input_sequences": [], **parts}


def run_usage(usage, event, flags, folder):
    """Give what a format's lines of C++ return for one event, at their second call."""
    inputs = "{" + ", ".join(f"{float(value)!r}f" for value in event) + "}"
    main = f'score({inputs}); for (double y : score({inputs})) std::printf("%.17g ", y);'
    source, program = folder / "usage.cpp", folder / "usage"
    source.write_text(f"{usage}\n#include <cstdio>\nint main() {{ {main} }}\n")
    subprocess.run([*compiler(), source, *flags, "-o", program], check=True)
    return [float(word) for word in subprocess.check_output(program).split()]
