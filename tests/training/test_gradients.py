"""Every layer, loss and penalty against finite differences, and the loss against the model."""

import numpy as np
import pytest

from koza.training import Autoencoder, Dense, Output, Trainer
from koza.training.functions import FUNCTIONS
from koza.training.optimisers import value_and_gradient
from tests.training.toys import labelled

ACTIVATIONS = [str(each) for each in FUNCTIONS]
FORMULAS = {
    "binary": "odd ~ x0 + x1 + x2",
    "multiclass": "y ~ x0 + x1 + x2",
    "independent": "odd + high ~ x0 + x1 + x2",
    "regression": "x2 + x3 ~ x0 + x1",
    "reconstruction": "~ x0 + x1 + x2",
}


def events(count=41):
    table = labelled(count, n_classes=3)
    weights = np.random.default_rng(1).uniform(-0.4, 2, count)
    return {**table, "odd": table["y"] % 2, "high": table["y"] > 0, "w": weights}


def objectives(formula, layers, count=41):
    trainer = Trainer(events(count), f"{formula} | w", layers, held_out=0)
    return [stage.objective for stage in trainer._only_run.stages]


def assert_gradient_is_right(objective):
    random = np.random.default_rng(2)
    point = random.normal(0, 0.6, len(objective.chain.parameters))
    steps = 1e-6 * np.eye(len(point))

    def value(parameters):
        return value_and_gradient(parameters, objective, random)[0]

    differences = [(value(point + step) - value(point - step)) / 2e-6 for step in steps]
    gradient = value_and_gradient(point, objective, random)[1]
    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(gradient, differences, rtol=0, atol=1e-7)


@pytest.mark.parametrize("task", FORMULAS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("extras", [{}, {"l2": 0.3, "dropout": 0.3, "noise": 0.2}])
def test_fine_tuning(task, activation, extras):
    layers = [Autoencoder(width, activation, **extras) for width in (4, 3)]
    assert_gradient_is_right(objectives(FORMULAS[task], layers)[-1])


@pytest.mark.parametrize("encoder", ACTIVATIONS)
@pytest.mark.parametrize("decoder", ACTIVATIONS)
def test_pretraining(encoder, decoder):
    layers = [Autoencoder(4), Autoencoder(3, encoder, decoder=decoder, noise=0.2, l2=0.1)]
    assert_gradient_is_right(objectives(FORMULAS["binary"], layers)[1])


def test_mixed_layers_over_several_batches():
    layers = [Dense(3, "tanh"), Dense(2, "sigmoid", dropout=0.2), Dense(2, "tanh"), Output(l2=0.5)]
    assert_gradient_is_right(objectives(FORMULAS["multiclass"], layers, count=1100)[-1])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_objective_is_the_weighted_log_loss_of_the_model_plus_the_penalty(activation):
    table = events()
    trainer = Trainer(table, "y ~ x0 + x1 | w", [Dense(4, activation, l2=0.3)], held_out=0)
    network, objective = trainer.network(), trainer._only_run.stages[-1].objective
    losses = -np.log(network.predict(table)[np.arange(41), table["y"]])
    penalty = 0.3 / 2 * np.square(network.layers[0].weights).sum()
    point = objective.chain.parameters.astype(float)
    value, _ = value_and_gradient(point, objective, np.random.default_rng(0))
    assert value == pytest.approx(losses @ table["w"] / np.abs(table["w"]).sum() + penalty, 1e-5)
