import awkward as ak
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.data import read_events, write_events
from koza.training import Trainer
from tests.support import assert_same_scores, names
from tests.training.test_checkpoint import interrupted
from tests.training.toys import jets, labelled, sample_of, train, weights_of

# No float holds these numbers, and their order is not that of the rows.
NUMBERS = 2**60 + np.random.default_rng(0).permutation(600)
EVENTS = {**labelled(), "event": NUMBERS, "w": np.random.default_rng(1).uniform(0.1, 2, 600)}
FORMULA = "y ~ * | w"
FOLDS = {"folds": 3, "fold_by": "event", "epochs": 3}


@pytest.fixture(scope="module")
def folded():
    return train(EVENTS, FORMULA, balance=True, **FOLDS)


def test_each_fold_is_what_the_other_events_alone_give_and_scores_its_own(folded):
    assert folded.variables == [*names(4), "event"]
    scores = folded.predict(EVENTS)
    for index, fold in enumerate(folded.folds):
        is_own = index == NUMBERS % 3
        others = {name: values[~is_own] for name, values in EVENTS.items()}
        expected = train(others, "y ~ * - event | w", balance=True, epochs=3)
        assert np.array_equal(weights_of(fold), weights_of(expected))
        assert np.array_equal(fold.history.held_out_loss, expected.history.held_out_loss)
        assert_same_scores(scores[is_own], expected.predict(EVENTS)[is_own], 1e-6)


@pytest.mark.parametrize("suffix", [".yaml", ".h"])
def test_the_result_goes_as_it_is_to_convert_and_validate(folded, suffix, tmp_path):
    path = tmp_path / f"net{suffix}"
    assert len(koza.convert(folded, path, check=suffix != ".h").paths) == (
        1 if suffix == ".h" else 3
    )
    assert koza.validate(folded, path, EVENTS).passed


def test_folds_of_objects_go_as_they_are_to_score(tmp_path):
    write_events(path := tmp_path / "nano.root", events := jets())
    model = train(path, "b := Jet_flavour == 5 ~ Jet_mass", **FOLDS)
    koza.score(model, path, tmp_path / "scores.root")
    scores = read_events(tmp_path / "scores.root", ["score"])["score"]
    for index, fold in enumerate(model.folds):
        found, masses = (
            ak.flatten(each[events["event"] % 3 == index]) for each in (scores, events["Jet_mass"])
        )
        assert_same_scores(found.to_numpy()[:, None], fold.predict({"Jet_mass": masses}), 1e-6)
    with pytest.raises(KozaError, match="is fold 0 of 3"):
        koza.score(model.folds[0], path, tmp_path / "one.root")


def test_rows_with_one_event_number_are_held_out_together():
    events = {**EVENTS, "event": np.tile(np.arange(150), 4)}
    sample = sample_of(Trainer(events, FORMULA, [3], **FOLDS), fold=0)
    numbers = events["event"][events["event"] % 3 != 0]
    assert len(sample.held_out) == 40
    assert not set(numbers[sample.training]) & set(numbers[sample.held_out])


def test_a_column_may_hold_the_fold_itself():
    trainer = Trainer({**EVENTS, "event": NUMBERS % 2}, FORMULA, [3], folds=2, fold_by="EVENT")
    assert str(trainer).count("270 to train on, 30 held out") == 2


@pytest.mark.parametrize("formula", ["x0 ~ * - y - w", "~ x0 + x1"])
def test_targets_are_scaled_by_each_fold_for_itself(formula):
    others = {name: values[NUMBERS % 3 != 2] for name, values in EVENTS.items() if name != "event"}
    found = train(EVENTS, formula, **FOLDS).folds[2]
    assert np.array_equal(weights_of(found), weights_of(train(others, formula, epochs=3)))


def test_folds_resume_from_one_checkpoint(folded, tmp_path):
    path = tmp_path / "run.npz"
    for epochs in (3, 6):
        interrupted(epochs, path, EVENTS, FORMULA, balance=True, **FOLDS)
    resumed = train(EVENTS, FORMULA, balance=True, checkpoint=path, **FOLDS)
    assert np.array_equal(resumed.predict(EVENTS), folded.predict(EVENTS))
    with pytest.raises(KozaError, match="folds was 3 and is now 2"):
        train(EVENTS, FORMULA, balance=True, checkpoint=path, **{**FOLDS, "folds": 2})
    with pytest.raises(KozaError, match="checksum of the events"):
        train({**EVENTS, "event": NUMBERS + 1}, FORMULA, balance=True, checkpoint=path, **FOLDS)


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({}, {"folds": None}, "folds need their number and the name"),
        ({}, {"fold_by": None}, "folds need their number and the name"),
        ({}, {"folds": 1}, "folds must be a whole number from 2 up"),
        ({}, {"folds": 101}, "limit is 100"),
        ({}, {"fold_by": "evnt"}, "did you mean 'event'"),
        ({}, {"fold_by": "event/2"}, "must be a column"),
        ({"event": NUMBERS.astype(float)}, {}, "column 'event': .*store them as integers"),
        ({"event": np.arange(600) - 1}, {}, "-1, which is no event number"),
        ({"event": 3 * np.arange(600) + 1}, {}, "fold 1: has nothing to train on"),
        ({"y": NUMBERS % 3 == 2}, {}, "fold 2: no event of class 1 is left"),
    ],
)
def test_all_folds_are_checked_before_training(changes, settings, message):
    with pytest.raises(KozaError, match=message):
        Trainer({**EVENTS, **changes}, FORMULA, [3], **{**FOLDS, **settings})
