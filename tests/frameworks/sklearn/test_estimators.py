from importlib import import_module
from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn._loss import HalfSquaredError
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import koza
from koza import KozaError
from koza.frameworks.sklearn.estimators import RELEASE
from koza.model import Forest, ScoreKind
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.frameworks.sklearn import support
from tests.frameworks.sklearn.support import assert_read_exactly, fitted, takes_nan
from tests.frameworks.strategies import SENTINEL, datasets
from tests.support import assert_same_scores, names, toy_events

X, Y = toy_events(200)
CLASSIFYING = ["binary", "multiclass"]
AVERAGED = [support.single_trees, support.forests, support.bagged_trees]
KINDS = [
    *((support.adaboosts, task) for task in CLASSIFYING),
    (support.adaboost_medians, "regression"),
    *(
        (kind, task)
        for kind in (support.gradient_boostings, support.histogram_boostings)
        for task in [*CLASSIFYING, "regression"]
    ),
    *(
        (kind, task)
        for kind in (*AVERAGED, support.perceptrons, support.linear_models)
        for task in [*CLASSIFYING, "regression", "targets"]
    ),
]


def adaboost(estimator=None, **parameters):
    return AdaBoostClassifier(estimator, n_estimators=5, **support.ALGORITHMS[0], **parameters)


def small_classifiers():
    return [
        adaboost(),
        GradientBoostingClassifier(n_estimators=3),
        HistGradientBoostingClassifier(max_iter=3),
        RandomForestClassifier(3, random_state=0),
        BaggingClassifier(n_estimators=3, random_state=0),
        DecisionTreeClassifier(max_depth=3),
        MLPClassifier((4,), max_iter=3, random_state=0),
    ]


each_classifier = pytest.mark.parametrize(
    "classifier", small_classifiers(), ids=lambda each: type(each).__name__
)


def nan_taking_estimators():
    """Each kind for which the installed release trains on NaN."""
    with_nan = np.where(X > 1, np.nan, X)
    found = []
    for classifier in small_classifiers():
        try:
            found.append(clone(fitted(classifier, with_nan, Y)))
        except ValueError:
            continue
    return found


@pytest.mark.parametrize(("kind", "task"), KINDS)
@settings(max_examples=6)
@given(drawn=st.data())
def test_drawn_estimators_give_their_own_scores(kind, task, drawn):
    data, estimator = drawn.draw(datasets(task)), drawn.draw(kind(task))
    weights = None if kind is support.perceptrons else data.weights
    model = assert_read_exactly(fitted(estimator, data.X, data.y, weights), data.X)
    assert model.missing.takes_nan.tolist() == takes_nan(estimator, data.X[0])
    assert not model.missing.learned


@given(drawn=st.data(), task=st.sampled_from([*CLASSIFYING, "regression"]))
def test_drawn_estimators_route_nan_as_they_learned(drawn, task):
    data = drawn.draw(datasets(task, with_nan=True))
    estimator = drawn.draw(
        st.one_of(kind(task) for kind in (support.histogram_boostings, *AVERAGED))
    )
    try:
        fitted(estimator, data.X, data.y, data.weights)
    except ValueError:
        assume(False)  # this release does not train this kind on NaN
    assert_read_exactly(estimator, data.X)


@pytest.mark.parametrize("classifier", nan_taking_estimators(), ids=lambda e: type(e).__name__)
def test_a_model_shows_that_it_learned_from_nan(classifier):
    with_nan = np.where((X > 1) & (Y == 1)[:, None], np.nan, X)
    model = koza.load(fitted(classifier, with_nan, Y), missing=SENTINEL)
    assert model.missing.learned
    scores = model.predict(np.nan_to_num(with_nan, nan=SENTINEL))
    assert_same_scores(scores, classifier.predict_proba(with_nan)[:, 1], 1e-6)


