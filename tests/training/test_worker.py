"""Two threads against one, and what becomes of the second."""

import itertools
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from koza import KozaError
from koza.training import (
    LBFGS,
    SGD,
    Adam,
    Autoencoder,
    Dense,
    Trainer,
    compiled_kernels,
    cores,
    objective,
    trainer,
)
from koza.training.checkpoint import FORMAT
from koza.training.descent import descend_alone
from koza.training.kernels import Kernels
from koza.training.worker import descend_gathering_ahead, descend_in_shards
from tests.training.test_checkpoint import interrupted
from tests.training.test_gradients import FORMULAS, events
from tests.training.toys import labelled, train, weights_of

EXTRAS = {"l2": 0.01, "dropout": 0.2, "noise": 0.2}
COMPILED = Kernels(False, True, True, True)


@pytest.fixture
def worker():
    with ThreadPoolExecutor(1) as worker:
        yield worker


@pytest.fixture
def descend(worker):
    return partial(descend_in_shards, worker)


@pytest.fixture
def two_cores():
    """No thread may outlive the test."""
    before = set(threading.enumerate())
    with threadpool_limits(2):
        yield
    assert set(threading.enumerate()) <= before


@pytest.fixture(params=["_LEAST_STAGE", "_LEAST_ACTIVATIONS"], ids=["shards", "gathering"])
def with_worker(request, two_cores, monkeypatch):
    """A stage of any size gets a worker, for either purpose."""
    monkeypatch.setattr(cores, "_LEAST_STEP", 0)
    monkeypatch.setattr(cores, request.param, 0)


def trained_with(descend, *arguments, kernels=None, **settings):
    @contextmanager
    def cores_for(*_):
        with threadpool_limits(1):
            yield kernels or Kernels(), descend

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "cores_for", cores_for)
        return weights_of(train(*arguments, **settings))


@pytest.mark.parametrize("task", FORMULAS)
@pytest.mark.parametrize("optimiser", [SGD(weight_decay=0.01), Adam(0.01, weight_decay=0.01)])
@pytest.mark.parametrize("extras", [{}, EXTRAS])
def test_two_train_as_one(descend, task, optimiser, extras):
    layers = [Autoencoder(7, **extras), Autoencoder(1, "sigmoid"), Autoencoder(4, **extras)]
    run = events(300), f"{FORMULAS[task]} | w", layers
    alone = trained_with(descend_alone, *run, optimiser=optimiser)
    together = trained_with(descend, *run, optimiser=optimiser, kernels=COMPILED)
    np.testing.assert_allclose(together, alone, atol=2e-5)


@pytest.mark.parametrize("layers", [[], [Dense(301), Dense(300, "leaky_relu"), Dense(257)]])
@pytest.mark.parametrize(
    "form",
    [
        Kernels(),
        Kernels(in_strips=True),
        Kernels(False, True, True),
        COMPILED,
        Kernels(True, True, False, True),
    ],
)
def test_two_train_as_one_at_any_width(descend, layers, form):
    run, settings = (labelled(), "y ~ *", layers), {"optimiser": "sgd", "batch_size": 100}
    alone = trained_with(descend_alone, *run, epochs=2, **settings)
    together = trained_with(descend, *run, epochs=2, kernels=form, **settings)
    np.testing.assert_allclose(together, alone, atol=2e-5)


@pytest.mark.parametrize("call", ["signal", "wait"])
@pytest.mark.parametrize("is_main_late", [False, True])
def test_the_result_does_not_depend_on_who_is_ahead(descend, call, is_main_late, monkeypatch):
    run, settings = (labelled(100), "y ~ *", [6, 5, 3]), {"epochs": 2, **EXTRAS}
    expected = trained_with(descend, *run, **settings)
    prompt, main = getattr(compiled_kernels, call), threading.current_thread()

    def late(*counts):
        prompt(*counts)
        time.sleep(0.001 * ((threading.current_thread() is main) == is_main_late))

    monkeypatch.setattr(compiled_kernels, call, late)
    assert np.array_equal(trained_with(descend, *run, **settings), expected)


