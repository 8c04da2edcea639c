"""Seeded random graphs, which use every operator and every function."""

import numpy as np

from koza.model import Graph, Missing, Origin, Variable
from koza.model import building as b
from koza.model.functions import FUNCTIONS
from koza.model.operators import apply
from koza.model.switch import Switch
from koza.model.traversal import ordered
from tests.support import names, random_forest, random_network

N_INPUTS = 12
SMOOTH = ["relu", "selu", "gelu", "softplus", "softsign", "sigmoid", "hard_sigmoid", "tanh"]
SMOOTH += ["gauss", "abs", "negative", "erf", "sin", "cos", "arctan", "arcsinh"]
BINARY = ["add", "subtract", "multiply", "minimum", "maximum", "hypot"]


def graph_of(output, **changes):
    n_inputs = next(node.width for node in ordered(output) if node.kind == "input")
    described = {
        "origin": Origin("tests", "1", "random"),
        "missing": Missing.refused(n_inputs),
        "inputs": tuple(map(Variable, names(n_inputs))),
    }
    return Graph.of(output, **{**described, **changes})


def arity(function):
    spelling = FUNCTIONS[function].cpp.replace("(", " ").replace(")", " ").replace(",", " ").split()
    return 2 if function == "monotone_in" else 3 if "z" in spelling else 1 + ("y" in spelling)


def every_function(functions=FUNCTIONS):
    """A graph of three inputs with one output for each function."""
    row = b.input_row(3)
    operands = [b.take(row, [index]) for index in range(3)]
    outputs = [apply(name, *operands[: arity(name)]) for name in functions]
    return graph_of(b.concatenate(outputs), missing=Missing.routed(3, learned=False))


def random_graph(seed, n_steps=8):
    """Decisions look only at exact values, so that no consumer's rounding can change them."""
    random = np.random.default_rng(seed)
    row = b.input_row(N_INPUTS)
    filled = apply("fill", row, random.normal(size=N_INPUTS))
    pool = [filled]
    for _ in range(n_steps):
        step = STEPS[random.integers(len(STEPS))]
        x, y = (pool[-1 - int(random.integers(min(len(pool), 3)))] for _ in range(2))
        pool.append(b.reshape(step(random, x=x, y=y, row=row, filled=filled), -1))
    heads = [_dense(random, each, 2) for each in (pool[-1], b.concatenate(pool[1:]))]
    output = b.concatenate([b.softmax(heads[0]), heads[1]])
    missing = Missing.routed(N_INPUTS, learned=False, sentinel=-999 if seed % 3 == 0 else np.nan)
    return graph_of(output, missing=missing, takes_doubles=seed % 2 == 1)


def _dense(random, x, width):
    n = x.shape[-1]
    weights = np.float32(random.normal(0, n**-0.5, (width, n)))
    return b.dense(x, weights, np.float32(random.normal(0, 0.3, width)))


def _layer(random, x, **_):
    return apply(random.choice(SMOOTH), _dense(random, x, int(random.integers(1, 40))))


def _with_parameter(random, x, **_):
    name = random.choice(["leaky_relu", "elu", "swish"])
    return apply(name, x, random.uniform(0.1, 1, x.shape if random.random() < 0.5 else ()))


def _joined(random, x, y, **_):
    return apply(random.choice(BINARY), apply("tanh", x), _dense(random, y, x.size))


def _normalised(random, x, **_):
    return b.standardise(_dense(random, x, 9), [0], 1e-2) * random.normal(size=9) + 0.1


def _deep_set(random, filled, **_):
    objects = b.reshape(filled, (4, 3))
    is_present = b.reduce("max", 1 - apply("equal", objects, 0.0), [1], keepdims=True)
    encoded = apply("relu", _dense(random, objects, 5)) * is_present
    return b.reduce(random.choice(["sum", "mean", "max", "min"]), encoded, [0])


def _convolution(random, x, **_):
    image = b.pad(b.reshape(_dense(random, x, 24), (4, 3, 2)), [(1, 0), (1, 1), (0, 0)])
    groups = int(random.integers(1, 3))
    kernel = random.normal(0, 0.4, (2, 2, 2 // groups, 4))
    filtered = b.convolve(image, kernel, random.normal(size=4), (1, 1), (1, 2), groups)
    return b.reduce("max", b.windows(filtered, (2, 1), (2, 1), (1, 1)), [-2])


def _attention_weights(random, x, **_):
    weights = b.softmax(b.reshape(_dense(random, x, 6), (3, 2)), int(random.integers(2)))
    return b.reduce("prod", b.rearrange(np.transpose, weights) + 0.5, [1])


def _embedding(random, filled, **_):
    number = b.clip(apply("floor", b.take(filled, [0, 5]) * 2) + 3, 0, 5)
    return b.lookup(number, random.normal(size=(6, 3)))


def _categories(random, filled, **_):
    rounded = apply("round", b.take(filled, [1, 2]))
    return b.encode(rounded, [-1, 0, 2], random.normal(size=(3, 2)), 0.0)


def _interpolation(random, x, **_):
    return b.interpolate(x, np.arange(-2, 2.1, 0.5), random.normal(0, 0.3, 9))


def _trees(random, row, **_):
    seed, width = int(random.integers(100)), int(random.integers(1, 3))
    forest = random_forest(seed, n_inputs=5, n_outputs=2, leaf_width=width)
    columns = b.take(row, random.permutation(N_INPUTS)[:5])
    return forest.applied_to(columns * 2.0 - apply("abs", b.take(row, [3])))


def _switch(random, filled, **_):
    seed = int(random.integers(100))
    branches = (
        random_forest(seed),
        random_network(seed),
        graph_of(b.reduce("sum", b.input_row(4), [0])),
    )
    number = b.bin_number(b.take(filled, 7), [-0.5, 0.5])
    return Switch((number, b.take(filled, [2, 4, 6, 8])), branches)


STEPS = [_layer, _layer, _with_parameter, _joined, _normalised, _deep_set, _convolution]
STEPS += [_attention_weights, _embedding, _categories, _interpolation, _trees, _switch]


def random_events(graph, seed=0, count=200):
    """With NaN, the sentinel and padded objects, in the type that the graph takes."""
    random = np.random.default_rng(seed)
    events = random.normal(size=(count, 4, 3))
    events[random.random((count, 4)) < 0.2] = 0
    events[random.random(events.shape) < 0.03] = np.nan
    if graph.missing.has_sentinel:
        events[random.random(events.shape) < 0.03] = -999
    return events.reshape(count, -1).astype(np.float64 if graph.takes_doubles else np.float32)
