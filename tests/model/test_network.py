import pickle
from dataclasses import replace
from itertools import takewhile

import numba
import numpy as np
import pytest

from koza import KozaError
from koza.model import Activation, Layer, Missing
from koza.model.building import input_row, take
from koza.model.evaluator.activations import CODES, activate, is_compiled, tanh
from koza.model.evaluator.exact import in_double
from koza.model.graph import Graph
from koza.model.precision import scales_in_float32
from koza.model.rewrites.layers import merge_linear_layers, with_activations
from koza.model.switch import FoldedModel, Switch
from tests.support import assert_same_scores, random_network, toy_events

EVENTS, _ = toy_events()
PLAIN_SUMS = {Activation.LINEAR, Activation.RELU}
PLAIN = {*PLAIN_SUMS, Activation.SIGMOID, Activation.ELU}


@pytest.mark.parametrize(
    "activation", [Activation.TANH, Activation.SELU, Activation.LEAKY_RELU, Activation.HARD_SIGMOID]
)
def test_stand_ins_are_exact_in_hidden_and_last_layers(activation):
    network = random_network(widths=(4, 6, 5, 2), hidden=activation, last=activation, alpha=0.3)
    rewritten = with_activations(network, PLAIN, "the consumer")
    assert {layer.activation for layer in rewritten.layers} <= PLAIN
    assert_same_scores(rewritten.predict(EVENTS), network.predict(EVENTS), 1e-13)


def test_an_activation_without_a_stand_in_is_refused_by_name():
    with pytest.raises(KozaError, match="the consumer cannot express the gelu of layer 0"):
        with_activations(random_network(hidden=Activation.GELU), PLAIN, "the consumer")


def test_normalisations_and_lone_activations_fold_away():
    network = random_network(hidden=Activation.LINEAR)
    first, second, last = network.layers
    chain = (
        Layer.elementwise(4, [1, -2, 3, 4], 0.5),
        first,
        Layer.elementwise(7, 2.0, -1.0),
        Layer.elementwise(7, activation=Activation.TANH),
        Layer.elementwise(7, 0.5, 3.0),
        replace(second, activation=Activation.RELU),
        last,
    )
    network = replace(network, layers=chain)
    folded = replace(network, layers=merge_linear_layers(chain))
    assert folded.size.startswith("4-7-5-1 ")
    assert_same_scores(folded.predict(EVENTS), network.predict(EVENTS), 1e-13)


@pytest.mark.parametrize("activation", Activation)
def test_nan_is_never_hidden_by_an_activation(activation):
    assert np.isnan(random_network(hidden=activation).predict([np.nan, 0, 0, 0])).all()


def test_missing_values_are_filled():
    missing = Missing.routed(4, learned=True, sentinel=-999)
    network = random_network(missing=missing, fill=[1, 2, 3, 4])
    assert network.predict([np.nan, -999, 0, 0]) == network.predict([1, 2, 0, 0])


def test_layers_must_chain_and_be_finite():
    network = random_network()
    with pytest.raises(KozaError, match="layer 1 takes 5 values, but gets 7"):
        replace(network, layers=network.layers[::2])
    with pytest.raises(KozaError, match="not finite"):
        Layer([[np.nan]], [0])


@pytest.mark.parametrize("seed", range(5))
def test_a_scaling_for_float32_keeps_the_function_and_rounds_once(seed):
    random = np.random.default_rng(seed)
    scale = random.normal(size=4) * 10.0 ** random.integers(-9, 9, 4)
    network = random_network(seed, shift=random.normal(0, 100, 4) / scale, scale=scale)
    prepared, events = network.for_float32(), typical(network, 1000)
    assert_same_scores(exact(prepared, events), exact(network, events), 1e-13)
    assert scales_in_float32(prepared.shift, prepared.scale)
    assert not scales_in_float32(prepared.shift, scale)
    np.testing.assert_array_equal(
        (events - np.float32(prepared.shift)) * np.float32(prepared.scale),
        np.float32((events - prepared.shift) * prepared.scale),
    )


def test_a_shift_that_float32_would_move_off_centre_stays():
    network = random_network(shift=[1.7e9 + 0.5, 0.1, 1e300, 0], scale=[1, 1, 0, -3])
    prepared = network.for_float32()
    assert prepared.shift[:2].tolist() == [1.7e9 + 0.5, float(np.float32(0.1))]
    assert not scales_in_float32(prepared.shift, prepared.scale)
    events = np.random.default_rng(0).normal([1.7e9, 0, 0, 0], 1, (100, 4))
    assert_same_scores(exact(prepared, events), exact(network, events), 1e-13)


