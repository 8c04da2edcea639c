from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import koza
from koza import KozaError
from koza.data import Labelled, read_events, read_matrix, write_events
from koza.model import ScoreKind, Variable
from koza.training import SGD, Adam, Autoencoder, Dense, Normal, Output, Trainer, Uniform, reading
from koza.training.formula import Formula
from koza.training.settings import Settings
from tests.support import AWKWARD_NAMES, assert_same_scores, names
from tests.training.toys import auc, labelled, train, weights_of

EVENTS = labelled()
THREE = labelled(n_classes=3)


def test_the_defaults_learn_what_no_straight_cut_can(capsys):
    x = np.random.default_rng(0).normal(size=(3, 3000))
    events = {"a": x[0], "b": x[1], "eta": x[2], "y": x[0] * x[1] > 0}
    seen, unseen = ({k: v[part::2] for k, v in events.items()} for part in (0, 1))
    network = koza.train(seen, "y ~ * - eta", layers=[17, 12, 5, 3])
    assert auc(network, unseen) > 0.99
    assert len(network.history.pretraining) == 4
    out, err = capsys.readouterr()
    assert "inputs   a, b\n" in out
    assert "fine-tuning" in err


def test_it_is_an_ordinary_network_that_knows_its_names_and_types():
    events = {**EVENTS, "x1": EVENTS["x1"].astype(float), "x2": EVENTS["x2"].astype(np.int16)}
    network = replace(train(events, "y ~ x0 + x1 + x2"), notes=("changed",))
    assert isinstance(network, koza.Network)
    assert network.inputs == (Variable("x0", "F"), Variable("x1", "D"), Variable("x2", "I"))
    assert (network.classes, network.score) == (("0", "1"), ScoreKind.PROBABILITY)
    assert network.predict_map({"x2": 3, "x0": 1, "x1": 2}) == {"y": network.predict([1, 2, 3])}
    assert np.isnan(network.predict([np.nan, 2, 3]))


