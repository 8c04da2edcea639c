"""The optimisers against their textbook forms, on a logistic regression in one batch."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from koza import KozaError
from koza.training import LBFGS, SGD, Adam, Dense, Output, Settings, Trainer
from koza.training.backprop import Backprop
from koza.training.kernels import Kernels
from tests.support import names
from tests.training.toys import auc, labelled, train, weights_of

EVENTS = {**labelled(200), "w": np.random.default_rng(0).uniform(-0.2, 2, 200)}
X = np.column_stack([EVENTS[name] for name in names(4)]).astype(float)
X = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(200)])
IS_WEIGHT = np.array([1, 1, 1, 1, 0])
L2 = 0.05


def gradient(w):
    residuals = 1 / (1 + np.exp(-X @ w)) - EVENTS["y"]
    return X.T @ (residuals * EVENTS["w"]) / np.abs(EVENTS["w"]).sum() + L2 * IS_WEIGHT * w


def start_and_end(optimiser, epochs):
    settings = {"batch_size": 200, "held_out": 0, "epochs": epochs, "verbose": False}
    trainer = Trainer(EVENTS, "y ~ * | w", [Output(l2=L2)], optimiser=optimiser, **settings)
    return weights_of(trainer.network()), weights_of(trainer.run())


def test_sgd_with_a_momentum_ramp_and_both_decays():
    ramp = {"momentum": 0.5, "final_momentum": 0.9, "ramp_epochs": 4}
    w, end = start_and_end(SGD(0.3, learning_rate_decay=0.1, weight_decay=0.2, **ramp), 8)
    velocity = 0
    for epoch, momentum in enumerate([0.5, 0.6, 0.7, 0.8, 0.9, 0.9, 0.9, 0.9]):
        velocity = momentum * velocity + 0.3 * 0.9**epoch * (gradient(w) + 0.2 * IS_WEIGHT * w)
        w = w - velocity
    np.testing.assert_allclose(end, w, atol=1e-5)


def test_adam_with_both_decays():
    w, end = start_and_end(Adam(0.2, learning_rate_decay=0.1, weight_decay=0.2, epsilon=1e-9), 12)
    first = second = 0
    for step in range(1, 13):
        first = 0.9 * first + 0.1 * gradient(w)
        second = 0.999 * second + 0.001 * gradient(w) ** 2
        move = first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step))
        w = w - 0.2 * 0.9 ** (step - 1) * (move + 0.2 * IS_WEIGHT * w)
    np.testing.assert_allclose(end, w, atol=1e-5)


def test_lbfgs_finds_the_optimum_of_scikit_learn():
    weights = np.abs(EVENTS["w"])
    peer = LogisticRegression(C=1 / (L2 * weights.sum()), tol=1e-9, solver="newton-cholesky")
    peer.fit(X[:, :-1], EVENTS["y"], weights)
    events = {**EVENTS, "w": weights}
    network = train(events, "y ~ * | w", [Output(l2=L2)], optimiser=LBFGS(50), held_out=0)
    np.testing.assert_allclose(weights_of(network), [*peer.coef_[0], *peer.intercept_], atol=2e-4)


@pytest.mark.parametrize("optimiser", ["adam", "SGD", "L-BFGS"])
def test_each_trains_a_stack_with_dropout(optimiser):
    assert auc(train(EVENTS, "y ~ * - w", optimiser=optimiser, dropout=0.1), EVENTS) > 0.7


@pytest.mark.parametrize("batch_size", [1, 7, 10_000])
def test_a_negative_weight_cancels_a_positive_one_at_any_batch_size(batch_size):
    # At either x, signal weighs 1.5 - 0.5 or 3.5 - 0.5 against a background of 1.
    events = {
        "x": np.tile([0, 0, 0, 1, 1, 1], 30),
        "y": np.tile([0, 1, 1, 0, 1, 1], 30),
        "w": np.tile([1, 1.5, -0.5, 1, 3.5, -0.5], 30) * 1e-6,
    }
    optimiser = SGD(0.003 * min(batch_size, 180), momentum=0.5, learning_rate_decay=0.02)
    settings = {"optimiser": optimiser, "batch_size": batch_size, "held_out": 0, "epochs": 150}
    network = train(events, "y ~ x | w", [], **settings)
    np.testing.assert_allclose(network.predict([[0], [1]]), [[0.5], [0.75]], atol=0.01)


@pytest.mark.parametrize(("batch_size", "weight_decay"), [(100, 0.1), (4, 0.04), (1, 0.01)])
def test_the_default_weight_decay_falls_as_an_epoch_gets_more_steps(batch_size, weight_decay):
    trainer = Trainer(labelled(1000), "y ~ *", [3], batch_size=batch_size, held_out=0)
    assert [stage.optimiser.weight_decay for stage in trainer._only_run.stages] == [
        weight_decay
    ] * 2


def test_dropout_drops_its_share_and_keeps_the_mean_and_noise_has_its_size():
    identity = [Dense(4, "linear", init=np.eye(4), dropout=0.25)]
    objective = Trainer(labelled(), "y ~ *", identity)._only_run.stages[-1].objective
    backprop = Backprop(
        objective.chain, objective.loss, 5000, 0.2, np.random.default_rng(0), Kernels()
    )
    for call in backprop.program:
        call()
    noisy, dropped = (values[:-1] for values in backprop._inputs)
    assert (noisy.mean(), noisy.std()) == pytest.approx((1, 0.2), abs=0.01)
    assert (dropped.mean(), (dropped == 0).mean()) == pytest.approx((1, 0.25), abs=0.01)


@pytest.mark.parametrize("optimiser", [SGD(0.01), Adam()])
def test_a_constant_input_leaves_no_denormal_moments(optimiser):
    events = {**labelled(1280), "flat": np.ones(1280)}
    settings = {"batch_size": 1, "epochs": 1, "held_out": 0, "verbose": False}
    trainer = Trainer(events, "y ~ *", [Dense(3)], optimiser=optimiser, **settings)
    moments = trainer._only_run.stages[-1].state()["moments"]
    moments[:] = 1e-3
    trainer.run()
    assert (moments == 0).any()
    assert np.abs(moments[moments != 0]).min() > np.finfo(np.float32).tiny


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SGD(0), "learning_rate must be above 0"),
        (lambda: SGD(momentum=1), "momentum must be at least 0 and below 1"),
        (lambda: Adam(float("nan")), "learning_rate must be"),
        (lambda: LBFGS(0), "iterations must be a whole number"),
        (lambda: Settings(optimiser="rmsprop"), "unknown optimiser 'rmsprop'; there are 'adam'"),
        (lambda: Settings(momentum=0.5), "Adam has no momentum"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(KozaError, match=message):
        make()
