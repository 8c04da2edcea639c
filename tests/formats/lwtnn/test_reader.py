import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import koza
from koza import KozaError
from koza.formats.lwtnn import reader as lwtnn
from koza.model import Network, ScoreKind
from tests.formats.dense_files import as_graph, lwtnn_dense, lwtnn_scores, lwtnn_sequential
from tests.support import assert_same_scores, toy_events

EVENTS = toy_events(100, 2)[0] * np.float32([30, 1]) + 30 * np.float32([1, 0])
NORMALIZATION = {"architecture": "normalization", "weights": [2, -0.5], "bias": [1, 3]}
SEQUENTIAL = json.dumps(lwtnn_sequential())
GRAPH = json.dumps(as_graph(lwtnn_sequential(lwtnn_dense([], [], "tanh"))))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_typed_by_hand(load, encoding):
    scores = load(SEQUENTIAL, encoding).predict_map({"eta": 1, "pt": 60})
    assert scores == pytest.approx({"u": -1, "v": 8.5})


@pytest.mark.parametrize(
    "layer",
    [
        *(
            lwtnn_dense([1, 2, -1, 0.5], [0.1, 0.2], name)
            for name in ("rectified", "sigmoid", "hard_sigmoid", "tanh", "softmax", "abs", "elu")
        ),
        *(
            lwtnn_dense([], [], {"function": name, "alpha": 0.3})
            for name in ("leakyrelu", "elu", "swish", "sigmoid_legacy", "rectified_legacy")
        ),
        lwtnn_dense([], [1, 2], "tanh"),
        lwtnn_dense(["1", "2e0", "-1", "0.5"], []),
        NORMALIZATION,
        {**NORMALIZATION, "weights": [0, 1], "activation": "rectified"},
    ],
)
def test_each_kind_of_layer_in_both_layouts(load, tmp_path, layer):
    file = lwtnn_sequential(layer, lwtnn_dense([1, 1, 0, 2], [0, 1], "tanh"), layer)
    network = load(file)
    expected = lwtnn_scores(tmp_path / "model.json", EVENTS)
    assert_same_scores(network.predict(EVENTS), expected, 1e-12)
    graph = load(as_graph(file))
    assert_same_scores(graph.predict(EVENTS), expected, 1e-12)
    assert type(network) is type(graph) is Network
    assert (graph.variables, graph.outputs) == (["pt", "eta"], ["u", "v"])


def test_a_lone_softmax_is_folded_into_the_last_layer(load):
    network = load(lwtnn_sequential(lwtnn_dense([], [], "softmax")))
    assert (len(network.layers), network.score) == (1, ScoreKind.MULTICLASS)


def test_a_chain_keeps_the_numbers_of_its_file(load):
    file = lwtnn_sequential()
    file["layers"] = [lwtnn_dense([0.1, 0.2, 0.3, 0.7], [0.3, 0.9], "tanh")] * 2
    for offset, scale in np.random.default_rng(0).normal(size=(30, 2)).tolist():
        file["inputs"][0] |= {"offset": offset, "scale": scale}
        network = load(file)
        assert (network.shift.tolist(), network.scale.tolist()) == ([-offset, 0], [scale, 2])
        for layer in network.layers:
            assert layer.weights.tolist() == [[0.1, 0.2], [0.3, 0.7]]
            assert layer.bias.tolist() == [0.3, 0.9]


def test_doubles_are_not_rounded(load):
    file = lwtnn_sequential()
    file["inputs"][0] |= {"offset": -1e9, "scale": 1}
    assert load(file).predict(np.array([[1e9 + 3, 1]])).tolist() == [[-1, 8.5]]


@pytest.mark.parametrize(
    "extra",
    [
        {"nodes": []},
        {"nodes": as_graph(lwtnn_sequential())["nodes"], "input_sequences": []},
        {"miscellaneous": {"class_name": "Sequential", "about": '{"class_name": "Model"}'}},
        {"comment": "long " * 300_000},
    ],
    ids=["no nodes", "nodes", "class_name", "a long opening"],
)
def test_keys_that_lwtnn_ignores_are_ignored(load, extra):
    scores = load({**extra, **lwtnn_sequential()}).predict_map({"eta": 1, "pt": 60})
    assert scores == pytest.approx({"u": -1, "v": 8.5})


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "[1]",
        "[" * 100_000,
        '{"inputs": ["pt"], "layers": [64, 32], "outputs": ["p"], "defaults": {}}',
        '{"architecture": "transformer", "offset": 1}',
    ],
    ids=lambda text: text[:16],
)
def test_other_json_is_not_claimed(load, text):
    with pytest.raises(KozaError, match="holds no model that koza recognises"):
        load(text)