def test_the_seed_decides_the_network_and_the_events_are_left_alone():
    frame = pd.DataFrame(EVENTS)
    first, again, other = (weights_of(train(frame, dropout=0.1, seed=seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert frame.equals(pd.DataFrame(labelled()))


@pytest.mark.parametrize(
    ("labels", "signal", "classes", "is_flipped"),
    [
        (["b", "s"], None, ("b", "s"), False),
        (["signal", "ttbar"], None, ("ttbar", "signal"), True),
        (["ttbar", "ttH"], "ttH", ("ttbar", "ttH"), False),
        ([-1, 1], None, ("-1", "1"), False),
        ([0.1, 5.0], 0.1, ("5", "0.1"), True),
    ],
)
def test_the_signal_class(labels, signal, classes, is_flipped):
    network = train({**EVENTS, "y": np.array(labels)[EVENTS["y"]]}, signal=signal)
    assert network.classes == classes
    assert abs(auc(network, EVENTS) - is_flipped) > 0.7


@pytest.mark.parametrize(
    ("targets", "outputs"),
    [
        ({"y": np.array([5, 0, 15])[THREE["y"]]}, {"y_0": 1, "y_5": 0, "y_15": 2}),
        ({"y": np.array(["u", "c", "b"])[THREE["y"]]}, {"y_b": 2, "y_c": 1, "y_u": 0}),
        ({name: THREE["y"] == i for i, name in enumerate("ucb")}, {"u": 0, "c": 1, "b": 2}),
    ],
)
def test_several_classes(targets, outputs):
    network = train({**THREE, **targets}, f"{'+'.join(targets)} ~ x0 + x1 + x2 + x3")
    scores = network.predict_map(THREE)
    assert (network.score, network.outputs) == (ScoreKind.MULTICLASS, list(outputs))
    np.testing.assert_allclose(sum(scores.values()), 1)
    assert all(
        koza.roc_curve(THREE["y"] == i, scores[name]).auc > 0.6 for name, i in outputs.items()
    )
    assert network.history.auc[-1] > 0.6


def test_flags_that_overlap_are_independent_probabilities():
    flags = {"a": EVENTS["x0"] > 0, "b": EVENTS["x1"] > 0, "never": np.zeros(600)}
    network = train({**EVENTS, **flags}, "a + b + never ~ x0 + x1", epochs=20)
    assert network.score is ScoreKind.OUTPUTS
    assert np.mean((network.predict(EVENTS) > 0.5) == np.column_stack([*flags.values()])) > 0.97


def test_a_regression_gives_each_target_in_its_own_units():
    truth = {"pt": 5e4 + 1e4 * EVENTS["x0"], "tiny": 1e-3 * np.abs(EVENTS["x1"]), "c": np.ones(600)}
    network = train({**EVENTS, **truth}, "pt + tiny + c ~ x0 + x1", [12], optimiser="lbfgs")
    assert network.score is ScoreKind.REGRESSION
    for name, values in network.predict_map(EVENTS).items():
        assert np.abs(values - truth[name]).mean() <= 0.05 * truth[name].std()
    assert np.isnan(network.history.auc).all()


def test_the_task_can_be_stated():
    assert train(THREE, task="regression").outputs == ["y"]
    halves = {**THREE, "y": THREE["y"] / 2}
    assert train(halves).outputs == ["y"]
    assert train(halves, task="classification").outputs == ["y_0", "y_0.5", "y_1"]


@pytest.mark.parametrize("suffix", [".yaml", ".json", ".xml", ".onnx", ".h"])
@pytest.mark.parametrize("formula", ["y ~ *", "x0 + x1 ~ *", "~ * - y"])
def test_every_writer_takes_it(formula, suffix, tmp_path):
    network = train(THREE, formula, activation="leaky_relu")
    assert koza.convert(network, tmp_path / f"net{suffix}").checks


def test_awkward_names_arrive(tmp_path):
    events = {name: np.roll(EVENTS["x1"], 2 * i) for i, name in enumerate(AWKWARD_NAMES)}
    koza.convert(train({**events, "is-b": EVENTS["y"]}, "`is-b` ~ *"), tmp_path / "net.yaml")
    network = koza.load(tmp_path / "net.yaml")
    assert (network.variables, network.outputs) == (AWKWARD_NAMES, ["is-b"])


def test_files_with_a_first_event_and_a_count_give_what_memory_gives(tmp_path):
    paths = [f"{tmp_path}/a.root:one", f"{tmp_path}/b.parquet"]
    for path, part in zip(paths, (slice(250), slice(250, None)), strict=True):
        write_events(path, {name: values[part] for name, values in EVENTS.items()})
    expected = train({name: values[100:500] for name, values in EVENTS.items()})
    assert np.array_equal(weights_of(train(paths, first=100, count=400)), weights_of(expected))


def test_signal_and_background_each_have_their_own_first_event_and_count():
    frame = pd.DataFrame(EVENTS)
    signal, background = (frame[frame.y == label][names(4)] for label in (1, 0))
    found = train(Labelled(signal, background, "y"), first=50, count=200)
    expected = train(Labelled(signal[50:250], background[50:250], "y"))
    assert np.array_equal(weights_of(found), weights_of(expected))


def test_the_events_after_the_count_are_those_that_training_left():
    number, x = np.arange(600), EVENTS["x0"]
    parts = [{"n": number[rows], "x0": x[rows]} for rows in np.split(number, [100, 250])]
    data = Labelled(parts[:2], parts[2], "y")
    trained = reading.read(data, Formula.parse("y ~ n"), Settings(count=150)).inputs[:, 0]
    assert trained.tolist() == [*range(150), *range(250, 400)]
    left = read_events(data, first=150)
    assert left["n"].tolist() == [*range(150, 250), *range(400, 600)]
    assert left["y"].tolist() == [1] * 100 + [0] * 200
    assert read_matrix(data, ["n"], first=99, count=2)[:, 0].tolist() == [99, 100, 349, 350]
    with pytest.raises(KozaError, match="250 events of one class"):
        read_events(data, first=250)


def test_early_stopping_keeps_the_best_epoch():
    settings = {"layers": [30], "optimiser": Adam(0.03), "held_out": 0.5, "patience": 4}
    network = train(EVENTS, epochs=100, **settings)
    best = network.history.best_epoch
    assert len(network.history.epochs) == best + 4 < 100
    assert best == network.history.held_out_loss.argmin() + 1
    assert np.array_equal(weights_of(network), weights_of(train(EVENTS, epochs=best, **settings)))


def test_fine_tuning_starts_from_the_pretrained_layers():
    frozen = {"optimiser": SGD(1e-12), "pretrain_optimiser": "adam", "held_out": 0, "epochs": 0}
    untrained = Trainer(EVENTS, "~ * - y", [6, 3], held_out=0).network()
    stack = train(EVENTS, "~ * - y", pretrain_epochs=20, **frozen)
    assert all(epochs[-1].loss < epochs[0].loss / 2 for epochs in stack.history.pretraining)
    errors = [each.reconstruction_error(EVENTS).mean() for each in (stack, untrained)]
    assert errors[0] < errors[1] / 3
    tuned = train(EVENTS, "~ * - y", pretrain_epochs=20, **{**frozen, "epochs": 1})
    np.testing.assert_allclose(weights_of(tuned), weights_of(stack), atol=1e-8)


def test_without_targets_it_encodes_reconstructs_and_finds_the_odd_event(tmp_path):
    u, v = np.random.default_rng(0).normal(size=(2, 800))
    plane = {"a": 100 + 10 * u, "b": v, "c": u - v, "d": u + v}
    stack = train(plane, "~ *", [6, 2], optimiser="lbfgs", noise=0.0)
    X = np.column_stack([*plane.values()])
    assert stack.encode(plane).shape == (800, 2)
    assert (np.abs(stack.reconstruct(plane) - X).mean(axis=0) < 0.05 * X.std(axis=0)).all()
    assert stack.reconstruction_error([100, 0, 2, 2]) > 100 * stack.reconstruction_error(X).mean()
    koza.convert(stack.encoder, tmp_path / "code.yaml")
    rounded = stack.as_events(X)  # AGILEPack would keep doubles, which training did not
    assert_same_scores(koza.load(tmp_path / "code.yaml").predict(rounded), stack.encode(X), 1e-12)


def test_a_sigmoid_decoder_suits_minmax_scaling():
    layers = [Autoencoder(8, "sigmoid", decoder="sigmoid")]
    stack = train(EVENTS, "~ x0 + x1", layers, scaling="minmax", optimiser="lbfgs")
    assert np.abs(stack.reconstruct(EVENTS)[:, 0] - EVENTS["x0"]).mean() < 0.1


def test_each_layer_has_its_own_initial_weights():
    layers = [
        Autoencoder(200, "relu", inputs=4, init=Normal(0.1)),
        Dense(50, "sigmoid", inputs=200, init=Uniform(0.05)),
        Output(1, init=np.ones((1, 50))),
    ]
    first, second, last = Trainer(EVENTS, "y ~ *", layers).network().layers
    assert (first.activation, second.activation, last.activation) == ("relu", "sigmoid", "sigmoid")
    assert first.weights.std() == pytest.approx(0.1, rel=0.1)
    assert np.abs(second.weights).max() == pytest.approx(0.05, rel=0.01)
    assert (last.weights == 1).all()


@pytest.mark.parametrize("formula", ["y ~ *", "x0 ~ *"])
def test_the_learning_curve(formula, tmp_path):
    history = train(EVENTS, formula).history
    history.plot(tmp_path / "curve.svg")
    text = (tmp_path / "curve.svg").read_text()
    assert "pretraining" in text
    assert ("AUC" in text) == ("log-loss" in text) == (formula == "y ~ *")


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([Dense(5, inputs=8)], "layer 1 takes 8 inputs, but the formula gives 4"),
        ([5, Dense(3, inputs=6)], "layer 2 takes 6 inputs, but layer 1 has 5"),
        ([5, Output(2)], "has 2 units, but the targets need 1"),
        ([Dense(5, init=np.ones((4, 5)))], r"layer 1: init has the shape \(4, 5\)"),
        ([Dense(5, init="he")], "init must be Normal"),
        ([Output(), 5], "Output must come last"),
        ([Dense(5), Autoencoder(3)], "layer 2: an Autoencoder above a Dense"),
        ([5, 0], "layer 2: units must be a whole number"),
        ([2.5], "neither a width nor"),
        ("17,12", "must be a list"),
        ([10_000, 10_000], "limit is 50,000,000"),
    ],
)
def test_layers_are_checked_before_training(layers, message):
    with pytest.raises(KozaError, match=message):
        Trainer(EVENTS, "y ~ *", layers)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "sgd"}, "unknown setting 'optimizer'; did you mean 'optimiser'"),
        ({"activation": "gelu"}, "cannot train the activation 'gelu'"),
        ({"held_out": 1}, "held_out must be at least 0 and below 1"),
        ({"epochs": 0}, "leaves the targets unlearned"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"seed": -1}, "seed must be"),
        ({"first": 600}, "no events from 600 on"),
        ({"scaling": {"x9": "minmax"}}, "scaling names 'x9'"),
        ({"scaling": "robust"}, "'standard' or 'minmax'"),
        ({"undefined": "none"}, "undefined must be a number"),
        ({"signal": "s"}, "none of the classes"),
        ({"signal": 1, "task": "regression"}, "signal= is for one target with two classes"),
    ],
)
def test_settings_are_checked_before_training(settings, message):
    with pytest.raises(KozaError, match=message):
        Trainer(EVENTS, "y ~ *", [3], **settings)


