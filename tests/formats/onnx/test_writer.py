"""Written files in the real ONNX Runtime."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

import koza
from koza import KozaError, formats
from koza.errors import ScorerUnavailable
from koza.model import Activation, Layer, Missing, Tree, Trees, building
from koza.model.arrays import to_float32
from koza.model.functions import FUNCTIONS
from koza.scorers import conda
from koza.validation.probes import make_probes
from tests.formats.dense_files import run_usage
from tests.graphs import every_function, graph_of, random_events, random_graph
from tests.support import (
    AWKWARD_NAMES,
    assert_same_scores,
    names,
    random_forest,
    random_network,
    toy_events,
)

ONNX = formats.by_name("onnx")
MISSING = [
    Missing.refused(4),
    Missing.routed(4, learned=True),
    Missing.routed(4, learned=True, sentinel=-999),
    Missing([True, False, False, True], [np.nan, 0, np.nan, -0.5], [np.nan, 0, np.nan, 0.5]),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("onnx") / "model.onnx"


def in_runtime(model, path, events):
    koza.convert(model, path, names(events.shape[1]), check=False)
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return session.run(None, {"inputs": events})[0].astype(float)


def assert_runtime_agrees(model, path, tolerance, events=None):
    events = make_probes(model, n_spread=200).events if events is None else events
    assert_same_scores(in_runtime(model, path, events), model.predict(events), tolerance)


def in_float32(network):
    layers = [
        replace(layer, weights=to_float32(layer.weights), bias=to_float32(layer.bias))
        for layer in network.layers
    ]
    return replace(network, layers=tuple(layers))


def types_of_matrices(path):
    return [t.data_type for t in onnx.load(path).graph.initializer if len(t.dims) == 2]


@given(
    seed=st.integers(0, 99),
    depth=st.integers(0, 6),
    shape=st.sampled_from([(1, 1), (3, 1), (3, 3), (4, 2)]),
    missing=st.sampled_from(MISSING),
    link=st.sampled_from([Activation(name) for name in ("linear", "sigmoid", "softmax", "exp")]),
)
def test_forests(path, seed, depth, shape, missing, link):
    n_outputs, leaf_width = shape
    forest = random_forest(seed, 9, depth, 4, n_outputs, leaf_width, missing=missing, link=link)
    assert_runtime_agrees(forest, path, 1e-7)


@pytest.mark.parametrize("link", [Activation.SOFTMAX, Activation.EXP])
def test_large_margins_lose_nothing_before_the_link(path, link):
    forest = random_forest(n_trees=60, n_outputs=3, link=link)
    trees = forest.trees
    shift = 3.7 * trees.is_leaf[:, None]
    assert_runtime_agrees(
        replace(forest, trees=replace(trees, value=trees.value + shift)), path, 1e-7
    )


@pytest.mark.parametrize("seed", range(30))
def test_graphs(path, seed):
    graph = random_graph(seed)
    assert_runtime_agrees(graph, path, 1e-6, to_float32(random_events(graph)))


def test_every_function(path):
    edges = [0, -0.0, 1, -1, 2.5, -2.5, 0.3, -0.5, 3, 17.25, np.nan]
    events = np.float32(list(itertools.product(edges, edges, [2.5])))
    for name in (name for name, function in FUNCTIONS.items() if function.onnx):
        graph = every_function([name])
        actual, expected = in_runtime(graph, path, events), graph.predict(events)
        np.testing.assert_allclose(actual, expected, 1e-6, 1e-6, err_msg=name)


def test_trees_keep_double_cuts_behind_other_nodes(path):
    stump = Tree(*np.array([[0, 0, 0], [0, 0, 0], [1, -1, -1], [2, -1, -1], [0, 0, 0], [0, 1, 2]]))
    trees = Trees.join(
        [stump._replace(threshold=np.full(3, 1 + 2e-9))], left_if="<", in_double=True
    )
    total = building.reduce("sum", building.input_row(2), [0], keepdims=True)
    events = np.float32([[1, 1e-9], [1, 3e-9]])
    assert in_runtime(graph_of(building.sum_trees(total, trees, 1)), path, events).tolist() == [
        [1],
        [2],
    ]


def test_a_forest_needs_only_the_operators_of_onnx_runtime_1_10(path):
    koza.convert(random_forest(), path, check=False)
    assert {each.domain: each.version for each in onnx.load(path).opset_import} == {
        "": 13,
        "ai.onnx.ml": 1,
    }


def test_a_deep_tree_with_infinite_and_tiny_cuts(path):
    cuts = np.float32([-np.inf, -1e-45, 0, 1e-45, *range(1, 996), np.inf])
    nodes = np.arange(2 * len(cuts) + 1)
    left = np.where(nodes % 2 == 0, nodes + 1, -1)
    left[-1] = -1
    threshold = np.append(np.repeat(cuts, 2), 0)
    tree = Tree(0 * nodes, threshold, left, left + 1, nodes == 10, nodes / 1000)
    forest = random_forest(
        n_inputs=1,
        trees=Trees.join([tree], left_if="<"),
        link=Activation.LINEAR,
        missing=Missing.routed(1, learned=True),
    )
    assert_runtime_agrees(forest, path, 1e-7, np.float32([*cuts, 1e38, -1, np.nan])[:, None])


def test_thousands_of_lightgbm_trees(path):
    events, labels = toy_events(600, n_classes=3)
    events[::7, 1] = np.nan
    model = LGBMClassifier(n_estimators=1000, num_leaves=4, n_jobs=1, verbose=-1)
    booster = model.fit(events, labels).booster_
    assert booster.num_trees() == 3000
    assert_same_scores(in_runtime(booster, path, events), booster.predict(events), 2e-7)


def test_thousands_of_scikit_learn_trees(path):
    events, _ = toy_events(100)
    model = GradientBoostingRegressor(n_estimators=2000, max_depth=2, learning_rate=0.01)
    model.fit(events, events[:, 0] * events[:, 1] + 100)
    assert_same_scores(in_runtime(model, path, events), model.predict(events), 1e-7)


def test_a_multiclass_random_forest(path):
    events, labels = toy_events(n_classes=3)
    model = RandomForestClassifier(20, min_samples_leaf=3, random_state=0).fit(events, labels)
    assert_same_scores(in_runtime(model, path, events), model.predict_proba(events), 1e-7)


@pytest.mark.parametrize("activation", Activation)
def test_every_activation_in_both_precisions(path, activation):
    hidden = Activation.TANH if activation in (Activation.EXP, Activation.SOFTMAX) else activation
    network = random_network(widths=(4, 7, 3), hidden=hidden, last=activation, alpha=0.3)
    events = toy_events()[0] * 2
    assert_runtime_agrees(network, path, 2e-7, events)
    assert types_of_matrices(path)[1] == onnx.TensorProto.DOUBLE
    bounded = Layer(np.eye(4) / 4, np.zeros(4), Activation.TANH)
    network = in_float32(replace(network, layers=(bounded, *network.layers)))
    assert_runtime_agrees(network, path, 2e-6, events)
    assert types_of_matrices(path)[1] == onnx.TensorProto.FLOAT


@pytest.mark.parametrize("hidden", [Activation.RELU, Activation.ELU, Activation.TANH])
@pytest.mark.parametrize("size", [1, 1e3, 1e5])
def test_inputs_in_mev_cost_no_digits(path, hidden, size):
    network = in_float32(random_network(widths=(4, 32, 32, 1), hidden=hidden))
    ends = np.random.default_rng(0).normal(0, size, (2, 300, 4))
    # Large sums cancel where the score turns from 0 to 1, so the events close in on that.
    for _ in range(24):
        middle = ends.mean(axis=0)
        ends[(network.predict(middle)[:, 0] > 0.5).astype(int), np.arange(300)] = middle
    events = middle.astype(np.float32)
    assert (np.abs(network.predict(events) - 0.5) < 0.1).any()
    assert_runtime_agrees(network, path, 2e-6, events)


@pytest.mark.parametrize("missing", MISSING)
def test_networks_with_missing_values(path, missing):
    assert_runtime_agrees(random_network(missing=missing, fill=[1, 2, 3, 4]), path, 1e-7)


@pytest.mark.parametrize("hidden", [Activation.RELU, Activation.TANH, Activation.ELU])
def test_infinite_inputs_never_give_a_made_up_score(path, hidden):
    events = np.float32([[np.inf, 0, 0, 0], [np.inf, -np.inf, 0, 0], [0, 0, 0, -np.inf]])
    assert_runtime_agrees(in_float32(random_network(hidden=hidden)), path, 1e-6, events)


def test_a_large_shift_costs_no_digits(path):
    network = in_float32(random_network(shift=[1e6 + 0.03, -3e5 - 0.01, 0, 1]))
    assert_runtime_agrees(network, path, 1e-6)


def test_a_network_in_which_large_numbers_cancel_runs_in_double(path):
    layers = Layer(np.eye(4), np.full(4, 4096)), Layer([[1, -1, 1, -1]], [0], Activation.SIGMOID)
    assert_runtime_agrees(random_network(layers=layers), path, 1e-7)


@pytest.mark.parametrize("sentinel", [-999, 0])
def test_a_sentinel_filled_by_layers_survives_the_way_through_agile(path, sentinel):
    missing = Missing.routed(4, learned=True, sentinel=sentinel)
    network = in_float32(random_network(missing=missing, fill=[1, 2, 3, 4]))
    agile = koza.convert(network, path.with_suffix(".yaml")).path
    events = make_probes(network, with_nan=False).events
    assert_same_scores(in_runtime(agile, path, events), network.predict(events), 1e-6)


@pytest.mark.parametrize("make", [random_forest, random_network])
def test_the_interface_and_the_metadata(path, make):
    variables = [*AWKWARD_NAMES[3:], 'a"\\\n']
    koza.convert(make(), path, variables, outputs=["p"])
    content = path.read_bytes()
    session = onnxruntime.InferenceSession(path)
    ends = [(end.name, end.type, end.shape) for end in session.get_inputs() + session.get_outputs()]
    assert ends == [
        ("inputs", "tensor(float)", ["events", 4]),
        ("scores", "tensor(float)", ["events", 1]),
    ]
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["variables"]), metadata["outputs"]) == (variables, '["p"]')
    assert (metadata["koza_version"], metadata["framework"]) == (koza.__version__, "tests")
    assert metadata["score"] == "the signal probability p"
    koza.convert(make(), path, variables, outputs=["p"])
    assert path.read_bytes() == content


def test_the_native_scorer(path):
    forest = random_forest(n_inputs=6, n_outputs=3)
    koza.convert(forest, path, AWKWARD_NAMES)
    scorer, events = ONNX.native(path), toy_events(5000, 6)[0]
    assert scorer.name == f"ONNX Runtime {onnxruntime.__version__}"
    assert scorer.variables == tuple(AWKWARD_NAMES)
    assert_same_scores(scorer.score(events), forest.predict(events), 1e-7)


def test_the_native_scorer_names_a_damaged_file(path):
    path.write_bytes(b"no model")
    with pytest.raises(KozaError, match=r"model\.onnx: is no ONNX file"):
        ONNX.native(path)


def test_missing_packages_give_the_line_that_installs_them(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(KozaError, match=r"pip install .*\[onnx\]"):
        koza.convert(random_forest(), path)
    with pytest.raises(ScorerUnavailable, match=r"pip install .*\[onnx\]"):
        ONNX.native(path)


def test_looking_up_a_suffix_imports_neither_onnx_nor_yaml():
    code = "import sys, koza.formats as f; f.table(); print({'onnx', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_lines_of_cpp_apply_the_file(tmp_path):
    prefix = conda.install("onnxruntime", ["onnxruntime-cpp >=1.15 *_cpu"])
    headers, libraries = next(prefix.rglob("onnxruntime_cxx_api.h")).parent, prefix / "lib"
    flags = ["-std=c++17", f"-I{headers}", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    forest, event = random_forest(n_inputs=6, n_outputs=3), toy_events(1, 6)[0][0]
    summary = koza.convert(forest, tmp_path / "Δ.onnx", AWKWARD_NAMES)
    usage = ONNX.usage(summary.model, summary.path)
    scores = run_usage(usage, event, [*flags, "-lonnxruntime"], tmp_path)
    assert_same_scores(np.array([scores]), forest.predict(event), 1e-7)