@each_classifier
def test_what_the_score_is(classifier):
    special = {
        AdaBoostClassifier: ScoreKind.ADABOOST,
        GradientBoostingClassifier: ScoreKind.BOOSTED,
        HistGradientBoostingClassifier: ScoreKind.BOOSTED,
    }
    model = koza.load(fitted(clone(classifier), X, Y))
    assert model.score is special.get(type(classifier), ScoreKind.PROBABILITY)
    assert str(model.origin) == f"scikit-learn {sklearn.__version__} {type(classifier).__name__}"
    model = koza.load(fitted(clone(classifier), X, np.array(["u", "c", "b"])[np.arange(200) % 3]))
    assert (model.score, model.classes) == (ScoreKind.MULTICLASS, ("b", "c", "u"))


@pytest.mark.parametrize("algorithm", support.ALGORITHMS)
def test_the_margin_of_adaboost_is_its_decision_function(algorithm):
    member = DecisionTreeClassifier(max_depth=3)
    estimator = fitted(AdaBoostClassifier(member, n_estimators=20, **algorithm), X, Y)
    source = read_source(estimator, Options())
    assert_same_scores(source.model.margin(X), estimator.decision_function(X), 1e-12)
    assert_same_scores(source.original().margin(X), estimator.decision_function(X), 0)


@each_classifier
@pytest.mark.parametrize(
    ("background", "signal", "option"),
    [
        (0, 1, None),
        (-1, 1, None),
        (-1.0, 1.0, None),
        (9, 10, None),
        (False, True, None),
        ("b", "s", None),
        ("ttbar", "Signal", None),
        ("ttbar", "ttH", "ttH"),
        ("QCD", "top", "top"),
        (1, 0, 0),
        (1.0, -1.0, "-1"),
        (True, False, False),
    ],
)
def test_any_two_labels(classifier, background, signal, option):
    estimator = fitted(clone(classifier), X, np.where(Y == 1, signal, background))
    expected = estimator.predict_proba(X.astype(float))[:, list(estimator.classes_).index(signal)]
    assert_same_scores(koza.load(estimator, signal=option).predict(X), expected, 1e-6)


def test_text_labels_need_a_clear_signal():
    estimator = fitted(adaboost(), X, np.where(Y == 1, "ttH", "ttbar").astype(object))
    with pytest.raises(KozaError, match="which of the classes 'ttH', 'ttbar' is the signal"):
        koza.load(estimator)


@each_classifier
def test_names_come_from_the_training_table(classifier):
    table = pd.DataFrame(X, columns=names(4))
    estimator = fitted(clone(classifier), table, Y)
    model = koza.load(estimator)
    assert model.variables == names(4)
    expected = estimator.predict_proba(table)[:, 1]
    assert_same_scores(model.predict(table.iloc[:, ::-1]), expected, model.tolerance)


@pytest.mark.parametrize(
    "estimator",
    [
        GradientBoostingClassifier(n_estimators=3, min_samples_split=1000),
        GradientBoostingClassifier(n_estimators=200, learning_rate=1, n_iter_no_change=2),
        adaboost(DecisionTreeClassifier()),  # stops after its first, perfect tree
        RandomForestClassifier(3, class_weight={0: 1, 1: 5}),
    ],
)
def test_trees_of_one_node_early_stops_and_class_weights(estimator):
    assert_read_exactly(fitted(estimator, X[:151], Y[:151]), X)


def test_a_bag_may_lack_a_class():
    class Unweighted(DecisionTreeClassifier):
        """Bagging gives such a member only the events of its bag."""

        def fit(self, X, y):
            return super().fit(X, y)

    events, labels = toy_events(60, n_classes=4)
    estimator = BaggingClassifier(Unweighted(), 20, max_samples=3, max_features=2, random_state=0)
    fitted(estimator, events, labels)
    assert {len(member.classes_) for member in estimator.estimators_} == {1, 2, 3}
    assert_read_exactly(estimator, events)


