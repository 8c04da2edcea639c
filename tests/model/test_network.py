from dataclasses import replace

import numpy as np
import pytest

from koza import KozaError
from koza.model import Activation, Layer, Missing
from koza.model.rewrites.layers import merge_linear_layers, with_activations
from tests.support import assert_same_scores, random_network, toy_events

EVENTS, _ = toy_events()
PLAIN = {Activation.LINEAR, Activation.RELU, Activation.SIGMOID, Activation.ELU}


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
