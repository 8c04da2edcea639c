"""A model is held to stored scores, or to a function."""

import json
from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
from scipy.special import logit
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza.data import WithFriends, write_events
from koza.model import Variable
from koza.model.arrays import step_down
from tests.support import names, random_forest, random_network, toy_events
from tests.validation.mutations import with_trees

FOREST = random_forest()
X, LABELS = toy_events()
P = FOREST.predict(X)[:, 0]
COLUMNS = dict(zip(names(4), X.T, strict=True), y=LABELS, n=np.arange(len(X)))


def held_to(stored, model=FOREST, **options):
    return koza.validate(model, X={**COLUMNS, "old": stored}, **{"against": "old", **options})


def test_scores_stored_in_float32_pass(tmp_path, koza_command):
    write_events(events := tmp_path / "old.root", {**COLUMNS, "BDT": np.float32(2 * P - 1)})
    path = koza.convert(FOREST, tmp_path / "bdt.xml").path
    ending = koza_command("validate", path, "--events", events, "--against", "BDT", "--label", "y")
    assert ending.status == 0
    assert "all your 400 events get the same score" in ending.out
    assert "in the column" in ending.out
    assert koza_command("validate", path, "--events", events, "--against", "x0").status == 1
    for wrong in [path, path, "--against", "BDT"], [path]:
        assert "--against" in koza_command("validate", *wrong, "--events", events).err


def test_one_wrong_event_fails_and_is_named():
    stored = P + 3e-6 * (np.arange(len(P)) == 123)
    report = held_to(stored, first=100, selection="n % 2 == 1")
    assert (report.n_wrong, report.n_events, report.worst_events[0].row) == (1, 150, 123)
    assert held_to(stored, first=124).passed
    assert held_to(stored, count=123).passed
    assert not held_to(np.where(np.arange(len(P)) == 5, np.nan, P)).passed


@pytest.mark.parametrize(
    ("stored", "cause"),
    [(2 * P - 1, "TMVA's scale"), (logit(P), "margin"), (1 - P, "of the background")],
)
def test_another_scale_fails_and_the_remedy_works(stored, cause):
    report = held_to(np.float32(stored))
    assert not report.passed
    assert cause in report.cause
    assert held_to(np.float32(stored), against=report.cause.split('"')[1]).passed


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (np.where(X[:, 0] > 1, -999, P), "stored score -999"),
        (np.where(X[:, 0] > 1, -2, 2 * P - 1), "TMVA's scale"),
        (P[::-1], "for other events"),
        (FOREST.predict(X[:, ::-1])[:, 0], "the column takes x3 in place of x0"),
        (P + 0.1, "shifted by +0.1"),
        (P.round(4), "tolerance=0.0001"),
    ],
)
def test_likely_causes(stored, cause):
    assert cause in held_to(stored).cause


def test_another_model_has_no_cause():
    report = held_to(random_forest(1).predict(X)[:, 0])
    assert (report.passed, report.cause) == (False, None)


def test_a_tolerance_is_used_only_if_given():
    assert held_to(P.round(4), tolerance=1e-4).passed
    assert not held_to(P.round(3), tolerance=1e-4).passed


def test_inputs_that_were_rounded_across_a_cut():
    events = X.copy()
    events[:9, FOREST.trees.feature[0]] = FOREST.trees.cut[0]
    report = koza.validate(FOREST, X=events, against=FOREST.predict(step_down(events)))
    assert "within one float32 step" in report.cause


def test_arrays_follow_the_choice_of_events():
    options = {"first": 10, "count": 100, "selection": "x0 > 0"}
    report = koza.validate(FOREST, X=X, labels=LABELS, against=P, **options)
    assert report.passed
    assert report.n_events == (X[10:110, 0] > 0).sum()


def test_a_column_for_each_output():
    model = random_forest(n_outputs=3)
    events = {**COLUMNS, **dict(zip("abc", model.predict(X).T, strict=True))}
    assert koza.validate(model, X=events, against=["a", "b", "c"]).passed
    assert "another order: 1, 0, 2" in koza.validate(model, X=events, against=list("bac")).cause
    with pytest.raises(koza.KozaError, match="one column for each output"):
        koza.validate(model, X=events, against="a")


def test_a_function_gets_probe_events_too():
    bdt = GradientBoostingClassifier(n_estimators=5).fit(X, LABELS)
    for scorer in "auto", "native":
        report = koza.validate(bdt, against=lambda x: bdt.predict_proba(x)[:, 1], scorer=scorer)
        assert report.passed
        assert report.coverage.share == 1
    assert "scikit-learn" in report.source
    moved = with_trees(FOREST, cut=step_down(FOREST.trees.cut))
    report = koza.validate(FOREST, X=X, against=moved.predict)
    assert report.results.events.passed
    assert "sit on a cut" in report.cause


