import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from koza import KozaError
from koza.model import Activation, Forest, Graph, Missing, Network, Trees
from koza.model import building as b
from koza.model.operators import apply
from koza.model.rewrites.composition import prepend, simplify
from koza.model.rewrites.patterns import round_before_decisions
from koza.model.sampling import typical_events
from koza.model.traversal import ordered
from tests.graphs import graph_of, random_events, random_graph
from tests.support import assert_same_scores, random_forest, random_network, random_tree

RANDOM = np.random.default_rng(0)
ROUTED = Missing.routed(4, learned=False)


def computed(build, events):
    return graph_of(build(b.input_row(events.shape[1])), takes_doubles=True).predict(events)


@pytest.mark.parametrize("seed", range(20))
def test_simplifying_or_pickling_a_graph_changes_no_score(seed):
    graph = random_graph(seed)
    events = random_events(graph)
    scores = graph.predict(events)
    assert np.isfinite(scores).all()
    assert_same_scores(simplify(graph).predict(events), scores, 1e-12)
    assert_same_scores(pickle.loads(pickle.dumps(graph)).predict(events[:1]), scores[:1], 1e-12)


def test_a_convolution_is_scipys_correlation():
    images, kernel = RANDOM.normal(size=(3, 6, 5, 2)), RANDOM.normal(size=(3, 2, 2, 1))
    found = computed(
        lambda x: b.convolve(b.reshape(x, (6, 5, 2)), kernel, [0.5], (2, 1), (1, 1)),
        images.reshape(3, -1),
    )
    expected = [signal.correlate(image, kernel[..., 0], "valid")[::2] + 0.5 for image in images]
    assert_same_scores(found, expected, 1e-12)


def test_interpolation_is_numpys_to_the_bit():
    knots, values = np.sort(RANDOM.normal(size=9)).repeat([1, 2, 1] * 3), RANDOM.normal(size=12)
    x = np.concatenate([RANDOM.normal(size=500), knots, [-np.inf, np.inf]])
    found = computed(lambda row: b.interpolate(row, knots, values), x[:, None])
    np.testing.assert_array_equal(found[:, 0], np.interp(x, knots, values))


def test_categories_match_exactly_and_a_table_has_no_row_outside_it():
    x = np.array([[5.0], [5.000001], [-1], [0], [3]])
    assert computed(lambda row: b.encode(row, [5, -1], [1, 2], 9), x)[:, 0].tolist() == [
        1,
        9,
        2,
        9,
        9,
    ]
    found = computed(lambda row: b.lookup(row, [7, 8, 9, 10]), x)[:, 0]
    np.testing.assert_array_equal(found, [np.nan, np.nan, np.nan, 7, 10])


def scaled(x):
    return (b.take(x, [2, 0, 0, 3]) - [1e3, -2, 0.3, 0]) * [1e-2, -3, 0.7, 1]


STEPS = {
    "scaling": scaled,
    "fill": lambda x: scaled(apply("fill", x, [0.5, 1, 900, 0])),
    "late fill": lambda x: apply("fill", scaled(x), [0.25, np.nan, np.nan, 1]),
    "sentinel": lambda x: scaled(apply("fill", apply("mask", x, -999, -999), 0.5)),
    "clip": lambda x: b.clip(scaled(x), -1, 0.5),
}
MONOTONE = {
    "log": lambda x: apply("log", x * 0.1),
    "declared": lambda x: apply("monotone_in", x * x * x, x),
    "rounded": lambda x: apply("float32", apply("float32", x - 0.1) / 0.3),
}


def edgy_events(model, dtype):
    events = typical_events(model, 600, np.random.default_rng(1))
    if isinstance(model, Forest):
        trees = model.trees
        for row, node in enumerate(np.flatnonzero(~trees.is_leaf & np.isfinite(trees.cut))):
            cut = dtype(trees.cuts_for(dtype)[node])
            events[2 * row : 2 * row + 2, trees.feature[node]] = (
                cut,
                np.nextafter(cut, dtype(-np.inf)),
            )
    events[RANDOM.random(events.shape) < 0.03] = np.nan
    events[RANDOM.random(events.shape) < 0.03] = -999
    events[RANDOM.random(events.shape) < 0.02] = -np.inf if isinstance(model, Forest) else 0
    return events.astype(dtype)