def spoiled(values, value):
    return np.where(np.arange(600) == 17, value, values)


@pytest.mark.parametrize(
    ("changes", "formula", "message"),
    [
        ({"x1": spoiled(EVENTS["x1"], np.nan)}, "y ~ *", "'x1' is NaN or empty in event 17"),
        ({"x1": spoiled(np.ones(600), 1e300)}, "y ~ *", "'x1' is infinite, or beyond float32,"),
        ({"y": spoiled(EVENTS["y"], np.nan)}, "y ~ *", "'y' is NaN or empty in event 17"),
        ({"y": spoiled(np.array(["s", "b"] * 300), "")}, "y ~ *", "'y' is NaN or empty"),
        ({"w": spoiled(np.ones(600), np.inf)}, "y ~ * | w", "'w' is infinite"),
        ({"w": 1 - 1.5 * EVENTS["y"]}, "y ~ * | w", "events of class 1 add up to -135"),
        ({"y": np.ones(600)}, "y ~ *", "'y' is 1 in all 600 events"),
        ({"y": EVENTS["y"] + 2**24 * 8 * EVENTS["y"]}, "y ~ *", "float32 cannot keep apart"),
        ({"y": np.array(["ttH", "ttbar"] * 300)}, "y ~ *", "name it with signal="),
        ({"y": np.arange(600).astype(str)}, "y ~ *", "more than 256 classes"),
        ({"set": np.full(600, "t")}, "y ~ *", "'set' holds text.*add: - set"),
        ({"set": np.full(600, "t")}, "y ~ set", "'set' holds text"),
        ({"flat": np.ones(600)}, "y ~ flat", "every input is constant"),
        ({"mc-w": 2.0 - EVENTS["y"]}, "y ~ *", "separates the classes perfectly.*- `mc-w`"),
    ],
)
def test_events_are_checked_before_training(changes, formula, message):
    with pytest.raises(KozaError, match=message):
        Trainer({**EVENTS, **changes}, formula, [3])


