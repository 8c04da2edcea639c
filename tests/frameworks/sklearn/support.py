"""These strategies draw scikit-learn's estimators, which are then held to their own methods."""

import warnings
from contextlib import contextmanager

import numpy as np
from hypothesis import strategies as st
from sklearn import ensemble, tree
from sklearn.base import is_classifier
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

import koza
from koza.sources.reading import read_source
from koza.spec.options import Options
from koza.validation.probes import make_probes
from tests.support import assert_same_scores

SEEDS = st.integers(0, 1000)
_COUNTS = st.integers(1, 6)
_DEPTHS = st.sampled_from([1, 2, 4, None])
_RATES = st.sampled_from([0.05, 0.5, 1.0])
# Where there is a choice, since release 1.6 warns of any value and later ones have no such option.
ALGORITHMS = (
    [{"algorithm": "SAMME"}, {"algorithm": "SAMME.R"}]
    if hasattr(ensemble.AdaBoostClassifier, "_boost_real")
    else [{}]
)


def _builds(module, stem, task, **parameters):
    kind = "Classifier" if task in ("binary", "multiclass") else "Regressor"
    return st.builds(getattr(module, stem + kind), random_state=SEEDS, **parameters)


def single_trees(task):
    shape = {
        "max_depth": _DEPTHS,
        "min_samples_leaf": st.sampled_from([1, 1, 7]),
        "max_leaf_nodes": st.sampled_from([None, None, 9]),
        "ccp_alpha": st.sampled_from([0.0, 0.0, 0.005]),
    }
    return st.one_of(_builds(tree, stem, task, **shape) for stem in ("DecisionTree", "ExtraTree"))


def forests(task):
    shape = {"n_estimators": _COUNTS, "max_depth": _DEPTHS, "bootstrap": st.booleans()}
    return st.one_of(
        _builds(ensemble, stem, task, **shape) for stem in ("RandomForest", "ExtraTrees")
    )


def bagged_trees(task):
    return _builds(
        ensemble,
        "Bagging",
        task,
        estimator=st.none() | single_trees(task),
        n_estimators=_COUNTS,
        max_samples=st.sampled_from([40, 100]),
        max_features=st.sampled_from([0.6, 1.0]),
        bootstrap_features=st.booleans(),
    )


@st.composite
def adaboosts(draw, task):
    member = tree.DecisionTreeClassifier(max_depth=draw(_DEPTHS))
    return ensemble.AdaBoostClassifier(
        member,
        n_estimators=draw(_COUNTS),
        learning_rate=draw(_RATES),
        random_state=draw(SEEDS),
        **draw(st.sampled_from(ALGORITHMS)),
    )


def adaboost_medians(_):
    member = _DEPTHS.map(lambda depth: tree.DecisionTreeRegressor(max_depth=depth))
    loss = st.sampled_from(["linear", "square", "exponential"])
    shape = {"estimator": member, "n_estimators": st.integers(1, 30), "learning_rate": _RATES}
    return _builds(ensemble, "AdaBoost", "regression", loss=loss, **shape)


def linear_models(task):
    if task in ("binary", "multiclass"):
        # Later releases dropped these two ways to choose between a softmax and one against rest.
        has_choice = "multi_class" in LogisticRegression().get_params()
        kinds = [{"multi_class": each} for each in ("ovr", "multinomial")] if has_choice else []
        return st.sampled_from([{}, *kinds]).map(
            lambda kind: LogisticRegression(max_iter=5, **kind)
        )
    kinds = LinearRegression, Ridge, Lasso
    return st.one_of(st.builds(kind, fit_intercept=st.booleans()) for kind in kinds)


def gradient_boostings(task):
    losses = {
        "binary": ["log_loss", "exponential"],
        "multiclass": ["log_loss"],
        "regression": ["squared_error", "absolute_error", "huber", "quantile"],
    }
    return _builds(
        ensemble,
        "GradientBoosting",
        task,
        loss=st.sampled_from(losses[task]),
        n_estimators=_COUNTS,
        learning_rate=_RATES,
        max_depth=_DEPTHS,
        init=st.sampled_from([None, "zero"]),
        subsample=st.sampled_from([0.6, 1.0]),
        n_iter_no_change=st.sampled_from([None, 1]),
    )


def histogram_boostings(task):
    losses = ["squared_error", "absolute_error", "poisson", "gamma", "quantile"]
    regression = {"loss": st.sampled_from(losses), "quantile": st.just(0.3)}
    return _builds(
        ensemble,
        "HistGradientBoosting",
        task,
        max_iter=_COUNTS,
        learning_rate=st.sampled_from([0.05, 0.5]),
        max_depth=_DEPTHS,
        max_bins=st.sampled_from([8, 255]),
        min_samples_leaf=st.sampled_from([2, 20]),
        early_stopping=st.booleans(),
        n_iter_no_change=st.just(1),
        **(regression if task == "regression" else {}),
    )


def perceptrons(task):
    return st.builds(
        MLPClassifier if task in ("binary", "multiclass") else MLPRegressor,
        hidden_layer_sizes=st.lists(st.integers(1, 8), max_size=3).map(tuple),
        activation=st.sampled_from(["identity", "logistic", "tanh", "relu"]),
        max_iter=st.just(3),
        random_state=SEEDS,
    )


@contextmanager
def quietly():
    """Hush scikit-learn's advice on tiny models and odd data."""
    with warnings.catch_warnings():
        for category in (UserWarning, DeprecationWarning, FutureWarning, RuntimeWarning):
            warnings.simplefilter("ignore", category)
        yield


def fitted(estimator, X, y, weights=None):
    with quietly():
        return estimator.fit(X, y, **({} if weights is None else {"sample_weight": weights}))


def own_scores(estimator, events):
    with quietly():
        if not is_classifier(estimator):
            return estimator.predict(events)
        probabilities = estimator.predict_proba(events)
    return probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities


def takes_nan(estimator, event):
    """Tell for each input whether the estimator scores the event with NaN there."""
    answers = []
    for is_chosen in np.eye(len(event), dtype=bool):
        try:
            own_scores(estimator, np.where(is_chosen, np.nan, event).astype(event.dtype)[None])
            answers.append(True)
        except ValueError:
            answers.append(False)
    return answers


def assert_read_exactly(estimator, X, table=lambda events: events, **options):
    """koza gives the estimator's scores on `X`, and on all probe events that have one."""
    model, dtype = koza.load(estimator, **options), options.get("dtype", "float64")
    types = {"float32", dtype}
    probes = [make_probes(model, n_spread=60, dtype=each).events for each in sorted(types)]
    events = np.concatenate([X, *probes], dtype=dtype)
    expected = read_source(estimator, Options(**options)).original().score(events)
    is_scored = np.isfinite(expected).all(axis=1)
    assert is_scored[: len(X)].all()
    events, expected = events[is_scored], expected[is_scored]
    assert_same_scores(expected, own_scores(estimator, table(events.copy())), model.tolerance)
    assert_same_scores(model.predict(events), expected, model.tolerance)
    return model