def test_folds():
    folds = [FOREST, random_forest(1)]
    whole = koza.load(folds, fold_by="n")
    assert held_to(whole.predict(COLUMNS)[:, 0], folds, fold_by="n").passed
    assert held_to(P, folds, fold_by="n", against=whole.predict).passed
    swapped = koza.load(folds[::-1], fold_by="n").predict(COLUMNS)[:, 0]
    assert "those of fold 1's model" in held_to(swapped, folds, fold_by="n").cause


def test_objects_with_their_scores_in_a_friend(tmp_path, koza_command):
    counts = np.tile([0, 3, 1, 4], 50)
    jets = {name: ak.unflatten(COLUMNS[name], counts) for name in ("x0", "x1", "x2", "y")}
    per_event = X[: len(counts), 3]
    scores = FOREST.predict(np.c_[X[:, :3], np.repeat(per_event, counts)])[:, 0]
    scores[9] += 0.1  # the second jet of event 5
    stored = ak.unflatten(2 * scores - 1, counts)
    write_events(events := tmp_path / "jets.root", {**jets, "x3": per_event})
    write_events(friend := tmp_path / "friend.root", {"old": stored})
    path = koza.convert(FOREST, tmp_path / "bdt.xml").path
    command = "validate", path, "--events", events, "--friend", friend, "--against", "old"
    figures = json.loads(koza_command(*command, "--label", "y", "--json").out)
    assert (figures["events"]["count"], figures["events"]["wrong"]) == (400, 1)
    assert figures["worst_events"][0]["row"] == 5
    ending = koza_command(*command, "--first", "6", "--selection", "x0 > 0")
    assert f"all your {(X[11:, 0] > 0).sum()} objects get the same score" in ending.out
    for given in stored, 2 * scores - 1:
        assert koza.validate(path, X=events, against=given).n_wrong == 1


def test_a_model_of_events_is_not_repeated_for_objects():
    events = {**COLUMNS, "old": P, "jets": ak.unflatten(np.ones(800), 2)}
    for options in {"weights": "jets"}, {"selection": "jets > 0"}:
        with pytest.raises(koza.KozaError, match="jets"):
            koza.validate(FOREST, X=events, against="old", **options)
    assert koza.validate(FOREST, X=events, against="old", selection="Sum$(jets) > 0").passed


def test_tmvas_test_tree_holds_variables_under_their_labels():
    inputs = (Variable("log(x0)", label="a"), *FOREST.inputs[1:])
    tree = {"classID": LABELS, "weight": P, "a": X[:, 0], "BDT": P}
    tree |= {name: COLUMNS[name] for name in names(4)[1:]}
    assert koza.validate(replace(FOREST, inputs=inputs), X=tree, against="BDT").passed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "give the converted file, or"),
        ({"path": X, "against": P}, "takes the place of a converted file"),
        ({"against": "old"}, "need events"),
        ({"against": np.sin, "first": 3}, "need events"),
        ({"X": X, "against": P[1:]}, r"scores of shape \(399,\)"),
        ({"X": COLUMNS, "against": "old"}, "no column 'old'"),
        ({"X": X, "against": P, "selection": "x0 > 99"}, "no events among those chosen"),
        ({"against": np.sin}, "one column for each output"),
        ({"against": lambda x: x["pt"]}, "raised IndexError"),
        ({"X": X, "against": P, "tolerance": 0}, "above 0"),
        ({"path": "bdt.xml", "tolerance": 0.1}, "goes with against"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(koza.KozaError, match=cause):
        koza.validate(FOREST, **arguments)


def test_a_network_is_the_reference_in_double_however_many_events_there_are():
    network, events = random_network(), np.tile(X, (400, 1))
    stored = np.tile(random_network().predict(X), (400, 1))
    assert koza.validate(network, X=events, against=stored).max_difference < 1e-12


JETS = {"pt": ak.Array([[50.0, 60.0], [], [70.0], [20.0, 10.0]]), "met": [1.0, 2.0, 3.0, 4.0]}


@pytest.mark.parametrize(
    ("variable", "cuts", "passes"),
    [
        ("pt", "Sum$(pt) > 100", [1, 1, 0, 0, 0]),
        ("pt", "pt > 15 && pt[1] < 30", [0, 0, 0, 1, 0]),
        ("Sum$(pt)", "!(pt[1] > 30)", [0, 0, 0, 1]),
    ],
)
def test_cuts_see_whole_events_as_a_selection_does(variable, cuts, passes):
    model = koza.load(FOREST, variables=[variable, "met", "2*met", "3*met"])
    report = koza.validate(model, X=JETS, labels="met > 1", against=model.predict, cuts=cuts)
    assert report.sample.selected.tolist() == passes


def test_a_labelled_variable_is_computed_from_a_friend_as_in_scoring(tmp_path):
    model = replace(FOREST, inputs=(*FOREST.inputs[:3], Variable("2*nominal.a", "F", "x3")))
    write_events(friend := f"{tmp_path}/friend.root:nominal", {"a": X[:, 3] / 2})
    events = WithFriends({**COLUMNS, "x3": np.zeros(len(X)), "old": P}, friend)
    assert koza.validate(model, X=events, against="old").passed
