"""Networks are written to TMVA, and held to the real Reader."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import koza
from koza.formats.tmva import FORMAT
from koza.model import Activation, Layer, Missing
from koza.validation.probes import make_probes
from tests.support import assert_same_scores, random_network

A = Activation
EXPRESSIBLE = [
    *(A.LINEAR, A.RELU, A.LEAKY_RELU, A.SOFTSIGN),
    *(A.SIGMOID, A.HARD_SIGMOID, A.TANH, A.GAUSS),
]
CLASSES = {"widths": (4, 7, 5, 5), "last": A.SOFTMAX}
TARGETS = {"widths": (4, 7, 5, 2)}
FAR_AND_SMALL = {"shift": [1e7, -3e4, 1e-8, 0], "scale": [0.1, 30, 1e8, 1e-8]}
NETWORKS = {
    "relu": ("MLP", {}),
    "no hidden layer, no shift": ("MLP", {"widths": (4, 1), "shift": np.zeros(4)}),
    "tanh classes": ("MLP", {"hidden": A.TANH, **CLASSES}),
    "two sigmoids": ("MLP", {"hidden": A.SIGMOID, **TARGETS}),
    "leaky regression": ("MLP", {"hidden": A.LEAKY_RELU, "last": A.RELU, "alpha": 0.1, **TARGETS}),
    "far and small inputs": ("MLP", FAR_AND_SMALL),
    "softsign": ("DL", {"hidden": A.SOFTSIGN, **FAR_AND_SMALL}),
    "gauss classes": ("DL", {"hidden": A.GAUSS, **CLASSES}),
    "relu, then tanh": ("DL", {"last": A.TANH, **TARGETS}),
}


def assert_as_in_the_reader(network, path, method):
    koza.convert(network, path)
    assert etree.parse(path).getroot().get("Method").startswith(method)
    events = make_probes(network, with_nan=False).events
    assert_same_scores(FORMAT.native(path).score(events), network.predict(events), 1e-5)


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_reader_gives_each_kind_of_network_its_scores(kind, tmp_path):
    method, changes = NETWORKS[kind]
    assert_as_in_the_reader(random_network(**changes), tmp_path / "net.xml", method)


@pytest.mark.parametrize(("method", "first"), [("MLP", A.RELU), ("DL", A.TANH)])
def test_a_softmax_of_large_logits_does_not_overflow(method, first, tmp_path):
    network = random_network(**CLASSES)
    one, two, last = network.layers
    last = replace(last, bias=last.bias + np.array([-200, 100, 0, 100, 100]))
    network = replace(network, layers=(replace(one, activation=first), two, last))
    assert_as_in_the_reader(network, tmp_path / "net.xml", method)


@pytest.mark.parametrize("changes", [{}, CLASSES])
def test_double_weights_stay_exact_for_inputs_in_mev(changes, tmp_path):
    network = random_network(shift=np.zeros(4), scale=np.ones(4), **changes)
    *hidden, last = network.layers
    # Large hidden values that cancel, as training on unscaled inputs leaves them.
    last = replace(last, weights=last.weights - last.weights.mean())
    network = replace(network, layers=(*hidden, last))
    events = np.random.default_rng(0).normal(0, 1e4, (200_000, 4)).astype(np.float32)
    scores = network.predict(events)
    steepest = np.argsort(np.abs(scores - 0.5).min(axis=1))[:2000]
    path = koza.convert(network, tmp_path / "net.xml").path
    assert_same_scores(FORMAT.native(path).score(events[steepest]), scores[steepest], 1e-6)


@given(
    seed=st.integers(0, 999),
    widths=st.lists(st.integers(1, 7), min_size=2, max_size=5),
    hidden=st.sampled_from(EXPRESSIBLE),
    last=st.sampled_from([*EXPRESSIBLE, A.SOFTMAX]),
)
def test_any_network_reads_back_with_its_scores(tmp_path, seed, widths, hidden, last):
    network = random_network(seed, widths, hidden, last, alpha=0.2)
    koza.convert(network, tmp_path / "net.xml", check=False)
    events = make_probes(network, with_nan=False).events
    assert_same_scores(
        koza.load(tmp_path / "net.xml").predict(events), network.predict(events), 1e-5
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        *(
            ({"hidden": a}, a.value)
            for a in (A.ELU, A.SELU, A.GELU, A.SWISH, A.SOFTPLUS, A.SOFTMAX)
        ),
        ({"missing": Missing.routed(4, learned=True), "fill": np.ones(4)}, "missing values"),
        (
            {"missing": Missing.routed(4, learned=False, sentinel=-999), "fill": np.ones(4)},
            "missing values",
        ),
        ({"shift": np.zeros(4), "scale": np.full(4, 1e50)}, "float32"),
    ],
)
def test_what_tmva_cannot_express_is_refused_by_name(changes, cause, tmp_path):
    with pytest.raises(koza.KozaError, match=cause):
        koza.convert(random_network(**changes), tmp_path / "net.xml", check=False)


@pytest.mark.parametrize(
    ("first", "shift", "is_noted"), [(A.RELU, 0, False), (A.TANH, 0, True), (A.TANH, 1, False)]
)
def test_float32_sums_of_unscaled_inputs_are_noted(first, shift, is_noted, tmp_path):
    layers = Layer(np.eye(4), np.zeros(4), first), *random_network().layers
    network = random_network(layers=layers, shift=np.full(4, shift), scale=np.ones(4))
    summary = koza.convert(network, tmp_path / "net.xml")
    assert sum("rounds this network to float32" in note for note in summary.notes) == is_noted


def test_the_file_states_the_range_of_its_inputs_and_that_no_experiment_reads_it(tmp_path):
    summary = koza.convert(random_network(**FAR_AND_SMALL), tmp_path / "net.xml", check=False)
    variables = etree.parse(summary.path).findall("Variables/Variable")
    low, high = (np.array([float(each.get(end)) for each in variables]) for end in ("Min", "Max"))
    scaled = (np.array([low, high]) - FAR_AND_SMALL["shift"]) * FAR_AND_SMALL["scale"]
    assert (scaled[0] < 0).all() and (scaled[1] > 0).all() and np.abs(scaled).max() < 20
    assert "no call gives this score" in summary.notes[-1]
