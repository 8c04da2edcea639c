import json
import re

import numpy as np
import pytest

import koza
from koza import KozaError, formats
from koza.model import Network, ScoreKind
from tests.formats.dense_files import (
    lwtnn_dense,
    lwtnn_graph_scores,
    lwtnn_sequential,
    lwtnn_two_by_two,
    random_lwtnn_graph,
)
from tests.support import assert_same_scores

EVENT = {"jet_pt": 60, "eta": 1, "d0": 0, "track_pt": 5}
SCORES = {"sum_p": 22, "q": 5.5, "alone_p": 7, "r": 0}
PIECE = {"weights": [1, 2, 3, 4], "bias": [0, 1]}
NARROW = {"weights": [1, 2], "bias": [0]}


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs(load, seed):
    file = random_lwtnn_graph(seed)
    model = load(file)
    events = np.random.default_rng(seed).normal(size=(50, model.n_inputs))
    assert_same_scores(model.predict(events), lwtnn_graph_scores(file, events), 1e-12)


def test_a_name_in_two_nodes_stands_for_two_values(load):
    model = load(lwtnn_two_by_two())
    assert (model.variables, model.outputs) == (list(EVENT), list(SCORES))
    assert model.predict_map(EVENT) == pytest.approx(SCORES)
    assert "'jet_pt', 'track_pt'" in model.notes[0]
    assert "'sum_p', 'alone_p'" in model.notes[1]


def test_each_input_node_takes_an_array_and_names(load):
    model = load(lwtnn_two_by_two(), variables={"track": ["c", "d"], "jet": ["a", "b"]})
    assert model.variables == ["a", "b", "c", "d"]
    scores = model.predict({"track": np.array([[0, 5]]), "jet": np.array([[60, 1]])})
    assert scores[0] == pytest.approx(list(SCORES.values()))


def test_heads_choose_and_order_the_outputs(load):
    model = load(lwtnn_two_by_two(), heads=["alone", "sum"])
    assert model.outputs == ["alone_p", "r", "sum_p", "q"]
    assert model.predict_map(EVENT) == pytest.approx(SCORES)
    with pytest.raises(KozaError, match="unknown head 'Sum'; did you mean 'sum'"):
        load(lwtnn_two_by_two(), heads=["Sum"])
    with pytest.raises(KozaError, match="leave heads= out"):
        load(lwtnn_sequential(), heads=["u"])


def test_one_head_is_a_chain_that_ignores_the_other_input_node(load, tmp_path):
    file = lwtnn_two_by_two()
    file["layers"][0]["activation"] = "softmax"
    model = load(file, heads=["alone"])
    assert (type(model), model.score) == (Network, ScoreKind.MULTICLASS)
    expected = lwtnn_graph_scores(file, np.array([[60, 1, 0, 5]]))[:, 2:]
    assert_same_scores(model.predict([60, 1, np.nan, np.nan]), expected, 1e-12)
    assert np.isnan(model.predict([np.nan, 1, 0, 5])).all()
    koza.convert(model, tmp_path / "chain.yaml")
    assert_same_scores(koza.load(tmp_path / "chain.yaml").predict([60, 1, 0, 5]), expected, 1e-12)


@pytest.mark.parametrize("kind", ["sequence", "time_distributed", "sum"])
def test_sequences_are_refused_by_name_where_an_output_needs_them(load, kind):
    file = lwtnn_two_by_two()
    file["input_sequences"] = [{"name": "hits", "variables": file["inputs"][0]["variables"]}]
    file["layers"].append({"architecture": "lstm"})
    file["nodes"][1] = {"type": "input_sequence", "sources": [0], "size": 2}
    file["nodes"][3] = {"type": kind, "sources": [1], "layer_index": 1}
    with pytest.raises(KozaError, match=rf"nodes\[3\] is of type '{kind}'.*sequences \('hits'\)"):
        load(file)
    assert load(file, heads=["alone"]).predict_map(EVENT) == {"alone_p": 7, "r": 0}


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"architecture": "maxout", "sublayers": []}, "needs sublayers"),
        ({"architecture": "maxout", "sublayers": [PIECE, NARROW]}, "the same number of units"),
        ({"architecture": "maxout", "sublayers": [{**PIECE, "bias": []}]}, "or no biases"),
        ({"architecture": "highway", "components": {"t": PIECE}}, "has no 'carry'"),
        (
            {"architecture": "highway", "components": {"t": PIECE, "carry": NARROW}},
            "has components of 2 and 1 units for 2 values",
        ),
        (lwtnn_dense([1, 2], [0]), "nodes[4] adds values of different sizes: 1, 1, 2"),
    ],
)
def test_layers_that_do_not_fit_are_refused(load, layer, message):
    with pytest.raises(KozaError, match=re.escape(message)):
        load({**lwtnn_two_by_two(), "layers": [layer]})


def test_two_input_nodes_of_one_name_are_refused(load):
    with pytest.raises(KozaError, match="duplicate key 'jet'"):
        load(json.dumps(lwtnn_two_by_two()).replace('"track"', '"jet"'))


def test_a_small_file_cannot_ask_for_a_huge_graph(load):
    file = lwtnn_two_by_two()
    file["nodes"][1:] = [{"type": "concatenate", "sources": [i, i]} for i in range(60)]
    file["outputs"]["sum"]["node_index"] = 60
    with pytest.raises(KozaError, match=r"nodes\[13\] passes koza's limit of 8192 units"):
        load(file)
    file["nodes"][60] = {"type": "add", "sources": [0] * 60_000}
    with pytest.raises(KozaError, match="limit of 50,000 links"):
        load(file)


@pytest.mark.parametrize("suffix", [".onnx", ".h"])
def test_a_graph_converts(load, tmp_path, suffix):
    file, path = random_lwtnn_graph(2), tmp_path / f"graph{suffix}"
    model = load(file)
    koza.convert(model, path)
    events = np.random.default_rng(0).normal(size=(50, model.n_inputs)).astype(np.float32)
    scores = formats.for_path(path).native(path).score(events)
    assert_same_scores(scores, lwtnn_graph_scores(file, events), 1e-5)


def test_a_format_of_chains_refuses_a_graph(load, tmp_path):
    with pytest.raises(KozaError, match="chain"):
        koza.convert(load(lwtnn_two_by_two()), tmp_path / "graph.yaml")
    assert not (tmp_path / "graph.yaml").exists()