def double_forest(**changes):
    trees = [random_tree(RANDOM, 4, 4) for _ in range(8)]
    trees = [tree._replace(threshold=RANDOM.normal(size=len(tree.left))) for tree in trees]
    return random_forest(trees=Trees.join(trees, left_if="<=", in_double=True), **changes)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("forest", [random_forest(), double_forest(missing=ROUTED)], ids=["f", "d"])
@pytest.mark.parametrize("step", [*STEPS, *MONOTONE])
def test_monotone_steps_fold_into_cuts_exactly(step, forest, dtype):
    columns = (STEPS | MONOTONE)[step](b.input_row(4))
    graph = prepend(columns, forest, takes_doubles=dtype is np.float64)
    folded = simplify(graph)
    assert isinstance(folded, Forest)
    events = edgy_events(folded, dtype)
    assert_same_scores(folded.predict(events), graph.predict(events), 1e-14)


@pytest.mark.parametrize("step", sorted(STEPS.keys() - {"late fill"}))
def test_linear_steps_and_clips_fold_into_a_network(step):
    graph = prepend(
        STEPS[step](b.input_row(4)), random_network(takes_doubles=True), takes_doubles=True
    )
    folded = simplify(graph)
    assert isinstance(folded, Network)
    events = edgy_events(folded, np.float64)
    assert_same_scores(folded.predict(events), graph.predict(events), 1e-10)
    assert np.isfinite(folded.predict(events)).mean() > 0.8


@pytest.mark.parametrize(
    "step",
    [
        lambda x: apply("abs", x),
        lambda x: b.dense(x, np.eye(4) + 1),
        lambda x: x + b.take(x, [1, 2, 3, 0]),
        lambda x: apply("log", apply("fill", x, 1.0)),  # NaN and log(-1) go different ways
    ],
)
def test_other_steps_before_trees_leave_a_graph(step):
    graph = prepend(step(b.input_row(4)), random_forest(missing=ROUTED), takes_doubles=False)
    assert type(simplify(graph)) is Graph


@pytest.mark.parametrize("model", [random_forest(n_outputs=3), random_network()], ids=["f", "n"])
def test_a_plain_model_comes_back_from_its_nodes(model):
    again = simplify(Graph.like(model, model.nodes[-1]))
    events = edgy_events(model, np.float32)
    assert (type(again), again.size) == (type(model), model.size)
    assert_same_scores(again.predict(events), model.predict(events), 1e-14)


@pytest.mark.parametrize("sign", [1, -1])
def test_cuts_at_the_ends_of_the_range_keep_infinities_apart(sign):
    trees = random_forest(n_trees=30, depth=1, n_inputs=1).trees
    ends = np.float32([-np.inf, np.finfo(np.float32).min, np.inf])
    forest = random_forest(
        n_inputs=1, trees=replace(trees, cut=RANDOM.choice(ends, len(trees.cut)))
    )
    graph = prepend(b.input_row(1) * sign, forest, takes_doubles=False)
    events = np.float32([*ends, 0])[:, None]
    assert_same_scores(simplify(graph).predict(events), graph.predict(events), 1e-14)


def test_a_sentinel_that_only_a_double_can_reach_is_not_lost():
    forest = double_forest(missing=Missing.routed(4, learned=True, sentinel=0))
    graph = prepend(b.input_row(4) - 0.1, forest, takes_doubles=True)
    events = np.where(RANDOM.random((50, 4)) < 0.5, 0.1, RANDOM.normal(size=(50, 4)))
    assert_same_scores(simplify(graph).predict(events), forest.predict(events - 0.1), 1e-14)


def test_linear_steps_after_trees_go_into_the_leaves():
    forest = random_forest(n_outputs=3, link=Activation.LINEAR)
    graph = Graph.like(forest, apply("tanh", b.dense(forest.nodes[-1], [[1, -2, 0.5]], [0.1])))
    folded, events = simplify(graph), edgy_events(forest, np.float32)
    assert folded.link is Activation.TANH
    assert_same_scores(folded.predict(events), graph.predict(events), 1e-14)


