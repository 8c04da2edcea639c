import sys

import numpy as np
import pytest
import yaml

import koza
from koza.data import write_events
from koza.training import SGD, Trainer
from tests.support import assert_same_scores, names, random_network
from tests.training.toys import auc, labelled

EVENTS = {**labelled(), "n": np.arange(600, dtype=np.int32) % 5}
QUICK = ("--layers", "6,3", "--epochs", 5)


@pytest.fixture(autouse=True)
def _events_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_events("events.root:jets", EVENTS)


def test_it_writes_what_the_library_trains(koza_command, tmp_path):
    options = "--optimiser sgd --learning-rate 0.02 --momentum 0.5 --seed 3 --first 50 --count 500"
    extras = "--checkpoint run.npz --learning-curve curve.png -o net.yaml"
    command = "train", "events.root:jets", "--formula", "y ~ * - x3", *QUICK
    ending = koza_command(*command, *options.split(), *extras.split())
    assert ending.status == 0, ending.err
    assert "x0, x1, x2, n\n" in ending.out
    settings = {"optimiser": SGD(0.02, momentum=0.5), "seed": 3, "first": 50, "count": 500}
    expected = koza.train(EVENTS, "y ~ * - x3", [6, 3], epochs=5, **settings)
    assert_same_scores(koza.load("net.yaml").predict(EVENTS), expected.predict(EVENTS), 1e-12)
    written = (tmp_path / "net.yaml").read_bytes()
    assert yaml.safe_load(written)["branches"].items() >= {"x0": "float", "n": "int"}.items()
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")

    assert "after 9 epochs" in koza_command(*command, *options.split(), *extras.split()).out
    assert (tmp_path / "net.yaml").read_bytes() == written


def test_signal_and_background_events(koza_command):
    for path, label in (("s.csv", 1), ("b.parquet", 0)):
        write_events(path, {name: EVENTS[name][EVENTS["y"] == label] for name in names(4)})
    samples = "--signal-events", "s.csv", "s.csv", "--background-events", "b.parquet"
    ending = koza_command("train", *samples, "--formula", "is_b ~ *", *QUICK, "-o", "net.json")
    assert ending.status == 0, ending.err
    network = koza.load("net.json")
    assert network.outputs == ["is_b"]
    assert auc(network, EVENTS) > 0.7


def test_folds_with_a_selection_and_a_friend(koza_command, tmp_path):
    write_events("numbers.parquet", {"event": np.arange(600) // 3})
    options = "--friend numbers.parquet --folds 2 --fold-by event --balance --selection n>0"
    command = "train", "events.root", "--formula", "y ~ x*", *QUICK, *options.split()
    ending = koza_command(*command, "-o", "net.yaml", "--learning-curve", "curve.svg")
    assert ending.status == 0, ending.err
    events = {**EVENTS, "event": np.arange(600) // 3}
    settings = {"folds": 2, "fold_by": "event", "balance": True, "selection": "n>0"}
    expected = koza.train(events, "y ~ x*", [6, 3], epochs=5, **settings)
    found = koza.load(["net_fold0.yaml", "net_fold1.yaml"], fold_by="event")
    assert_same_scores(found.predict(events), expected.predict(events), 1e-12)
    assert sorted(tmp_path.glob("curve*")) == [tmp_path / f"curve_fold{i}.svg" for i in (0, 1)]


def test_a_folds_foreign_file_is_found_before_training(koza_command, monkeypatch, tmp_path):
    monkeypatch.delattr(Trainer, "run")
    (tmp_path / "net_fold1.yaml").write_text("mine")
    options = "--formula y~x* --folds 2 --fold-by n -o net.yaml"
    ending = koza_command("train", "events.root", *QUICK, *options.split())
    assert "net_fold1.yaml: exists, and does not say that koza wrote it" in ending.err


def test_a_plot_without_matplotlib_is_refused_before_training(koza_command, monkeypatch):
    monkeypatch.delattr(Trainer, "run")
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    options = "--formula y~* -o net.yaml --learning-curve curve.png"
    assert ".[report]" in koza_command("train", "events.root", *QUICK, *options.split()).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o nowhere/net.yaml", "nowhere/net.yaml: cannot be written"),
        ("-o net.model", "unknown suffix '.model'"),
        ("-o events.root --format agile", "one of the inputs"),
        ("-o net.yaml --checkpoint net.yaml", "two purposes"),
        ("-o net.yaml --checkpoint nowhere/run.npz", "run.npz: cannot be written"),
        ("-o net.yaml --learning-curve nowhere/curve.png", "curve.png: cannot be written"),
        ("-o net.yaml --learning-curve curve.txt", "ends in '.png'"),
        ("-o net.yaml --folds 2 --fold-by n --checkpoint net_fold1.yaml", "two purposes"),
        ("-o net.yaml --layers 6-3", "--layers takes widths"),
        ("-o net.yaml --momentum 0.5", "Adam has no momentum"),
        ("-o net.yaml --signal-events events.root", "give either DATA, or both"),
    ],
)
def test_it_refuses_before_training(arguments, message, koza_command, tmp_path, monkeypatch):
    monkeypatch.delattr(Trainer, "run")
    command = "train", "events.root:jets", "--formula", "y ~ *"
    ending = koza_command(*command, *(() if "--layers" in arguments else QUICK), *arguments.split())
    assert ending.status == 2
    assert message in ending.err
    assert [path.name for path in tmp_path.iterdir()] == ["events.root"]


def test_what_the_format_cannot_take_is_found_before_training(koza_command, monkeypatch):
    monkeypatch.delattr(Trainer, "run")
    write_events("odd.parquet", {"a:=b": EVENTS["x0"], "y": EVENTS["y"]})
    ending = koza_command("train", "odd.parquet", "--formula", "y ~ *", *QUICK, "-o", "net.xml")
    assert ending.status == 2
    assert ending.err.startswith("koza: net.xml: ")
    assert "a:=b" in ending.err


def test_a_failed_run_leaves_the_old_file(koza_command, tmp_path):
    old = koza.convert(random_network(), "net.yaml").path.read_text()
    options = "--optimiser sgd --learning-rate 1000 -o net.yaml"
    ending = koza_command("train", "events.root", "--formula", "x0 ~ *", *QUICK, *options.split())
    assert (ending.status, (tmp_path / "net.yaml").read_text()) == (2, old)
    assert "diverged" in ending.err