def test_a_perceptron_with_several_labels_has_an_output_for_each():
    estimator = fitted(MLPClassifier((4,), max_iter=3), X, np.column_stack([Y, X[:, 0] > 0]))
    model = koza.load(estimator)
    assert (model.score, model.classes) == (ScoreKind.OUTPUTS, ())
    assert_same_scores(model.predict(X), estimator.predict_proba(X), model.tolerance)


def test_a_perceptron_with_each_loss_of_the_release():
    choices = [{}, {"loss": "poisson"}] if "loss" in MLPRegressor().get_params() else [{}]
    for choice in choices:
        assert_read_exactly(fitted(MLPRegressor(max_iter=3, **choice), X, Y + 0.5), X)


def wrappers():
    tree, grid = DecisionTreeClassifier(), {"max_depth": [1, 3]}
    found = [search(tree, grid, cv=2) for search in (GridSearchCV, RandomizedSearchCV)]
    if find_spec("sklearn.frozen"):  # since release 1.6
        found.append(import_module("sklearn.frozen").FrozenEstimator(clone(tree).fit(X, Y)))
    return found


@pytest.mark.parametrize("wrapper", wrappers(), ids=lambda each: type(each).__name__)
def test_a_search_or_a_frozen_estimator_gives_the_one_inside(wrapper):
    assert assert_read_exactly(fitted(wrapper, X, Y), X).origin.kind == "DecisionTreeClassifier"


def test_a_saved_estimator(tmp_path):
    estimator = fitted(adaboost(), X, Y)
    joblib.dump(estimator, tmp_path / "bdt.joblib")
    model = koza.load(tmp_path / "bdt.joblib", allow_pickle=True)
    assert_same_scores(model.predict(X), estimator.predict_proba(X)[:, 1], 1e-6)


