import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

import koza
from koza import KozaError
from koza.frameworks.sklearn.estimators import RELEASE
from koza.model import Forest, ScoreKind
from tests.frameworks.sklearn import support
from tests.frameworks.sklearn.support import assert_read_exactly, fitted
from tests.support import assert_same_scores, names, toy_events

X, Y = toy_events(150)
X = X + np.random.default_rng(0).normal(0, 1e-3, X.shape)
LABELS = {"binary": Y, "multiclass": Y + (X[:, 2] > 0), "regression": np.exp(X[:, 0] / 2) + Y}
TARGET = LABELS["regression"]
CLASSIFYING = ["binary", "multiclass"]
METHODS = ["sigmoid", "isotonic", *["temperature"] * (RELEASE >= (1, 8))]


def members(task):
    kinds = [
        support.gradient_boostings,
        support.histogram_boostings,
        support.forests,
        support.perceptrons,
        support.linear_models,
        support.adaboost_medians if task == "regression" else support.adaboosts,
    ]
    lightgbm = LGBMRegressor if task == "regression" else LGBMClassifier
    plain = st.one_of(
        *(kind(task) for kind in kinds),
        st.builds(lightgbm, n_estimators=st.just(3), n_jobs=st.just(1), verbose=st.just(-1)),
    )
    return plain | plain.map(lambda last: make_pipeline(StandardScaler(), last))


def boosted():
    return GradientBoostingClassifier(n_estimators=8, random_state=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("task", CLASSIFYING)
@settings(max_examples=8)
@given(drawn=st.data(), ensemble=st.booleans())
def test_calibration(task, method, drawn, ensemble):
    member = drawn.draw(members(task))
    calibrated = CalibratedClassifierCV(member, method=method, cv=2, ensemble=ensemble)
    assert_read_exactly(fitted(calibrated, X, LABELS[task]), X, dtype="float64")


@pytest.mark.parametrize("task", CLASSIFYING)
@pytest.mark.parametrize(
    "member",
    [
        XGBClassifier(n_estimators=5),
        LinearSVC(),
        OneVsRestClassifier(boosted().set_params(loss="exponential")),
        LGBMClassifier(n_estimators=3, sigmoid=0.5, verbose=-1),
    ],
    ids=lambda member: type(member).__name__,
)
def test_calibration_takes_the_member_s_margin_if_it_has_one(member, task):
    assert_read_exactly(fitted(CalibratedClassifierCV(member, cv=2), X, LABELS[task]), X)


def test_one_sigmoid_calibration_of_boosted_trees_is_a_forest():
    model = assert_read_exactly(CalibratedClassifierCV(boosted(), ensemble=False).fit(X, Y), X)
    assert isinstance(model, Forest)
    assert model.score is ScoreKind.BOOSTED
    assert model.origin.kind == "CalibratedClassifierCV of GradientBoostingClassifier"


@pytest.mark.parametrize("task", LABELS)
@settings(max_examples=8)
@given(drawn=st.data(), weights=st.sampled_from([None, [1, 5, 2.5]]))
def test_voting(task, drawn, weights):
    voters = [("a", drawn.draw(members(task))), ("b", "drop"), ("c", drawn.draw(members(task)))]
    if task == "regression":
        voting = VotingRegressor(voters, weights=weights)
    else:
        voting = VotingClassifier(voters, voting="soft", weights=weights)
    assert_read_exactly(fitted(voting, X, LABELS[task]), X, dtype="float64")


def test_an_average_of_sums_of_trees_is_a_forest():
    voters = [
        ("double", HistGradientBoostingRegressor(max_iter=3)),
        ("single", RandomForestRegressor(3, random_state=0)),
    ]
    voting = VotingRegressor(voters, weights=[1, 3]).fit(X, TARGET)
    assert isinstance(assert_read_exactly(voting, X), Forest)


@pytest.mark.parametrize("task", CLASSIFYING)
@settings(max_examples=6)
@given(member=members("binary"))
def test_one_against_rest(task, member):
    assert_read_exactly(fitted(OneVsRestClassifier(member), X, LABELS[task]), X, dtype="float64")


def test_one_against_rest_with_several_labels_an_event():
    estimator = OneVsRestClassifier(boosted()).fit(X, np.column_stack([Y, X[:, 0] > 0]))
    model = koza.load(estimator)
    assert (model.score, model.classes) == (ScoreKind.OUTPUTS, ())
    assert_same_scores(model.predict(X), estimator.predict_proba(X), 1e-12)


@pytest.mark.parametrize(
    "transformer",
    [
        None,
        FunctionTransformer(np.log, np.exp),
        FunctionTransformer(np.log1p, np.expm1),
        make_pipeline(FunctionTransformer(np.sqrt, np.square), MinMaxScaler(), RobustScaler()),
        QuantileTransformer(n_quantiles=20),
        QuantileTransformer(n_quantiles=20, output_distribution="normal"),
        PowerTransformer(),
        PowerTransformer("box-cox"),
        make_pipeline(StandardScaler(), PowerTransformer(standardize=False)),
    ],
    ids=str,
)
@pytest.mark.parametrize("member", [GradientBoostingRegressor(n_estimators=9), LinearRegression()])
def test_a_transformed_target(member, transformer):
    estimator = TransformedTargetRegressor(member, transformer=transformer)
    assert_read_exactly(fitted(estimator, X, TARGET), X)


def test_members_may_pick_columns_by_name_and_the_signal_may_be_the_first_class():
    table = pd.DataFrame(X, columns=names(4))
    member = make_pipeline(make_column_transformer(("passthrough", ["x2", "x0"])), boosted())
    calibrated = CalibratedClassifierCV(member, cv=2).fit(table, np.where(Y, "ttH", "ttbar"))
    model = koza.load(calibrated, signal="ttH")
    assert_same_scores(model.predict(table), calibrated.predict_proba(table)[:, 0], 1e-12)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (VotingClassifier([("a", boosted())]), "hard voting"),
        (OneVsRestClassifier(GaussianNB()), "member 0: GaussianNB: koza does not support"),
        (CalibratedClassifierCV(make_pipeline(MinMaxScaler(), boosted())), 'dtype="float32"'),
        (TransformedTargetRegressor(func=np.negative, inverse_func=lambda y: -y), "is code"),
    ],
)
def test_refusals_name_the_cause(estimator, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(fitted(estimator, X, Y))


def test_a_steep_isotonic_curve_after_float32_is_refused():
    calibrated = CalibratedClassifierCV(XGBClassifier(n_estimators=30), method="isotonic")
    with pytest.raises(KozaError, match="isotonic curve is so steep"):
        koza.load(calibrated.fit(*toy_events(2000)))


@pytest.mark.parametrize(
    "kind", [CalibratedClassifierCV, OneVsRestClassifier, TransformedTargetRegressor]
)
def test_an_unfitted_wrapper_is_refused(kind):
    with pytest.raises(KozaError, match="it is not fitted"):
        koza.load(kind(LogisticRegression()))
