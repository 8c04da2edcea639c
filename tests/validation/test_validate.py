import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

import koza
from koza.data import write_events
from koza.errors import ScorerUnavailable
from koza.model import Activation, Missing
from koza.scorers.process import score_with
from tests.support import names, random_forest, random_network, toy_events
from tests.validation.mutations import inputs_reordered

FOREST = random_forest()
X, LABELS = toy_events()
COLUMNS = dict(zip(names(4), X.T, strict=True))


def unavailable(*_):
    raise ScorerUnavailable("get it with `some command`")


def test_both_sides_are_named(written):
    model = GradientBoostingClassifier(n_estimators=5).fit(X, LABELS)
    report = koza.validate(model, written(model, variables=names(4)), X, scorer="builtin")
    assert report.passed
    assert 0 < report.max_difference < 1e-6
    assert report.coverage.share == 1
    assert not report.native
    assert "koza's read-back of the file against scikit-learn" in str(report)
    assert str(report).startswith("PASSED")


def test_without_the_native_scorer(stand_in):
    path = stand_in(None, native=unavailable, read=lambda _: FOREST)
    report = koza.validate(FOREST, path)
    assert report.passed
    assert not report.native
    assert "weaker check: get it with `some command`" in str(report)
    with pytest.raises(koza.KozaError, match="some command"):
        koza.validate(FOREST, path, scorer="native")
    with pytest.raises(koza.KozaError, match=r"cannot read this test file.*some command"):
        koza.validate(FOREST, stand_in(None, native=unavailable))


def test_builtin_never_starts_the_native_scorer(stand_in):
    path = stand_in(None, native=pytest.fail, read=lambda _: FOREST)
    assert koza.validate(FOREST, path, scorer="builtin").passed


@pytest.mark.parametrize(
    ("program", "cause"),
    [("import os; os.abort()", "crashed"), ("import time; time.sleep(60)", "did not finish")],
)
def test_a_broken_native_scorer_is_an_error(program, cause, stand_in, monkeypatch):
    monkeypatch.setenv("KOZA_TIME_LIMIT", "0.3" if "sleep" in program else "60")
    command = [sys.executable, "-S", "-c", program]
    path = stand_in(lambda events: score_with(command, events, "it"), read=lambda _: FOREST)
    with pytest.raises(koza.KozaError, match=cause):
        koza.validate(FOREST, path)


def test_a_saved_source_whose_reader_is_not_here(written, monkeypatch):
    monkeypatch.delenv("KOZA_AGILEPACK", raising=False)
    source = written(random_network(), "network.yaml")
    report = koza.validate(source, written(source), scorer="builtin")
    assert report.passed
    assert report.source == "koza's evaluation of the source"
    assert "KOZA_AGILEPACK" in str(report)


def test_the_file_is_fed_by_name(written):
    order = [2, 0, 3, 1]
    inputs = tuple(FOREST.inputs[index] for index in order)
    same = replace(inputs_reordered(FOREST, np.argsort(order)), inputs=inputs)
    report = koza.validate(FOREST, written(same), X, scorer="builtin")
    assert report.passed
    assert "another order: x2, x0, x3, x1" in str(report)


def test_a_model_without_names_takes_the_files(written):
    shuffled = pd.DataFrame(COLUMNS)[["x3", "x1", "x0", "x2"]]
    report = koza.validate(replace(FOREST, inputs=()), written(FOREST), shuffled, scorer="builtin")
    assert report.passed
    np.testing.assert_array_equal(report.results.events.events, X)
    assert "no names of its own" in str(report)


@pytest.mark.parametrize("name", ["events.csv", "events.parquet", "events.root:tree"])
def test_events_from_files_equal_arrays(name, tmp_path, stand_in):
    weights = np.linspace(-0.2, 2, len(X))
    write_events(f"{tmp_path}/{name}", {"w": weights, "y": LABELS, **COLUMNS})
    path = stand_in(FOREST.predict)
    from_file = koza.validate(FOREST, path, f"{tmp_path}/{name}", "y", "w", cuts="x1 > 0")
    assert (
        from_file.to_json()
        == koza.validate(FOREST, path, X, LABELS, weights, cuts="x1 > 0").to_json()
    )


def test_events_that_the_source_refuses(stand_in):
    events = X.copy()
    events[:3, 1] = np.nan

    def plausible(x):
        return FOREST.predict(np.nan_to_num(x))

    report = koza.validate(FOREST, stand_in(plausible), events, LABELS)
    assert report.passed
    assert report.results.n_left_out == 3
    assert "3 of your events" in str(report)
    report = koza.validate(FOREST, stand_in(FOREST.predict, keeps_nan=True), events, LABELS)
    assert report.passed
    assert report.results.n_left_out == 0
    report = koza.validate(FOREST, stand_in(plausible, keeps_nan=True), events)
    assert np.flatnonzero(report.results.events.is_wrong).tolist() == [0, 1, 2]


def test_infinity_that_only_the_framework_refuses_is_left_out(stand_in):
    model = GradientBoostingClassifier(n_estimators=2).fit(X, LABELS)
    events = np.r_[[[np.inf, 0, 0, 0]], X]
    report = koza.validate(model, stand_in(koza.load(model).predict, keeps_nan=True), events)
    assert report.passed
    assert report.results.n_left_out == 1