class Sharpened(DecisionTreeClassifier):
    def predict_proba(self, X, check_input=True):
        return super().predict_proba(X, check_input) ** 2


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (AdaBoostRegressor(LinearRegression(), n_estimators=2), "its member LinearRegression"),
        (
            GradientBoostingClassifier(n_estimators=2, init=GaussianNB()),
            r"custom init estimator \(GaussianNB\)",
        ),
        (
            HistGradientBoostingRegressor(loss=HalfSquaredError(), max_iter=2),
            "custom loss HalfSquaredError",
        ),
        (adaboost(GaussianNB()), "its member GaussianNB: .* DecisionTree"),
        (BaggingClassifier(DecisionTreeRegressor()), "its member DecisionTreeRegressor"),
        (GaussianNB(), "GaussianNB: koza does not support this estimator"),
        (IsolationForest(n_estimators=2), "IsolationForest: koza does not support"),
        (Sharpened(), "Sharpened: it overrides DecisionTreeClassifier.predict_proba"),
        (BaggingClassifier(Sharpened()), "its member Sharpened: it overrides"),
        (GridSearchCV(DecisionTreeClassifier(), {}, refit=False), "GridSearchCV: with refit=False"),
    ],
)
def test_refusals_name_the_cause(estimator, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(fitted(estimator, X, Y))


@pytest.mark.parametrize("estimator", [*small_classifiers(), GridSearchCV(adaboost(), {})])
def test_an_unfitted_estimator_is_refused(estimator):
    with pytest.raises(KozaError, match=f"{type(estimator).__name__}: it is not fitted"):
        koza.load(estimator)


def test_an_estimator_whose_fit_failed_is_refused():
    for estimator in (GradientBoostingClassifier(), RandomForestClassifier(), adaboost()):
        with pytest.raises(ValueError):
            estimator.fit(X, X[:, 0])
        with pytest.raises(KozaError, match="it is not fitted"):
            koza.load(estimator)


@pytest.mark.parametrize("kind", [HistGradientBoostingRegressor, DecisionTreeRegressor])
def test_doubles_and_timestamps_are_compared_as_in_the_source(kind):
    random = np.random.default_rng(0)
    time, mass = 1_700_000_000 + random.integers(3000, size=300), 91 + 1e-6 * random.random(300)
    table = pd.DataFrame({"time": time, "mass": mass})
    estimator = kind(max_depth=4, random_state=0).fit(table, time % 200 + 1e8 * (mass - 91))
    model = assert_read_exactly(estimator, table.to_numpy())
    assert_same_scores(model.predict(table), estimator.predict(table), 1e-12)
    assert model.takes_doubles == (kind is HistGradientBoostingRegressor)


def test_an_event_one_double_beside_a_cut_takes_its_own_side():
    estimator = HistGradientBoostingRegressor(max_iter=1).fit(0.1 + 0.1 * Y[:, None], Y)
    cut = estimator._predictors[0][0].nodes["num_threshold"][0]
    events = np.array([[cut], [np.nextafter(cut, 1)]])
    scores = koza.load(estimator).predict(events)
    assert scores[0] < scores[1]
    assert_same_scores(scores, estimator.predict(events), 1e-12)


def test_a_perceptron_takes_doubles():
    estimator = fitted(MLPRegressor(hidden_layer_sizes=(4,), max_iter=3), X.astype(float), Y)
    events = X + np.float64(1e-8)
    assert_same_scores(koza.load(estimator).predict(events), estimator.predict(events), 1e-13)


@settings(max_examples=12)
@given(drawn=st.data(), task=st.sampled_from([*CLASSIFYING, "regression"]), with_nan=st.booleans())
def test_categories_are_taken_by_value_and_unseen_ones_as_missing(drawn, task, with_nan):
    data, estimator = drawn.draw(datasets(task)), drawn.draw(support.histogram_boostings(task))
    # Release 1.3 takes only codes.
    values = [0, 1, 3, 4, 7, 40] if RELEASE < (1, 4) else [-211, -11, 0.5, 4, 5, 2212]
    flavour = np.take(values, data.y.argsort().argsort() // 20 * 5 % 6).astype(float)
    if with_nan:
        flavour[::9] = np.nan
    events = np.column_stack([data.X, flavour, np.arange(len(flavour)) % 3])
    estimator.set_params(categorical_features=np.arange(events.shape[1]) >= data.X.shape[1])
    fitted(estimator.set_params(max_bins=255, min_samples_leaf=2), events, data.y)
    events = events[:24].repeat(len(asked := [*values, 2, 6, 100, -1, np.nan]), axis=0)
    events[:, -2] = np.resize(asked, len(events))
    assert isinstance(assert_read_exactly(estimator, events), Forest)


def test_categories_that_are_text_are_refused_where_the_release_takes_them():
    table = pd.DataFrame({"pt": X[:, 0], "flavour": np.where(Y, "b", "c")})
    estimator = HistGradientBoostingClassifier(max_iter=2, categorical_features=[1])
    with pytest.raises(KozaError if RELEASE >= (1, 4) else ValueError, match=r"'c'|'b'"):
        koza.load(estimator.fit(table, Y))


def test_a_single_tree_with_categorical_splits_is_refused():
    tree = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    tree.is_categorical_ = np.array([False, True, False, False])  # as in releases that have them
    with pytest.raises(KozaError, match="categorical splits, here on 1"):
        koza.load(tree)


@pytest.mark.parametrize(
    ("labels", "cause"), [(0 * Y, "one class only"), (np.column_stack([Y, Y]), "several targets")]
)
def test_a_classifier_needs_one_target_with_several_classes(labels, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(RandomForestClassifier(2).fit(X, labels))


def test_samme_r_is_refused_by_a_release_that_would_score_it_otherwise(monkeypatch):
    estimator = fitted(adaboost(), X, Y)
    estimator.algorithm = "SAMME.R"  # as in a pickle from an older release
    monkeypatch.setattr("koza.frameworks.sklearn.boosting.RELEASE", (1, 6, 0))
    with pytest.raises(KozaError, match="convert it with the release that trained it"):
        koza.load(estimator)
