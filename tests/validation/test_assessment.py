"""Labels, and the figures that they give."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ks_2samp, kstwobign
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

import koza
from koza.data import Labelled
from koza.model import Activation
from tests.support import names, random_forest, random_network, toy_events

FOREST = random_forest()
X, LABELS = toy_events()
SCORES = FOREST.predict(X)[:, 0]
WEIGHTS = np.random.default_rng(0).choice([-0.5, 1, 2], len(X))


def named(events, **more):
    return {**dict(zip(names(4), events.T, strict=True)), **more}


@pytest.fixture
def assessed(stand_in):
    def assess(model, *arguments, **options):
        return koza.validate(model, stand_in(model.predict), *arguments, **options).assessment

    return assess


@pytest.mark.parametrize(
    ("classes", "spelling", "signal"),
    [
        (("0", "1"), [False, True], None),
        (("0", "1"), [0.0, 1.0], None),
        (("-1", "1"), [0, 1], None),
        (("1", "0"), [1, 0], None),
        (("ttbar", "ttH"), ["ttbar", "TTH"], None),
        (("ttbar", "ttH"), ["ttZ", "ttH"], "ttH"),
        (("ttbar", "ttH"), [0, 1], "ttH"),
        (("b", "s"), [0, 1], None),
        ((), [-1, 1], None),
        ((), ["bkg", "Signal"], None),
        ((), ["ttbar", "ttH"], "ttH"),
    ],
)
def test_labels_find_the_signal(classes, spelling, signal, assessed):
    model, labels = replace(FOREST, classes=classes), np.array(spelling)[LABELS]
    for arguments in ((X, labels), (named(X, y=labels), "y")):
        (found,) = assessed(model, *arguments, signal=signal).separations
        assert found.file.auc == pytest.approx(roc_auc_score(LABELS, SCORES))


@pytest.mark.parametrize(
    ("classes", "spelling", "cause"),
    [
        (("0", "1"), [1, 2], "the model's are '0', '1'"),
        (("0", "1"), [np.nan, 1], "'nan'"),
        (("ttbar", "ttH"), ["ttZ", "ttH"], "name it with signal="),
        ((), ["ttbar", "ttH"], "name it with signal="),
    ],
)
def test_unclear_labels_are_refused(classes, spelling, cause, assessed):
    with pytest.raises(koza.KozaError, match=cause):
        assessed(replace(FOREST, classes=classes), X, np.array(spelling)[LABELS])


@pytest.mark.parametrize("classes", [("1", "0"), ("1", "2"), ("ttbar", "ttH")])
def test_signal_events_are_signal_whatever_the_classes(classes, assessed):
    events = Labelled(named(X[LABELS == 1]), named(X[LABELS == 0]))
    (found,) = assessed(replace(FOREST, classes=classes), events).separations
    assert found.file.auc == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_the_letter_case_of_labels_may_vary(assessed):
    labels = np.array(["bkg", "signal", "BKG", "Signal "])[np.arange(len(X)) % 4]
    (found,) = assessed(FOREST, X, labels).separations
    assert found.file.auc == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_one_curve_a_class(assessed):
    events, labels = toy_events(n_classes=3)
    model = random_forest(n_outputs=3, classes=("u", "b", "c"))
    expected = [roc_auc_score(labels == i, model.predict(events)[:, i]) for i in range(3)]
    for given in (np.array(model.classes)[labels], np.eye(3)[labels]):
        found = assessed(model, events, given).separations
        assert [each.source.auc for each in found] == pytest.approx(expected)
    with pytest.raises(koza.KozaError, match="the label '0' is none of the model's classes"):
        assessed(model, events, labels)


def test_one_class_alone_still_gives_a_verdict(stand_in):
    report = koza.validate(FOREST, stand_in(FOREST.predict), X, np.ones(len(X)))
    assert report.passed
    assert "no event is background" in str(report)


def test_residuals_of_each_output(assessed):
    network = random_network(widths=(4, 5, 2), last=Activation.LINEAR)
    events = named(X, a=network.predict(X)[:, 0] - 0.5, b=X[:, 0])
    first, second = assessed(network, events, ["a", "b"], np.abs(WEIGHTS)).residuals
    assert first.file == pytest.approx((0.5, 0.5))
    squares = (network.predict(X)[:, 1] - X[:, 0]) ** 2
    assert second.source.rms == pytest.approx(np.average(squares, weights=np.abs(WEIGHTS)) ** 0.5)


@pytest.mark.parametrize(
    "model", [AdaBoostClassifier(n_estimators=20), RandomForestClassifier(7, max_depth=3)]
)
def test_working_points_keep_the_same_events_on_both_scales(model, written):
    path = written(model.set_params(random_state=0).fit(X, LABELS), variables=names(4))
    report = koza.validate(model, path, X, LABELS, WEIGHTS, "builtin", efficiencies=[0.3, 0.8, 1])
    for point in report.assessment.separations[0].working_points:
        passes = model.predict_proba(X)[:, 1] >= point.source_cut
        np.testing.assert_array_equal(koza.load(path).predict(X)[:, 0] >= point.file_cut, passes)
        efficiency = np.average(passes[LABELS == 1], weights=WEIGHTS[LABELS == 1])
        assert point.source == point.file
        assert point.file[:2] == pytest.approx((passes.sum(), efficiency))
        assert efficiency >= point.target


def test_a_selection_on_the_curve(assessed):
    events = named(X, other=X[:, 3])
    (found,) = assessed(FOREST, events, LABELS, cuts="x0 > 0 and abs(other) < 1").separations
    passes = (X[:, 0] > 0) & (np.abs(X[:, 3]) < 1)
    signal, background = (passes[label == LABELS] for label in (1, 0))
    assert found.selection.kept == pytest.approx((passes.sum(), signal.mean(), background.mean()))
    same_signal = np.sort(SCORES[LABELS == 1])[-signal.sum()]
    gain = background.mean() / (SCORES[LABELS == 0] >= same_signal).mean()
    assert found.selection.gain == pytest.approx(gain)


def test_training_against_test_events(assessed):
    training = X[:200] + np.float32(0.3)
    (found,) = assessed(
        FOREST, named(X, y=LABELS), "y", train_events=named(training, y=LABELS[:200])
    ).separations
    scores = FOREST.predict(training)[:, 0]
    distance = ks_2samp(SCORES[1::2], scores[1::2]).statistic
    assert found.overtraining.signal == pytest.approx(kstwobign.sf(distance * (200 / 3) ** 0.5))
    assert found.overtraining.auc == pytest.approx(roc_auc_score(LABELS[:200], scores))
