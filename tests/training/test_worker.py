"""Two processes against one, and what becomes of the second."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from koza import KozaError
from koza.training import LBFGS, SGD, Adam, Autoencoder, Dense, Trainer, cores, trainer, worker
from koza.training.channel import Channel
from koza.training.descent import descend_alone
from koza.training.kernels import Kernels
from tests.training.test_checkpoint import interrupted
from tests.training.test_gradients import FORMULAS, events
from tests.training.toys import labelled, train, weights_of

EXTRAS = {"l2": 0.01, "dropout": 0.2, "noise": 0.2}


@pytest.fixture(scope="module")
def descend():
    with worker.with_worker() as descend:
        yield descend


@pytest.fixture
def started(monkeypatch):
    """The workers of a test, in which a stage of any size gets one."""
    processes, start = [], worker._start
    monkeypatch.setattr(
        worker, "_start", lambda *ends: processes.append(start(*ends)) or processes[-1]
    )
    monkeypatch.setattr(cores, "_LEAST_STEP", 0)
    monkeypatch.setattr(cores, "_LEAST_STAGE", 0)
    with threadpool_limits(2):
        yield processes


def trained_with(descend, *arguments, kernels=None, **settings):
    @contextmanager
    def cores_for(stage, blas, may_compile):
        with threadpool_limits(1):
            chosen = kernels or Kernels()
            yield lambda descent, batches: descend(replace(descent, kernels=chosen), batches)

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
    np.testing.assert_allclose(trained_with(descend, *run, optimiser=optimiser), alone, atol=2e-5)


@pytest.mark.parametrize("layers", [[], [Dense(301), Dense(300, "leaky_relu"), Dense(257)]])
@pytest.mark.parametrize("form", [Kernels(), Kernels(in_strips=True), Kernels(False, True, True)])
def test_two_train_as_one_at_any_width(descend, layers, form):
    run, settings = (labelled(), "y ~ *", layers), {"optimiser": "sgd", "batch_size": 100}
    alone = trained_with(descend_alone, *run, epochs=2, **settings)
    together = trained_with(descend, *run, epochs=2, kernels=form, **settings)
    np.testing.assert_allclose(together, alone, atol=2e-5)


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
def test_the_death_of_the_worker_stops_training(started, signals, monkeypatch):
    left, prompt = iter(range(signals)), Channel.signal

    def signal_or_kill(channel):
        if next(left, None) is None:
            started[0].kill()
        prompt(channel)

    monkeypatch.setattr(Channel, "signal", signal_or_kill)
    with pytest.raises(KozaError, match="the second process of the training has died"):
        train(labelled())


def test_a_worker_that_cannot_start_is_explained(started, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    descriptors = len(list(Path("/dev/fd").iterdir()))
    with pytest.raises(KozaError, match=r"a second process cannot start.*OMP_NUM_THREADS=1"):
        train(labelled())
    assert len(list(Path("/dev/fd").iterdir())) == descriptors


def test_a_full_temporary_folder_is_named(started, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", refuse)
    with pytest.raises(KozaError, match=f"^{gettempdir()}: .*No space left on device; set TMPDIR"):
        train(labelled())


def test_an_error_from_a_signal_handler_stays_itself(started, monkeypatch):
    def time_out(_):
        raise TimeoutError

    monkeypatch.setattr(Channel, "wait", time_out)
    with pytest.raises(TimeoutError):
        train(labelled())


def test_classes_that_the_worker_cannot_import_still_train(started):
    class Layer(Dense):
        pass

    class Steady(SGD):
        pass

    own = train(labelled(), layers=[Layer(5)], optimiser=SGD())
    assert len(started) == 1
    alone = train(labelled(), layers=[Dense(5)], optimiser=Steady())
    assert len(started) == 1
    np.testing.assert_allclose(weights_of(own), weights_of(alone), atol=2e-5)


def test_runs_in_threads_get_the_same_bits_and_leave_blas_as_it_was(started):
    def run(_):
        return weights_of(train(labelled(), layers=[Dense(50)] * 2))

    expected = run(0)
    with ThreadPoolExecutor(3) as threads:
        assert all(np.array_equal(each, expected) for each in threads.map(run, range(4)))
    assert len(started) == 5
    assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} == {2}


def run_python(before_training, *arguments):
    """The output ends only when the worker, which shares it, has gone too."""
    code = f"""
import os, sys, koza
from koza.training import worker, stage, trainer
trainer.cores_for = lambda *_: worker.with_worker()
print("once", flush=True)
{before_training}
koza.train(dict(x=range(99), y=range(99)), "y ~ x", [3], epochs=9, verbose=False)
"""
    if arguments:
        Path(*arguments).write_text(code)
    command = [sys.executable, *(arguments or ["-c", code])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("once\n", "")
    return done.returncode


def test_a_script_needs_no_main_guard_and_its_death_ends_the_worker(tmp_path):
    killing = "stage.Stage._on_held_out_events = lambda _: os.kill(os.getpid(), 9)"
    assert run_python(killing, tmp_path / "script.py") == -signal.SIGKILL


@pytest.mark.parametrize(
    "step", ["os.close(0)", "os.chdir({folder!r})", "sys.path.insert(0, {folder!r})"]
)
def test_what_a_program_did_before_does_not_mislead_the_worker(step, tmp_path):
    (tmp_path / "random.py").write_text("print('not this one')")
    assert run_python(step.format(folder=str(tmp_path))) == 0


@pytest.mark.parametrize(
    ("change", "has_worker"),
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
def test_who_gets_a_worker(change, has_worker, monkeypatch):
    workers = []
    monkeypatch.setattr(cores, "with_worker", lambda: nullcontext(workers.append(1)))
    settings = {"batch_size": 100, "epochs": 500, **change}
    allowed = settings.pop("cores", 2)
    stage = Trainer(labelled(), "y ~ *", [Dense(300)] * 2, **settings)._only_run.stages[-1]
    with threadpool_limits(allowed), cores.cores_for(stage, cores.find_blas(), True):
        assert bool(workers) == has_worker
