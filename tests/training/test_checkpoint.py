import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from koza import KozaError
from koza.training import LBFGS, SGD, Adam, Dense, checkpoint, cores, trainer
from koza.training.kernels import Kernels
from koza.training.stage import Stage
from tests.training.toys import labelled, train, weights_of

EVENTS = labelled(200)


def interrupted(after, path, *arguments, **settings):
    """A run that is stopped when the epoch after so many has changed the weights."""
    run_epoch, left = Stage.run_epoch, iter(range(after))

    def run_or_stop(*given):
        run_epoch(*given)
        if next(left, None) is None:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Stage, "run_epoch", run_or_stop)
        train(*arguments, checkpoint=path, **settings)


@pytest.mark.parametrize("optimiser", [Adam(0.05), SGD(final_momentum=0.95), LBFGS(3)])
@pytest.mark.parametrize("formula", ["y ~ *", "~ * - y"])
def test_an_interrupted_run_resumes_to_the_same_bits(optimiser, formula, tmp_path):
    settings = {"optimiser": optimiser, "dropout": 0.1, "pretrain_epochs": 2, "epochs": 6}
    expected = train(EVENTS, formula, **settings)
    path = tmp_path / "run.npz"
    for epochs in (0, 1, 1, 2, 4):
        interrupted(epochs, path, EVENTS, formula, **settings)
    for _ in ("resumed", "finished before"):
        network = train(EVENTS, formula, checkpoint=path, **settings)
        assert np.array_equal(weights_of(network), weights_of(expected))
        np.testing.assert_array_equal(network.history.epochs, expected.history.epochs)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"events": {**EVENTS, "x0": np.roll(EVENTS["x0"], 1)}}, "checksum of the events"),
        ({"formula": "y ~ * - x0"}, "inputs was"),
        ({"layers": [6, 3, 2]}, "widths was"),
        ({"layers": [6, Dense(3)]}, "layer 2 was 'Autoencoder' and is now 'Dense'"),
        ({"optimiser": Adam(0.1)}, "optimiser.learning_rate was 0.005 and is now 0.1"),
        ({"signal": 0}, "classes was"),
        ({"balance": True}, "balance was False"),
        ({"selection": "x0 > -1"}, "checksum of the events"),
        ({"seed": 1}, "seed was 0"),
        ({"epochs": 9}, "epochs was 8"),
        ({"noise": 0.3}, "layer 1.noise"),
        ({"scaling": "minmax"}, "minmax scaling"),
        ({"undefined": ()}, "undefined"),
        ({"held_out": 0.3}, "held_out"),
        ({"batch_size": 5}, "batch_size"),
    ],
)
def test_another_run_is_refused_and_the_file_is_kept(change, message, tmp_path):
    path = tmp_path / "run.npz"
    interrupted(1, path, EVENTS)
    before = path.read_bytes()
    with pytest.raises(KozaError, match=f"run.npz: the checkpoint is from another run.*{message}"):
        train(**{"events": EVENTS, "checkpoint": path, **change})
    assert path.read_bytes() == before


def test_other_initial_weights_are_another_run(tmp_path):
    train(EVENTS, layers=[Dense(4, init=np.eye(4))], checkpoint=tmp_path / "run")
    with pytest.raises(KozaError, match=r"layer 1\.init"):
        train(EVENTS, layers=[Dense(4, init=-np.eye(4))], checkpoint=tmp_path / "run")


def test_a_file_that_is_no_sound_checkpoint_is_refused_and_kept(tmp_path):
    path = tmp_path / "run.npz"
    interrupted(1, path, EVENTS)
    sound = path.read_bytes()
    np.savez(path, header=np.array([{"format": 1}]))  # needs a pickle
    for content in (path.read_bytes(), sound[:-200], b"notes"):
        path.write_bytes(content)
        with pytest.raises(KozaError, match="is not a checkpoint of koza, or is damaged"):
            train(EVENTS, checkpoint=path)
        assert path.read_bytes() == content
    path.write_bytes(b"")  # as from tempfile
    train(EVENTS, checkpoint=path)
    assert path.stat().st_size


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "run.npz", header=json.dumps({"format": 4, "koza": "9.0"}))
    with pytest.raises(KozaError, match=r"format 4, from koza 9\.0"):
        train(EVENTS, checkpoint=tmp_path / "run.npz")