@pytest.mark.parametrize(
    ("pieces", "activation"),
    [
        (lambda z: z * apply("sigmoid", z), Activation.SWISH),
        (lambda z: z * (apply("erf", z / np.float32(2**0.5)) + 1) * 0.5, Activation.GELU),
        (lambda z: 1 / (1 + apply("exp", -z)), Activation.SIGMOID),
        (lambda z: apply("maximum", z, z * 0.1), Activation.LEAKY_RELU),
        (lambda z: apply("leaky_relu", z, [0.1, 0.2, 0.3]), Activation.RELU),
    ],
)
def test_an_activation_in_pieces_still_gives_a_network(pieces, activation):
    z = (b.dense(b.input_row(4), RANDOM.normal(size=(3, 4))) - [1, 2, 3]) / [2, 3, 4]
    graph = graph_of(b.dense(pieces(z), [[1, 2, 3]]))
    network, events = simplify(graph), edgy_events(graph, np.float32)
    assert [layer.activation for layer in network.layers] == [activation, Activation.LINEAR]
    assert_same_scores(network.predict(events), graph.predict(events), 1e-6)


@pytest.mark.parametrize(
    "nearly",
    [
        lambda z: apply("maximum", z, 1e-9),
        lambda z: apply("relu", apply("fill", z, 0.0)),
        lambda z: apply("sigmoid", z) + 1e-9,
        lambda z: apply("where", apply("equal", z, 0.123), 7.0, apply("relu", z)),
        lambda z: apply("minimum", apply("relu", z), 1e9),
    ],
)
def test_what_is_only_nearly_an_activation_stays_as_it_is(nearly):
    graph = graph_of(apply("log", nearly(b.input_row(1)) + 0), takes_doubles=True)
    graph = replace(graph, missing=Missing.routed(1, learned=False))
    events = np.array([[-100], [0], [0.123], [1e12], [np.nan]])
    np.testing.assert_array_equal(simplify(graph).predict(events), graph.predict(events))


def test_a_float32_source_rounds_before_it_decides():
    x = np.float32(RANDOM.normal(size=(200, 1)))
    third, cut = np.float32(1 / 3), x[0] * np.float32(1 / 3) + np.float32(0.7)
    test = apply("equal", b.input_row(1) * third + np.float32(0.7), cut)
    rounded = graph_of(round_before_decisions(ordered(test)))
    assert (graph_of(test).predict(x).sum(), rounded.predict(x).sum()) == (0, 1)


def test_inputs_may_come_as_tensors():
    shapes = {"jet": (2,), "tracks": (3, 2)}
    output = b.join_heads(b.split_row(shapes), ["tracks", "jet"])
    graph = replace(graph_of(output), input_shapes=tuple(shapes.items()))
    jet, tracks = np.float32([[1, 2]]), np.arange(6).reshape(1, 3, 2)
    assert graph.predict({"tracks": tracks, "jet": jet}).tolist() == [[0, 1, 2, 3, 4, 5, 1, 2]]
    with pytest.raises(KozaError, match="input 'tracks' must have the shape"):
        graph.predict({"tracks": tracks.reshape(1, 2, 3), "jet": jet})


@pytest.mark.parametrize("model", [random_forest(missing=ROUTED), random_network()])
@pytest.mark.parametrize(
    "step",
    [
        lambda x: apply("fill", x * [0, 1, 2, 3], 1.5),
        lambda x: apply("tanh", x / [0, 1, 0, 3]),
    ],
)
def test_a_scale_of_zero_keeps_its_meaning(model, step):
    graph = graph_of(model.applied_to(step(b.input_row(4))), missing=ROUTED)
    events = np.ones((5, 4))
    events[:, 0] = events[:, 2] = [-1, 0, 1, np.nan, np.inf]
    assert_same_scores(simplify(graph).predict(events), graph.predict(events), 1e-12)


def test_a_constant_column_in_front_of_a_graph_is_folded():
    x = b.input_row(2)
    inner = graph_of(b.take(x, [0]) + apply("tanh", b.take(x, [1]) * 2))
    graph = prepend(b.concatenate([b.input_row(1), [0.25]]), inner, takes_doubles=False)
    assert_same_scores(simplify(graph).predict([[1.0]]), [[1 + np.tanh(0.5)]], 1e-12)