def test_a_separating_input_is_taken_when_it_is_named_and_one_overlap_is_no_leak():
    leak = 2.0 - EVENTS["y"]
    assert "leak" in train({**EVENTS, "leak": leak}, "y ~ * + leak").variables
    assert "leak" in train({**EVENTS, "leak": spoiled(leak, 2.0)}).variables


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("x0 ~ *", {"activation": "relu", "optimiser": SGD(50)}, "diverged in epoch 1 of pretr"),
        ("y ~ *", {"optimiser": SGD(300), "pretrain_epochs": 0}, "diverged"),
        ("y ~ *", {"layers": [Dense(3, "relu", init=np.zeros((3, 4)))]}, "dead"),
        ("y ~ *", {"activation": "sigmoid", "optimiser": SGD(weight_decay=1.0)}, "dead"),
    ],
)
def test_no_diverged_or_dead_network_is_returned(formula, settings, message):
    with pytest.raises(KozaError, match=message):
        train(EVENTS, formula, **settings)


def test_a_network_that_had_nothing_to_learn_says_so():
    events = {"x": np.repeat(EVENTS["x0"], 2), "y": np.tile([0, 1], 600)}
    assert "learned next to nothing" in train(events, held_out=0).notes[0]
    assert not train(EVENTS).notes


def test_files_that_differ_in_their_columns(tmp_path):
    files = [tmp_path / "first.root", tmp_path / "second.root"]
    write_events(files[0], {**EVENTS, "truth": EVENTS["x0"]})
    write_events(files[1], {name.upper(): values for name, values in EVENTS.items()})
    assert train(files, "y ~ * - truth").variables == names(4)
    with pytest.raises(KozaError, match=r"second\.root: there is no column 'truth'"):
        train(files, "y ~ x0 + truth")


def test_a_gap_is_named_by_its_own_file_and_event(tmp_path):
    write_events(path := tmp_path / "second.csv", {**EVENTS, "x1": spoiled(EVENTS["x1"], np.nan)})
    with pytest.raises(KozaError, match=r"second\.csv: column 'x1' is NaN or empty in event 17 "):
        train([EVENTS, path], first=5)


def test_the_label_of_signal_and_background_is_no_input():
    inputs = {name: EVENTS[name] for name in names(4)}
    assert train(Labelled(inputs, inputs), "~ *").variables == names(4)


def test_a_regression_does_not_learn_the_mark_of_an_undefined_value():
    events = {**EVENTS, "mass": spoiled(90 + EVENTS["x0"], -999)}
    with pytest.raises(KozaError, match="'mass' is undefined in 1 events, marked by -999"):
        train(events, "mass ~ x0")
    assert Trainer(events, "mass ~ x0", [3], undefined=[]).network().outputs == ["mass"]
