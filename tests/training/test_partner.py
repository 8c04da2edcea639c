"""Two processes against one, and what becomes of the second."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from koza import KozaError
from koza.training import LBFGS, SGD, Adam, Autoencoder, Dense, Trainer, cores, partner, trainer
from koza.training.channel import Channel
from koza.training.descent import Descent
from tests.training.test_checkpoint import interrupted
from tests.training.test_gradients import FORMULAS, events
from tests.training.toys import labelled, train, weights_of

EXTRAS = {"l2": 0.01, "dropout": 0.2, "noise": 0.2}


@pytest.fixture(scope="module")
def descend():
    with partner.with_partner() as descend:
        yield descend


@pytest.fixture
def started(monkeypatch):
    """The partners of a test in which every stage gets one."""
    processes, start = [], partner._start
    monkeypatch.setattr(
        partner, "_start", lambda *ends: processes.append(start(*ends)) or processes[-1]
    )
    monkeypatch.setattr(trainer, "cores_for", lambda stage: partner.with_partner())
    return processes


def trained_with(descend, *arguments, **settings):
    @contextmanager
    def cores_for(stage):
        with threadpool_limits(1):
            yield descend

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "cores_for", cores_for)
        return weights_of(train(*arguments, **settings))


@pytest.mark.parametrize("task", FORMULAS)
@pytest.mark.parametrize("optimiser", [SGD(weight_decay=0.01), Adam(0.01, weight_decay=0.01)])
@pytest.mark.parametrize("extras", [{}, EXTRAS])
def test_two_train_as_one(descend, task, optimiser, extras):
    layers = [Autoencoder(7, **extras), Autoencoder(1, "sigmoid"), Autoencoder(4, **extras)]
    run = events(300), f"{FORMULAS[task]} | w", layers
    alone = trained_with(Descent.run, *run, optimiser=optimiser)
    np.testing.assert_allclose(trained_with(descend, *run, optimiser=optimiser), alone, atol=2e-5)


@pytest.mark.parametrize("layers", [[], [Dense(301), Dense(300, "leaky_relu"), Dense(257)]])
def test_two_train_as_one_at_any_width(descend, layers):
    run, settings = (labelled(), "y ~ *", layers), {"optimiser": "sgd", "batch_size": 100}
    alone = trained_with(Descent.run, *run, epochs=2, **settings)
    np.testing.assert_allclose(trained_with(descend, *run, epochs=2, **settings), alone, atol=2e-5)


@pytest.mark.parametrize("call", ["signal", "wait"])
def test_the_result_does_not_depend_on_who_is_ahead(descend, call, monkeypatch):
    run, settings = (labelled(100), "y ~ *", [6, 5, 3]), {"epochs": 2, **EXTRAS}
    expected = trained_with(descend, *run, **settings)
    prompt = getattr(Channel, call)
    monkeypatch.setattr(Channel, call, lambda self: (prompt(self), time.sleep(0.001)))
    assert np.array_equal(trained_with(descend, *run, **settings), expected)


def test_an_interrupted_run_resumes_to_the_same_bits_and_leaves_no_process(started, tmp_path):
    settings = {"layers": [Dense(6, dropout=0.1), Dense(3)], "epochs": 4}
    expected = train(labelled(), **settings)
    interrupted(2, tmp_path / "run.npz", labelled(), **settings)
    resumed = train(labelled(), checkpoint=tmp_path / "run.npz", **settings)
    assert np.array_equal(weights_of(resumed), weights_of(expected))
    assert [process.returncode for process in started] == [-signal.SIGKILL] * 3


def test_divergence_is_reported_once(started, capfd):
    with pytest.raises(KozaError, match="diverged"):
        train(labelled(), "x0 ~ x1", [Dense(5, "linear")], optimiser=SGD(1e6))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("signals", [0, 10])
def test_the_death_of_the_partner_stops_training(started, signals, monkeypatch):
    left, prompt = iter(range(signals)), Channel.signal

    def signal_or_kill(channel):
        if next(left, None) is None:
            started[0].kill()
        prompt(channel)

    monkeypatch.setattr(Channel, "signal", signal_or_kill)
    with pytest.raises(KozaError, match="the second process of the training has died"):
        train(labelled())


def test_a_partner_that_cannot_start_is_explained(started, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    descriptors = len(list(Path("/dev/fd").iterdir()))
    with pytest.raises(KozaError, match=r"a second process cannot be set up.*OMP_NUM_THREADS=1"):
        train(labelled())
    assert len(list(Path("/dev/fd").iterdir())) == descriptors


def test_a_script_needs_no_main_guard_and_its_death_ends_the_partner(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, koza\n"
        "from koza.training import partner, trainer\n"
        "from koza.training.stage import Stage\n"
        "trainer.cores_for = lambda stage: partner.with_partner()\n"
        "Stage._on_held_out_events = lambda stage: os.kill(os.getpid(), 9)\n"
        "print('once', flush=True)\n"
        "koza.train({'x': range(99), 'y': range(99)}, 'y ~ x', [3], verbose=False)\n"
    )
    # The output ends only when the partner, which shares it, has gone too.
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGKILL, "once\n", "")


@pytest.mark.parametrize(
    ("change", "has_partner"),
    [
        ({}, True),
        ({"cores": 16}, True),
        ({"cores": 1}, False),
        ({"epochs": 2}, False),
        ({"batch_size": 4}, False),
        ({"optimiser": LBFGS()}, False),
        ({"batch_size": 500}, True),
        ({"batch_size": 500, "cores": 16}, False),
    ],
)
def test_who_gets_a_partner(change, has_partner):
    settings = {"batch_size": 100, "epochs": 500, **change}
    available = settings.pop("cores", 2)
    stage = Trainer(labelled(), "y ~ *", [Dense(300)] * 2, **settings)._stages[-1]
    with threadpool_limits(available), cores.cores_for(stage) as descend:
        assert (descend is not Descent.run) == has_partner
