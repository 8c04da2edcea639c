from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax

import koza
from koza import KozaError
from koza.model import Activation, ScoreKind, building
from tests.graphs import graph_of, random_graph
from tests.support import assert_same_scores, random_forest, random_network, toy_events

X, _ = toy_events(50)
MARGIN = random_forest(link=Activation.LINEAR, score=ScoreKind.MARGIN)
LOGITS = random_network(widths=(4, 5, 3), last=Activation.LINEAR)


@pytest.mark.parametrize(
    ("model", "link", "function", "score"),
    [
        (MARGIN, "sigmoid", expit, ScoreKind.BOOSTED),
        (MARGIN, "tanh", np.tanh, ScoreKind.RESPONSE),
        (LOGITS, "softmax", lambda z: softmax(z, axis=1), ScoreKind.MULTICLASS),
    ],
)
def test_a_link_follows_logits_and_keeps_the_plain_form(model, link, function, score, tmp_path):
    linked = koza.load(model, link=link)
    assert (type(linked), linked.score) == (type(model), score)
    assert_same_scores(linked.predict(X), function(model.predict(X)), 1e-12)
    assert koza.convert(model, tmp_path / "model.xml", link=link).checks[0].comparison.passed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"link": "sigmoid"}, "the score is the signal probability"),
        ({"link": "logit"}, "link must be one of"),
        ({"trees": "best"}, "trees= means nothing for a loaded model"),
        ({"trees": 0}, "a number of rounds"),
        ({"shapes": {"tracks": (0, 3)}}, "positive sizes"),
        ({"scaler": object()}, "scikit-learn transformer"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(random_forest(), **options)


def test_variables_may_name_the_columns_of_each_input():
    shapes = {"jet": (1,), "tracks": (2, 2)}
    graph = graph_of(building.join_heads(building.split_row(shapes)))
    graph = replace(graph, input_shapes=tuple(shapes.items()))
    named = koza.load(graph, variables={"tracks": ["d0", "z0"], "jet": ["pt"]})
    assert named.as_events({"pt": [9], "d0": [[1]], "z0": [[2]]}).tolist() == [[9, 1, 2, 0, 0]]


def test_a_format_without_graphs_names_the_node_that_stops_it(tmp_path):
    row = building.input_row(4)
    skip = graph_of(row + LOGITS.layers[0].activation.build(building.dense(row, np.eye(4))))
    with pytest.raises(
        KozaError, match=r"lwtnn holds only .* add node of shape \(4,\).* cpp or onnx"
    ):
        koza.convert(skip, tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_the_signal_of_a_graph_can_be_turned_round():
    output = Activation.SIGMOID.build(building.take(random_graph(1).nodes[-1], [3]))
    graph, events = graph_of(output), toy_events(20, 12)[0]
    assert_same_scores(koza.load(graph, signal=0).predict(events), 1 - graph.predict(events), 1e-12)