def first_format_run():
    x = np.arange(120) * 37 % 101
    settings = {"optimiser": Adam(0.02), "noise": 0.1, "held_out": 0.25, "patience": None}
    return {"x": x, "z": np.arange(120) % 7, "y": x + np.arange(120) % 30 > 60}, settings


def test_format_1_still_resumes(tmp_path):
    """The file is from koza 0.1.0, stopped after three epochs of fine-tuning. Never rewrite it."""
    path = shutil.copy(Path(__file__).with_name("checkpoint_format_1.npz"), tmp_path)
    with np.load(path) as archive:
        saved = archive["2/epochs"]
    events, settings = first_format_run()
    history = train(events, checkpoint=path, **settings).history
    assert np.array_equal(history.epochs[:3], saved)
    assert len(history.epochs) == 8
    assert history.loss[3] < history.loss[2]


def second_format_run():
    events, settings = first_format_run()
    more = {"formula": "y ~ x + abs(z - 3)", "folds": 2, "fold_by": "event", "balance": True}
    return events | {"event": np.arange(120)}, settings | more


@pytest.mark.parametrize("format", [2, 3])
def test_formats_2_and_3_still_resume(format, tmp_path, monkeypatch):
    """The files were stopped four epochs before the end, the second in compiled steps.

    Never rewrite them.
    """
    if format == 3:
        monkeypatch.setattr(cores, "_LEAST_ACTIVATIONS", 0)
    path = shutil.copy(Path(__file__).with_name(f"checkpoint_format_{format}.npz"), tmp_path)
    events, settings = second_format_run()
    unbroken = train(events, **settings)
    run_epoch, epochs = Stage.run_epoch, []
    monkeypatch.setattr(Stage, "run_epoch", lambda *given: epochs.append(run_epoch(*given)))
    resumed = train(events, checkpoint=path, **settings)
    assert len(epochs) == 4
    np.testing.assert_allclose(resumed.predict(events), unbroken.predict(events), atol=1e-4)


def test_format_1_keeps_its_arithmetic_and_its_settings(tmp_path, monkeypatch):
    events, settings = first_format_run()
    first, second = (
        shutil.copy(Path(__file__).with_name("checkpoint_format_1.npz"), tmp_path / name)
        for name in "ab"
    )
    with pytest.raises(KozaError, match="balance was False and is now True"):
        train(events, checkpoint=first, balance=True, **settings)
    expected = weights_of(train(events, checkpoint=first, **settings))
    unbroken = weights_of(train(events, **settings))
    np.testing.assert_allclose(expected, unbroken, atol=1e-4)  # the file is another processor's

    monkeypatch.setattr(cores, "_LEAST_ACTIVATIONS", 0)
    assert not np.array_equal(weights_of(train(events, **settings)), unbroken)
    interrupted(1, second, events, **settings)
    assert np.array_equal(weights_of(train(events, checkpoint=second, **settings)), expected)


def test_a_long_run_of_format_2_keeps_its_arithmetic(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "_LEAST_ACTIVATIONS", 0)
    with monkeypatch.context() as earlier:
        earlier.setattr(checkpoint, "FORMAT", 2)
        earlier.setattr(trainer, "FORMAT", 2)
        expected = weights_of(train(EVENTS))
        interrupted(4, path := tmp_path / "run.npz", EVENTS)
    assert not np.array_equal(weights_of(train(EVENTS)), expected)
    assert np.array_equal(weights_of(train(EVENTS, checkpoint=path)), expected)
    monkeypatch.setattr(Kernels, "best", lambda *_: Kernels())
    assert not np.array_equal(weights_of(train(EVENTS)), expected)


def test_a_compiled_run_resumes_to_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "_LEAST_ACTIVATIONS", 0)
    interrupted(4, path := tmp_path / "run.npz", EVENTS)
    assert np.array_equal(weights_of(train(EVENTS, checkpoint=path)), weights_of(train(EVENTS)))
