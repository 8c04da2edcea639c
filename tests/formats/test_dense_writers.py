"""These tests hold the written files to an evaluation that shares no code with koza."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import koza
from koza import KozaError
from koza.model import Activation, Missing, ScoreKind, Variable
from koza.model.arrays import step_down, step_up
from tests.formats.dense_files import agile_scores, lwtnn_scores
from tests.support import (
    AWKWARD_NAMES,
    assert_same_scores,
    random_forest,
    random_network,
    toy_events,
)

A = Activation
EVENTS = toy_events(200)[0] * 3
IN_AGILE = {A.LINEAR, A.RELU, A.LEAKY_RELU, A.SIGMOID, A.HARD_SIGMOID, A.TANH, A.SOFTMAX}


class Target(NamedTuple):
    suffix: str
    scores: Callable
    activations: set


TARGETS = [
    Target(".yaml", agile_scores, IN_AGILE),
    Target(".json", lwtnn_scores, IN_AGILE | {A.ELU, A.SELU, A.SWISH}),
]


@pytest.fixture(scope="module", params=TARGETS, ids=["agile", "lwtnn"])
def target(request):
    return request.param


@pytest.fixture
def path(target, tmp_path):
    return tmp_path / f"model{target.suffix}"


@pytest.mark.parametrize("activation", Activation)
def test_an_activation_is_exact_or_refused_by_name(target, path, activation):
    network = random_network(widths=(4, 7, 5, 3), hidden=activation, last=activation, alpha=0.3)
    if activation in target.activations:
        koza.convert(network, path)
        assert_same_scores(target.scores(path, EVENTS), network.predict(EVENTS), 1e-12)
    else:
        with pytest.raises(KozaError, match=f"cannot express the {activation} of layer 0"):
            koza.convert(network, path)
        assert not path.exists()


def test_saturated_tanh_units_are_exact(target, path):
    network = random_network(hidden=A.TANH, last=A.LINEAR)
    koza.convert(network, path)
    assert_same_scores(target.scores(path, EVENTS * 100), network.predict(EVENTS * 100), 1e-14)


def test_extreme_scalings(target, path):
    network = random_network(shift=[1e7, 0, 1e-5, -1e16], scale=[1, 0, 1e5, 1e-16])
    events = (EVENTS * [1, 1, 1e-5, 1e16] + network.shift).astype(np.float32)
    koza.convert(network, path)
    assert_same_scores(target.scores(path, events), network.predict(events), 1e-12)


def test_a_forest_is_refused(path):
    with pytest.raises(KozaError, match="takes networks, not forests"):
        koza.convert(random_forest(), path)


def test_names_arrive_intact(path):
    names = [*AWKWARD_NAMES, "null", "~", "1e5", 'a"b\\', "a\nb", " a ", "#: {'", "😀\x85\u2028"]
    network = random_network(widths=(len(names), 3, len(names)), inputs=())
    koza.convert(network, path, names, outputs=names[::-1])
    back = koza.load(path)
    assert (back.variables, back.outputs) == (names, names[::-1])
    if path.suffix == ".yaml":
        assert yaml.safe_load(path.read_bytes())["network"]["input_order"] == names
    else:
        assert [each["name"] for each in json.loads(path.read_bytes())["inputs"]] == names


def test_the_origin_and_the_meaning_come_back(path):
    network = random_network(last=A.TANH, score=ScoreKind.RESPONSE)
    koza.convert(network, path)
    back = koza.load(path)
    assert (back.origin, back.score) == (network.origin, ScoreKind.RESPONSE)
    assert koza.__version__ in path.read_text()
    assert ScoreKind.RESPONSE.text in path.read_text()


def test_the_same_model_gives_the_same_bytes(path):
    other = path.with_stem("other")
    koza.convert(random_network(), path)
    koza.convert(random_network(), other)
    assert path.read_bytes() == other.read_bytes()


def test_a_file_that_was_cut_short_never_loads(path):
    koza.convert(random_network(widths=(2, 1)), path)
    content = path.read_bytes().rstrip()
    for length in range(len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(KozaError, match=path.name):
            koza.load(path)


@given(sentinel=st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(-999.0))
def test_a_sentinel_is_filled_and_its_neighbours_are_not(target, tmp_path_factory, sentinel):
    sentinels = np.float32([sentinel, np.nan, sentinel, -1])
    missing = Missing(np.zeros(4, bool), sentinels, sentinels, learned=True)
    network = random_network(hidden=A.TANH, missing=missing, fill=[0.1, 0.2, -0.3, 0.7])
    is_hit = np.random.default_rng(0).random(EVENTS.shape) < 0.3
    tokens = sentinels[0], step_up(sentinels[0]), step_down(sentinels[0]), -1
    events = np.vstack([np.where(is_hit, t, EVENTS) for t in tokens if np.isfinite(t)])
    path = tmp_path_factory.mktemp("filled") / f"model{target.suffix}"
    koza.convert(network, path)
    assert_same_scores(target.scores(path, events), network.predict(events), 1e-12)


def test_a_range_of_sentinels_is_filled(target, path):
    missing = Missing(np.ones(4, bool), np.full(4, -0.5), np.full(4, 2.0))
    network = random_network(missing=missing, fill=[5, 6, 7, 8])
    koza.convert(network, path)
    assert_same_scores(target.scores(path, EVENTS), network.predict(EVENTS), 1e-12)


def test_a_double_that_rounds_to_the_sentinel_is_filled_too(target, path):
    missing = Missing.routed(4, learned=True, sentinel=-99.9)
    network = random_network(missing=missing, fill=np.ones(4))
    koza.convert(network, path)
    events = np.array([[-99.9, 1, 2, -99.9]])
    assert_same_scores(target.scores(path, events), network.predict(events), 1e-12)


@pytest.mark.parametrize("sentinel", [-999, -99.9, 0, 1, 2.0**20])
def test_doubles_beside_a_sentinel_are_filled_wholly_or_not_at_all(target, path, sentinel):
    missing = Missing.routed(4, learned=True, sentinel=sentinel)
    network = random_network(missing=missing, fill=np.ones(4), takes_doubles=True)
    koza.convert(network, path)
    centre = np.float32(sentinel)
    steps = np.float64([step_down(centre), step_up(centre)]) - centre
    values = (centre + np.outer(steps, [0.25, 0.5, 0.6, 0.9, 1])).ravel()
    values = np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])
    events = np.column_stack([values, np.zeros((len(values), 3))])
    assert_same_scores(target.scores(path, events), network.predict(events), 1e-12)
    assert_same_scores(koza.load(path).predict(events), network.predict(events), 1e-12)


def test_a_written_file_is_known_as_kozas_own_however_large(path):
    names = [f"variable_{i}" for i in range(3000)]
    koza.convert(random_network(widths=(3000, 2, 1), inputs=()), path, names)
    assert b"koza_version" in path.read_bytes()[:100]


def test_a_network_that_learned_from_nan_needs_a_sentinel(target, path):
    network = random_network(missing=Missing.routed(4, learned=True), fill=[1, 2, 3, 4])
    with pytest.raises(KozaError, match=r"cannot take NaN in 'x0'.*missing=-999"):
        koza.convert(network, path)
    koza.convert(network, path, missing=-999)
    expected = network.predict([[np.nan, 0, 1, np.nan]])
    assert_same_scores(target.scores(path, np.array([[-999.0, 0, 1, -999]])), expected, 1e-12)


def test_the_summary_says_that_nan_gets_no_score(path):
    network = random_network(missing=Missing.routed(4, learned=False), fill=np.zeros(4))
    assert "returns NaN" in str(koza.convert(network, path))


def test_agile_keeps_the_types_of_branches(tmp_path):
    inputs = (Variable("pt"), Variable("n", "I"), Variable("m", "D"), Variable("no", "I"))
    path = koza.convert(random_network(inputs=inputs), tmp_path / "model.yaml").path
    branches = yaml.safe_load(path.read_text())["branches"]
    assert branches == {"pt": "float", "n": "int", "m": "double", "no": "int"}
    assert koza.load(path).inputs == inputs


def test_agile_refuses_a_name_too_long_for_a_key(tmp_path):
    with pytest.raises(KozaError, match="limit of 1000 bytes"):
        koza.convert(random_network(), tmp_path / "model.yaml", ["a", "b", "c", "d" * 1100])


def test_agile_warns_only_of_a_softmax_that_can_overflow(tmp_path):
    def notes(network):
        return koza.convert(network, tmp_path / "model.yaml").notes

    bounded = random_network(widths=(4, 5, 3), hidden=A.TANH, last=A.SOFTMAX)
    hidden, last = bounded.layers
    assert notes(bounded) == ()
    assert "710" in notes(replace(bounded, layers=(replace(hidden, activation=A.RELU), last)))[0]
    assert "710" in notes(replace(bounded, layers=(hidden, replace(last, bias=[800, 0, 0]))))[0]
