"""Compiled steps against the same calls in numpy."""

import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from koza.training import SGD, Adam, Autoencoder, Dense, Trainer, cores
from koza.training.functions import FUNCTIONS, take_next
from koza.training.kernels import Kernels
from tests.training.test_gradients import FORMULAS, events
from tests.training.toys import labelled, train, weights_of

BINARY = [np.add, np.subtract, np.multiply, np.divide, np.maximum, np.greater, np.greater_equal]


def both_ways(make_program, shape):
    """Run a program on three batches, and give the arrays that it had, in numpy and compiled."""
    for kernels in (Kernels(), Kernels(compiles_all=True)):
        random = np.random.default_rng(0)
        values = [*random.normal(0, 3, 20), 0, np.inf, np.nan]
        arrays, batches = random.choice(values, (2, 3, *shape)).astype(np.float32)
        with np.errstate(all="ignore"):
            kernels.loop(make_program(*arrays, random), arrays[0], random)(batches)
        yield arrays


@pytest.mark.parametrize("function", BINARY)
@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (1, 70), (5, 37)])
@pytest.mark.parametrize(
    "operands",
    [
        lambda a, b, c: (a, b, c),
        lambda a, b, c: (b, a, b),
        lambda a, b, c: (a, b, b),
        lambda a, b, c: (b, a[0], b),
        lambda a, b, c: (a, np.array(0.5, np.float32), c),
    ],
)
def test_arithmetic_gives_the_bits_of_numpy_wherever_the_result_goes(function, shape, operands):
    def program(a, b, c, _):
        first, second, out = operands(a, b, c)
        return [partial(function, first, second, out=out)]

    np.testing.assert_array_equal(*both_ways(program, shape))


@pytest.mark.parametrize(
    "program",
    [
        lambda a, b, c, _: [partial(np.square, a, b), partial(np.sqrt, a, c)],
        lambda a, b, c, _: [partial(np.add.reduce, a, 0, None, b[0])],
        lambda a, b, c, _: [partial(np.maximum.reduce, a, 0, None, b[0])],
        lambda a, b, c, _: [partial(take_next, c[0], np.zeros(1, np.int64), b[0, :1])],
        lambda a, b, c, random: [
            partial(random.standard_normal, None, b.dtype, b),
            partial(random.random, None, c.dtype, c),
        ],
    ],
)
def test_the_other_calls_give_the_bits_of_numpy(program):
    np.testing.assert_array_equal(*both_ways(program, (5, 337)))


def assert_trains_alike(monkeypatch, *arguments, **settings):
    expected = train(*arguments, **settings)
    monkeypatch.setattr(cores, "_LEAST_ACTIVATIONS", 0)
    compiled = train(*arguments, **settings)
    assert not np.array_equal(weights_of(compiled), weights_of(expected))
    np.testing.assert_allclose(weights_of(compiled), weights_of(expected), atol=2e-5)
    np.testing.assert_allclose(compiled.history.loss, expected.history.loss, rtol=2e-5)


@pytest.mark.parametrize("task", FORMULAS)
@pytest.mark.parametrize("activation", FUNCTIONS)
@pytest.mark.parametrize(
    "optimiser", [SGD(0.01, weight_decay=0.01), Adam(0.005, weight_decay=0.01)]
)
def test_a_long_run_trains_as_a_short_one(task, activation, optimiser, monkeypatch):
    layers = [Autoencoder(width, activation, noise=0.1, dropout=0.1, l2=0.01) for width in (7, 4)]
    run = events(300), f"{FORMULAS[task]} | w", layers
    assert_trains_alike(monkeypatch, *run, optimiser=optimiser)


@pytest.mark.parametrize("batch_size", [1, 15, 16, 33, 1000])
def test_it_does_so_at_any_batch_size_and_width(batch_size, monkeypatch):
    layers = [Dense(70), Dense(40), Dense(1)]
    settings = {"optimiser": SGD(0.002), "batch_size": batch_size, "epochs": 2}
    assert_trains_alike(monkeypatch, labelled(), layers=layers, **settings)


@pytest.mark.parametrize(("batch_size", "is_compiled"), [(1, True), (2, False)])
def test_many_small_steps_make_a_run_long(batch_size, is_compiled):
    settings = {"batch_size": batch_size, "epochs": 25, "held_out": 0}
    stage = Trainer(labelled(600), "y ~ *", [Dense(3)], **settings)._only_run.stages[-1]
    for format in (2, 3):
        with cores.cores_for(stage, cores.find_blas(), format) as (kernels, _):
            assert kernels.compiles_activations == (is_compiled and format == 3)


def interrupt_many_times():
    random, current = np.random.default_rng(0), np.zeros((2, 4), np.float32)
    program = [partial(random.random, None, current.dtype, current)]
    loop = Kernels(compiles_all=True).loop(program, current, random)
    loop(batches := current[None].copy())
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for attempt in range(500):
        with suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 1e-4 + attempt * 1e-7)
            while True:
                loop(batches)


def test_ctrl_c_at_any_moment_is_an_exception_and_no_crash():
    code = f"import {__name__} as t; t.interrupt_many_times()"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=300)
