"""koza reads its own ONNX files back as the models that it wrote."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import koza
from koza.model import Activation, Missing
from tests.graphs import random_events, random_graph
from tests.support import AWKWARD_NAMES, assert_same_scores, names, random_forest, random_network

RELEASED = Path(__file__).with_name("released")  # written by koza 0.1.0; never regenerate
MISSING = [
    Missing.refused(4),
    Missing.routed(4, learned=True),
    Missing.routed(4, learned=True, sentinel=-999),
    Missing([True, False, False, True], [np.nan, 0, np.nan, -0.5], [np.nan, 0, np.nan, 0.5], True),
]


def read_back(model, folder, variables=None, **options):
    path = folder / "model.onnx"
    koza.convert(model, path, variables or names(model.n_inputs), check=False, **options)
    return koza.load(path)


def assert_same_model(found, model):
    assert (type(found), found.size, found.origin) == (type(model), model.size, model.origin)
    assert (found.score, found.classes, found.outputs) == (
        model.score,
        model.classes,
        model.outputs,
    )
    for part in "takes_nan", "sentinel", "sentinel_end", "learned":
        np.testing.assert_array_equal(getattr(found.missing, part), getattr(model.missing, part))
    events = np.random.default_rng(0).choice([np.nan, -999, 0, 0.3, 1.5, -0.7, 2], (200, 4))
    assert_same_scores(found.predict(events), model.predict(events), 1e-6)


@pytest.mark.parametrize("missing", MISSING)
@pytest.mark.parametrize(
    ("link", "n_outputs"),
    [(Activation.LINEAR, 2), (Activation.SIGMOID, 1), (Activation.SOFTMAX, 3), (Activation.EXP, 1)],
)
def test_a_forest(link, n_outputs, missing, tmp_path):
    forest = replace(random_forest(n_outputs=n_outputs), link=link, missing=missing)
    found = read_back(forest, tmp_path)
    assert_same_model(found, forest)
    assert np.array_equal(found.trees.cut, forest.trees.cut)
    np.testing.assert_allclose(found.trees.value, forest.trees.value, 0, 1e-12)


@pytest.mark.parametrize("activation", Activation)
def test_a_network(activation, tmp_path):
    network = random_network()
    first, *others = network.layers
    first = replace(first, activation=activation, alpha=0.3 if activation.takes_alpha else 1.0)
    network = replace(network, layers=(first, *others))
    found = read_back(network, tmp_path)
    assert_same_model(found, found if activation is Activation.LINEAR else network)


@pytest.mark.parametrize("missing", MISSING[1:])
def test_a_network_that_fills(missing, tmp_path):
    network = replace(random_network(), missing=missing, fill=np.arange(4.0))
    assert_same_model(read_back(network, tmp_path), network)


@pytest.mark.parametrize("seed", range(12))
def test_a_graph(seed, tmp_path):
    graph = random_graph(seed)
    events = random_events(graph).astype(np.float32)
    assert_same_scores(read_back(graph, tmp_path).predict(events), graph.predict(events), 1e-6)


def test_names_and_the_chosen_signal(tmp_path):
    forest = replace(random_forest(n_inputs=6), classes=("top", "qcd"))
    found = read_back(forest, tmp_path, AWKWARD_NAMES, outputs=["p"])
    assert (found.variables, found.outputs, found.signal) == (list(AWKWARD_NAMES), ["p"], "qcd")


@pytest.mark.parametrize("name", ["network", "sigmoid_forest", "softmax_forest"])
def test_files_of_the_first_release(name):
    answers = json.loads((RELEASED / "answers.json").read_text())
    model, recorded = koza.load(RELEASED / f"{name}.onnx"), answers["models"][name]
    assert [type(model).__name__, model.size, str(model.origin)] == list(recorded.values())[:3]
    assert model.variables == ["pt", "eta", "log(m)", "n"]
    assert_same_scores(model.predict(answers["events"]), np.array(recorded["scores"]), 1e-6)