def test_nan_that_only_the_source_scores_fails(written):
    model = random_forest(missing=Missing.routed(4, learned=False))
    events = X.copy()
    events[7, 0] = np.nan
    report = koza.validate(model, written(model), events, LABELS, scorer="builtin")
    assert report.n_wrong == 1
    assert report.worst_events[0].row == 7
    assert "missing=" in report.cause


def test_huge_probe_scores_do_not_widen_the_tolerance_of_the_users_events(stand_in):
    network = random_network(widths=(4, 1), last=Activation.LINEAR)
    network = replace(network, layers=(replace(network.layers[0], activation=Activation.EXP),))
    events = X[network.predict(X)[:, 0] < 1]
    report = koza.validate(network, stand_in(lambda x: network.predict(x) + 5e-5), events)
    assert report.results.probes.passed
    assert not report.passed


def test_rounding_to_float32_is_counted(stand_in):
    random = np.random.default_rng(0)
    # Closer together than float32 can tell, so that the cuts fall between its steps.
    events = np.column_stack([1e6 + random.uniform(0, 1, 400), X[:, 1]])
    model = HistGradientBoostingClassifier(max_iter=5).fit(events, events[:, 0] % 1 > 0.51)
    moves = np.abs(model.predict_proba(events) - model.predict_proba(events.astype("f4")))[:, 1]
    report = koza.validate(model, stand_in(koza.load(model).predict), events)
    assert report.passed
    assert report.results.rounding.changed == (moves > 1e-6).sum() > 0
    assert report.results.rounding.max_difference == pytest.approx(moves.max())
    assert "rounding alone" in str(report)


@pytest.mark.parametrize("name", ["bdt.xml", "bdt.h"])
def test_each_event_goes_to_its_own_fold(name, tmp_path):
    folds = [random_forest(seed, n_trees=3) for seed in range(2)]
    koza.convert(folds, tmp_path / name, fold_by="n")
    numbers = 2**63 + np.arange(len(X), dtype=np.uint64)
    scorer = "builtin" if name == "bdt.xml" else "native"
    events = {**COLUMNS, "n": numbers}
    report = koza.validate(folds, tmp_path / name, events, LABELS, scorer=scorer, fold_by="n")
    assert report.passed
    for index, fold in enumerate(folds):
        np.testing.assert_array_equal(report.results.own[index::2], fold.predict(X[index::2]))
    folds[1] = replace(folds[1], offset=folds[1].offset + 1)
    report = koza.validate(folds, tmp_path / name, scorer=scorer, fold_by="n")
    assert report.cause.startswith("fold 1: ")


def test_a_fold_that_is_left_out(written, tmp_path):
    folds = [random_forest(seed, n_trees=1) for seed in range(3)]
    written(folds, "bdt.xml", fold_by="n")
    with pytest.raises(koza.KozaError, match=r"fold 0 of 2 is .*fold 0 of 3"):
        koza.validate(folds[:2], tmp_path / "bdt.xml", scorer="builtin", fold_by="n")
    with pytest.raises(koza.KozaError, match="is 3, not 2"):
        koza.validate(folds[:2], written(folds, "bdt.h", fold_by="n"), fold_by="n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"scorer": "real"}, "scorer must be one of"),
        ({"labels": LABELS}, "need events"),
        ({"X": X[:0]}, "no events"),
        ({"X": X[:, :3]}, "4 inputs"),
        ({"X": X * np.nan}, "no score for any of the events"),
        ({"X": X, "labels": "y"}, "plain array"),
        ({"X": X, "labels": LABELS[1:]}, r"400 events, but labels of shape \(399,\)"),
        ({"X": X, "weights": X[:, 0] * np.inf}, "weights must be finite"),
        ({"X": COLUMNS, "labels": "y"}, "no column 'y'"),
        ({"X": X, "cuts": "x0 > 1"}, "need events with labels"),
        ({"X": X, "labels": LABELS, "cuts": "__import__('os')"}, "cuts: "),
        ({"X": X, "labels": LABELS, "train_events": X}, "train_labels"),
        ({"efficiencies": [70]}, "up to 1"),
        ({"variables": list("abcd")}, "takes the variables 'x0'"),
        ({"sigal": 1}, "did you mean 'signal'"),
    ],
)
def test_bad_arguments(arguments, cause, written):
    with pytest.raises(koza.KozaError, match=cause):
        koza.validate(FOREST, written(FOREST), **{"scorer": "builtin", **arguments})


def test_files_that_do_not_fit(written, tmp_path):
    with pytest.raises(koza.KozaError, match=r"none\.xml: cannot be read"):
        koza.validate(FOREST, tmp_path / "none.xml")
    with pytest.raises(koza.KozaError, match="takes 5 inputs, but the model 4"):
        koza.validate(FOREST, written(random_forest(n_inputs=5)), scorer="builtin")
    with pytest.raises(koza.KozaError, match="gives 3 outputs"):
        koza.validate(FOREST, written(random_forest(n_outputs=3)), scorer="builtin")
    path = written(FOREST)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(koza.KozaError, match=r"model\.xml: "):
        koza.validate(FOREST, path)
