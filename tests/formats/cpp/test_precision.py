from dataclasses import replace

import numpy as np

from koza.model import Activation, ScoreKind, precision
from koza.model import building as b
from koza.model.operators import apply
from koza.model.precision import decisive_nodes, float32_range
from koza.model.traversal import evaluate_each
from tests.formats.cpp import zoo
from tests.formats.cpp.test_graphs import deep_set, layer
from tests.graphs import graph_of
from tests.support import random_network


@np.errstate(over="ignore")
def share_inside(model, events):
    accurate, is_inside = float32_range(model), np.ones(len(events), bool)
    for node, values in evaluate_each(model.nodes, events):
        if node in accurate.ellipsoids:
            centre, radius = accurate.ellipsoids[node]
            squares = ((values - centre) / radius) ** 2
            is_inside &= squares.reshape(len(events), -1).sum(axis=1) <= 1
    return is_inside.mean()


def test_a_layer_that_leads_to_a_comparison_stays_in_double():
    hidden = layer(np.random.default_rng(0), b.input_row(4), 3)
    assert float32_range(graph_of(apply("tanh", hidden))) is not None
    stepped = graph_of(apply("less", hidden, 0.0) * 2.0)
    assert hidden in decisive_nodes(stepped.nodes)
    assert float32_range(stepped) is None


def test_cancellation_rules_out_float32():
    assert float32_range(zoo.cancelling()) is None


def test_the_range_holds_ordinary_events_but_not_absurd_ones():
    network = random_network()
    events = network.shift + np.random.default_rng(0).normal(size=(100, 4)) / network.scale
    assert share_inside(network, events) == 1
    assert share_inside(network, events * 1e6) == 0


def test_the_range_is_found_behind_steps_that_cannot_be_undone():
    random, row = np.random.default_rng(0), b.input_row(3)
    direction = row / apply("sqrt", b.reduce("sum", row * row, [0], keepdims=True))
    graph = graph_of(layer(random, apply("relu", layer(random, direction, 8)), 1))
    assert share_inside(graph, random.normal(0, 1e4, (100, 3))) == 1


def test_every_row_of_an_embedding_is_in_range_however_its_number_is_computed():
    random, row = np.random.default_rng(0), b.input_row(2)
    rows = b.lookup(apply("less", 1e3, apply("abs", b.take(row, 0))), [[0, 0], [5, -7]])
    joined = b.concatenate([rows, layer(random, b.take(row, [1]), 3)])
    graph = graph_of(layer(random, joined, 1))
    assert share_inside(graph, np.array([[0, 0.5], [1e4, 0.5]])) == 1


def test_a_regression_without_saturating_units_keeps_its_accuracy_far_out():
    network = random_network(last=Activation.LINEAR, score=ScoreKind.REGRESSION)
    assert float32_range(network).spread >= 16
    assert float32_range(replace(network, tolerance=1e-8)) is None


def test_trials_of_a_large_graph_run_a_few_events_at_a_time(monkeypatch):
    graph, events = deep_set(20)
    monkeypatch.setattr(precision, "_VALUES_IN_TRIALS", 10_000)
    assert float32_range(graph).spread == 8
    assert share_inside(graph, events[2:]) == 1