@pytest.mark.parametrize("values_per_block", [1, 1000])
def test_neither_gathering_ahead_nor_the_blocks_change_a_bit(worker, values_per_block, monkeypatch):
    run = labelled(), "y ~ *", [Dense(5, dropout=0.1)]
    settings = {"kernels": COMPILED, "batch_size": 2, "epochs": 2, "held_out": 0}
    expected = trained_with(descend_alone, *run, **settings)
    monkeypatch.setattr(objective, "_VALUES_PER_BLOCK", values_per_block)
    ahead = trained_with(partial(descend_gathering_ahead, worker), *run, **settings)
    assert np.array_equal(ahead, expected)


def test_an_interrupted_run_resumes_to_the_same_bits(with_worker, tmp_path):
    settings = {"layers": [Dense(6, dropout=0.1), Dense(3)], "epochs": 4}
    expected = train(labelled(), **settings)
    interrupted(2, tmp_path / "run.npz", labelled(), **settings)
    resumed = train(labelled(), checkpoint=tmp_path / "run.npz", **settings)
    assert np.array_equal(weights_of(resumed), weights_of(expected))


def test_divergence_is_reported_once(with_worker, capfd):
    with pytest.raises(KozaError, match="diverged"):
        train(labelled(), "x0 ~ x1", [Dense(5, "linear")], optimiser=SGD(1e6))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("in_main", [False, True])
@pytest.mark.parametrize("after", [0, 3])
def test_the_failure_of_one_shard_stops_both(two_cores, in_main, after, monkeypatch):
    blocks, main, taken = objective.Objective.blocks, threading.current_thread(), []

    def failing(*given):
        if (threading.current_thread() is main) == in_main:
            yield from itertools.islice(blocks(*given), after)
            raise TimeoutError
        for block in blocks(*given):
            taken.append(block)
            yield block

    monkeypatch.setattr(cores, "_suits_shards", lambda _: True)
    monkeypatch.setattr(objective, "_VALUES_PER_BLOCK", 1)
    monkeypatch.setattr(objective.Objective, "blocks", failing)
    with pytest.raises(TimeoutError):
        train(labelled())
    assert len(taken) <= after + 2


def train_after_the_main_thread():
    def late():
        threading.main_thread().join()
        train(labelled())
        print("trained")

    cores._LEAST_ACTIVATIONS = 0
    train(labelled())  # some imports would come too late
    threadpool_limits(2)
    threading.Thread(target=late).start()


def test_a_run_in_a_thread_outlasts_the_main_thread():
    code = f"import {__name__} as t; t.train_after_the_main_thread()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "trained\n", done.stderr


def test_runs_in_threads_get_the_same_bits_and_leave_blas_as_it_was(with_worker):
    def run(_):
        return weights_of(train(labelled(), layers=[Dense(50)] * 2))

    expected = run(0)
    with ThreadPoolExecutor(3) as threads:
        assert all(np.array_equal(each, expected) for each in threads.map(run, range(4)))
    assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} == {2}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, descend_in_shards),
        ({"cores": 16}, descend_in_shards),
        ({"cores": 1}, descend_alone),
        ({"epochs": 2}, descend_alone),
        ({"batch_size": 4, "patience": None}, descend_gathering_ahead),
        ({"batch_size": 4, "patience": None, "cores": 1}, descend_alone),
        ({"optimiser": LBFGS()}, descend_alone),
        ({"batch_size": 500}, descend_in_shards),
        ({"batch_size": 500, "cores": 16}, descend_alone),
    ],
)
def test_who_gets_a_worker(change, expected):
    settings = {"batch_size": 100, "epochs": 500, **change}
    allowed = settings.pop("cores", 2)
    stage = Trainer(labelled(), "y ~ *", [Dense(300)] * 2, **settings)._only_run.stages[-1]
    with (
        threadpool_limits(allowed),
        cores.cores_for(stage, cores.find_blas(), FORMAT) as (_, descend),
    ):
        assert getattr(descend, "func", descend) is expected