def rounded(network, events):
    return network.predict(events, precision="float32")


def exact(network, events):
    return network.predict(events, precision="float64")


def typical(network, count):
    scaled = np.random.default_rng(0).normal(size=(count, network.n_inputs))
    return (scaled / network.scale + network.shift).astype(np.float32)


def assert_rounded_within_tolerance(network, events):
    expected, scores = exact(network, events), rounded(network, events)
    assert_same_scores(scores, expected, network.tolerance / 2)
    assert np.abs(scores - expected).max() > 1e-11


def compiled_in(real):
    return [each for each in Activation if is_compiled(each, real) and each not in PLAIN_SUMS]


def after_a_long_job(network):
    """Its small calls have left numpy for the compiled double."""
    network._numpy_budget.covers(np.inf)
    return network


@pytest.mark.parametrize("activation", compiled_in(np.float32))
def test_compiled_activations_round_no_more_than_the_trials_assume(activation):
    z = np.random.default_rng(0).normal(size=20_000) * np.logspace(-6, 0.3, 20_000)
    z = np.append(z, [0, 20, -20, 100, -100, 1e9, -1e9]).astype(np.float32)
    exact = activation.apply(z.astype(float), 0.75)
    activate(CODES[activation], z, np.float32(0.75))
    np.testing.assert_allclose(z, exact, rtol=4e-7, atol=1e-8)
    roundings = (z[:-7] - exact[:-7]) / np.maximum(np.abs(exact[:-7]), 1e-30) * 2**25
    assert np.quantile(np.abs(roundings), 0.68) < 2


@pytest.mark.parametrize("activation", compiled_in(np.float64))
def test_compiled_activations_are_right_to_the_last_digits_of_a_double(activation):
    z = np.append(np.outer([1, -1], np.geomspace(1e-12, 1e4, 5000)), 0)
    exact = activation.apply(z, 0.75)
    activate(CODES[activation], z, 0.75)
    floor = 2e-16 if activation is Activation.HARD_SIGMOID else 1e-299  # a fused product cancels
    np.testing.assert_allclose(z, exact, rtol=1e-15, atol=floor)


def test_the_compiled_tanh_keeps_nan():
    tanh(z := np.full(99, np.nan, np.float32), np.float32(1))
    assert np.isnan(z).all()


@pytest.mark.parametrize("hidden", Activation)
def test_a_long_job_of_small_calls_keeps_the_accuracy_of_double(hidden):
    random = np.random.default_rng(CODES[hidden])
    last = [Activation.SIGMOID, Activation.SOFTMAX, hidden][CODES[hidden] % 3]
    widths = (*random.integers(1, 40, 3), 1 if last is Activation.SIGMOID else 3)
    network = after_a_long_job(random_network(widths=widths, hidden=hidden, last=last, alpha=0.3))
    events = typical(network, 500)
    events[:5, -1] = 1e5, -1e30, np.inf, np.nan, 3e38
    for count in 0, 1, 13, 500:
        scores, expected = network.predict(events[:count]), exact(network, events[:count])
        np.testing.assert_allclose(scores, expected, 1e-12, 1e-14)
    assert (network._in_double is not None) == is_compiled(hidden, np.float64)


def test_only_a_long_job_leaves_numpy_and_float64_never_does():
    network = random_network(widths=(9, 30, 1), hidden=Activation.TANH)
    before = exact(network, events := typical(network, 5000))
    calls = (np.array_equal(network.predict(events), before) for _ in range(2000))
    assert 100 < sum(takewhile(bool, calls)) < 2000
    np.testing.assert_array_equal(exact(network, events), before)
    np.testing.assert_array_equal(in_double()(network.predict)(events), before)


@pytest.mark.parametrize("hidden", sorted({*Activation} - {Activation.EXP, Activation.SOFTMAX}))
def test_every_activation_works_in_float32(hidden):
    last = list(Activation)[list(Activation).index(hidden) - 1]
    network = random_network(widths=(4, 7, 5, 3), hidden=hidden, last=last, alpha=0.3)
    assert_rounded_within_tolerance(network, typical(network, 100))