def test_defaults_are_noted_but_not_applied(load):
    network = load({**lwtnn_sequential(), "defaults": {"pt": 1}})
    assert "defaults are not applied" in network.notes[0]
    assert np.isnan(network.predict([np.nan, 1])).all()


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (SEQUENTIAL, '"linear"', '"selu"', "layers[0].activation is 'selu', which lwtnn does not"),
        (SEQUENTIAL, '"linear"', '"swish"', "is 'swish' without an alpha"),
        (SEQUENTIAL, '"linear"', '"leakyrelu"', "is 'leakyrelu' without an alpha"),
        (SEQUENTIAL, '"linear"', '{"function": "elu"}', "activation has no 'alpha'"),
        (SEQUENTIAL, ', "activation": "linear"', "", "layers[0] has no 'activation'"),
        (SEQUENTIAL, '"dense"', '"lstm"', "layers[0] is a 'lstm' layer"),
        (SEQUENTIAL, '"dense"', '"normalization"', "has 4 weights and 2 biases for 2 values"),
        *(
            (SEQUENTIAL, "2, 3]", f"{entry}, 3]", "layers[0].weights[2] must be a finite number")
            for entry in ("NaN", "1e999", "[2]", "null", "true", '"two"')
        ),
        (SEQUENTIAL, "2, 3]", "2]", "has 3 weights, which is no multiple of its 2 inputs"),
        (SEQUENTIAL, "-3.5]", "1, 2]", "has 3 biases for 2 units"),
        (SEQUENTIAL, '"u", "v"', '"u"', "has 2 outputs, but 1 outputs are named"),
        (SEQUENTIAL, '"u", "v"', "", "outputs is empty"),
        (SEQUENTIAL, '"u", "v"', '"u", "u"', "duplicate output name 'u'"),
        (SEQUENTIAL, '"eta"', '"pt"', "duplicate variable name 'pt'"),
        (SEQUENTIAL, '"scale": 2', '"scale": 2, "scale": 3', "duplicate key 'scale'"),
        (SEQUENTIAL, '"v"]}', '"v', "is not valid JSON, or is cut short"),
        (SEQUENTIAL, '"u"', "[" * 100_000, "nested too deeply"),
        (SEQUENTIAL, '{"inputs"', '// mine\n{"inputs"', "is not valid JSON"),
        (SEQUENTIAL, '"inputs"', '"in"', "the file lacks 'inputs', so it holds no network"),
        (GRAPH, '"layers"', '"other"', "the file lacks 'layers', so it holds no network"),
        (GRAPH, '"nodes"', '"other"', "the file has no 'nodes'"),
        (GRAPH, '"u", "v"', '"u"', "outputs.tag has 1 labels for 2 values"),
        (GRAPH, '"u", "v"', '"u", "u"', "duplicate output name 'u'"),
        (GRAPH, '"input_sequences": [], ', "", "has no 'input_sequences'"),
        (GRAPH, '"feed_forward"', '"multiply"', "nodes[0] is of type 'multiply', which lwtnn"),
        (GRAPH, '"sources": [2]', '"sources": []', "nodes[1] has 0 sources"),
        (GRAPH, '"sources": [2]', '"sources": [0]', "is part of a cycle"),
        (GRAPH, '"sources": [2]', '"sources": [2, 2]', "nodes[1] has 2 sources"),
        (GRAPH, '"sources": [2]', '"sources": [3]', "sources[0] is 3, but there are 3 nodes"),
        (GRAPH, '"layer_index": 1', '"layer_index": -1', "layer_index must be a whole number"),
        (GRAPH, '"size": 2', '"size": 3', "has the size 3, but its input has 2 variables"),
    ],
    ids=lambda text: text[-16:],
)
def test_bad_input_is_refused_with_its_place(load, text, old, new, message):
    assert old in text
    with pytest.raises(KozaError, match=rf"model\.json: read as lwtnn: .*{re.escape(message)}"):
        load(text.replace(old, new))


def test_a_small_file_cannot_ask_for_huge_matrices(load, monkeypatch):
    lone = lwtnn_dense([], [], "tanh")
    with pytest.raises(KozaError, match=r"layers\[1\] passes koza's limit of 8192 units"):
        load(lwtnn_sequential(lwtnn_dense([1] * 20_000, []), lone))
    with pytest.raises(KozaError, match="layers has more than koza's limit of 1,000"):
        load(lwtnn_sequential(*[lone] * 1000))
    monkeypatch.setattr(lwtnn, "MAX_EXPANDED_WEIGHTS", 100)
    with pytest.raises(KozaError, match="100 weights"):
        load(lwtnn_sequential(*[lone] * 30))


def test_values_are_counted_before_parsing(load):
    with pytest.raises(KozaError, match="limit of 5,000,000 values"):
        load('{"input_sequences": [' + "[]," * 2_500_000)


def test_a_bad_number_far_into_a_list_is_named(load):
    with pytest.raises(KozaError, match=r"layers\[1\].weights\[4999\] must be a finite"):
        load(lwtnn_sequential(lwtnn_dense([1] * 4999 + ["x"], [])))


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@settings(max_examples=300)
@given(st.data(), st.sampled_from([None, True, -1, 0, 1, 1e308, "", "x", [], [[]], {}, {"a": 1}]))
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, data, junk):
    sequential = lwtnn_sequential(dict(NORMALIZATION), lwtnn_dense([], [], "tanh"))
    file = json.loads(json.dumps(data.draw(st.sampled_from([sequential, as_graph(sequential)]))))
    holder, key = data.draw(st.sampled_from(list(_places(file))))
    holder[key] = junk
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(file))
    try:
        assert koza.load(path).predict([60, 1]).shape == (1, 2)
    except KozaError as error:
        assert str(error).startswith(str(path))