@pytest.mark.parametrize("widths", [(1, 1), (9, 1), (30, 13, 2), (5, 4), (3, 70, 90, 9)])
def test_no_batch_or_thread_moves_a_score(widths, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    last = Activation.SIGMOID if widths[-1] < 3 else Activation.SOFTMAX
    network = random_network(widths=widths, last=last)
    events = typical(network, 30_001)
    scores = rounded(network, events)
    for count in 1, 2, 12, 13, 48, 49, 30_001:
        assert_rounded_within_tolerance(network, events[-count:])
        np.testing.assert_array_equal(rounded(network, events[-count:]), scores[-count:])
    assert rounded(network, events[:0]).shape == (0, widths[-1])


@pytest.mark.parametrize("is_folded", [False, True])
def test_the_precision_depends_on_the_call_alone(is_folded):
    model = random_network()
    many = typical(model, 10_000)
    if is_folded:
        model = FoldedModel.of_folds([model] * 2, "event")
        many = np.column_stack([many, np.arange(len(many))])
    for _ in range(2):
        np.testing.assert_array_equal(model.predict(many[1:]), exact(model, many[1:]))
        np.testing.assert_array_equal(model.predict(many), rounded(model, many))
    np.testing.assert_array_equal(rounded(model, many[3:8]), model.predict(many)[3:8])
    np.testing.assert_array_equal(in_double()(model.predict)(many), exact(model, many))
    with pytest.raises(KozaError, match="precision must be"):
        model.predict(many, precision="half")


@pytest.mark.parametrize(("last", "width"), [("linear", 1), ("sigmoid", 1), ("softmax", 3)])
def test_events_far_out_are_still_scored_in_double(last, width):
    network = random_network(widths=(4, 7, width), last=Activation(last))
    events = typical(network, 100)
    events[3::20, 1] = 1e5, -1e30, np.inf, np.nan, 3e38
    scores = rounded(network, events)[3::20]
    np.testing.assert_array_equal(scores, after_a_long_job(network).predict(events[3::20]))
    np.testing.assert_allclose(scores, exact(network, events[3::20]), 1e-14, 1e-299)


def test_an_event_far_out_is_found_in_any_input_and_by_any_thread(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    network = random_network(widths=(11, 400, 1), last=Activation.LINEAR)
    events = typical(network, 40_000)
    events[-11:] += 1e6 * np.eye(11)
    np.testing.assert_allclose(rounded(network, events)[-11:], exact(network, events[-11:]), 1e-12)


def test_doubles_are_filled_and_scaled_before_they_are_rounded():
    missing = Missing.routed(4, learned=True, sentinel=-999)
    shift = np.full(4, 1e6 + 0.3)
    network = random_network(missing=missing, shift=shift, fill=shift + 0.01, takes_doubles=True)
    events = shift + np.random.default_rng(0).normal(size=(100, 4))
    events[::3, 0], events[::4, 1] = np.nan, -999
    assert_rounded_within_tolerance(network, events)


def test_float32_fills_no_nan_that_the_source_refuses():
    missing = replace(Missing.routed(4, learned=True), takes_nan=np.arange(4) > 0)
    network = random_network(missing=missing, fill=np.zeros(4))
    events = typical(network, 3)
    events[0, 0] = events[1, 1] = np.nan
    assert np.isnan(rounded(network, events)[:, 0]).tolist() == [True, False, False]


def test_float32_keeps_probabilities_near_1_apart():
    network = random_network(widths=(1, 1), layers=(Layer([[1]], [20], Activation.SIGMOID),))
    tails = 1 - rounded(network, events := typical(network, 50))
    np.testing.assert_allclose(tails, 1 - exact(network, events), rtol=1e-4)


@pytest.mark.parametrize(
    "changes", [{"tolerance": 1e-9}, {"hidden": Activation.SOFTMAX}, {"hidden": Activation.EXP}]
)
def test_a_network_stays_in_double_where_float32_is_not_safe(changes):
    network = random_network(**changes)
    before = network.predict(EVENTS)
    np.testing.assert_array_equal(rounded(network, EVENTS), before)


def test_a_switch_may_round_only_where_nothing_follows_it():
    network = random_network()
    events = np.column_stack([typical(network, 100), np.zeros(100)])
    folded, row = FoldedModel.of_folds([network] * 2, "event"), input_row(5)
    assert_rounded_within_tolerance(folded, events)
    switch = Switch((take(row, 4), take(row, np.arange(4))), (network,))
    magnified = Graph.like(folded, switch * 1024)
    np.testing.assert_array_equal(rounded(magnified, events), exact(network, events[:, :4]) * 1024)


def test_a_compiled_network_can_be_pickled():
    network = random_network()
    before = rounded(network, EVENTS)
    copy = pickle.loads(pickle.dumps(network))
    np.testing.assert_array_equal(rounded(copy, EVENTS), before)
