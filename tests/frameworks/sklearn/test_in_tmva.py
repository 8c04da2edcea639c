"""The real TMVA::Reader scores freshly trained and converted estimators."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import koza
from koza import KozaError, formats
from tests.frameworks.strategies import SENTINEL
from tests.support import assert_same_scores, names, toy_events

X, Y = toy_events(300)
X = X * np.float32([1e5, 1e-4, 1, 3])
X[:, 3] = X[:, 3].round()
VARIABLES = [*names(3), ("nTracks", "I")]
THREE_CLASSES = Y + (X[:, 2] > 0)
TARGET = np.exp(X[:, 2] / 2) + Y
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, len(X))
WITH_NAN = np.where((X.std(axis=0) < X) & (Y == 1)[:, None], np.nan, X)
WITH_SENTINELS = np.nan_to_num(WITH_NAN, nan=SENTINEL)


def adaboost(depth):
    return ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=20)


def gradient(**parameters):
    return ensemble.GradientBoostingClassifier(**{"n_estimators": 12, **parameters})


def histogram():
    return ensemble.HistGradientBoostingClassifier(max_iter=8)


def case(name, estimator, labels=Y, events=X, fit=None, **options):
    return pytest.param(estimator, events, labels, fit or {}, options, id=name)


def seeded(estimator):
    seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
    return estimator.set_params(**dict.fromkeys(seeds, 0))


@pytest.mark.parametrize(
    ("estimator", "events", "labels", "fit", "options"),
    [
        case("AdaBoost, stumps, booleans", adaboost(1), Y == 1, fit={"sample_weight": WEIGHTS}),
        case("AdaBoost, deep, text", adaboost(7), np.where(Y, "ttH", "ttbar"), signal="ttH"),
        case("AdaBoost, multiclass", adaboost(2), THREE_CLASSES),
        case("gradient, weights, -1 and 1", gradient(), 2 * Y - 1, fit={"sample_weight": WEIGHTS}),
        case(
            "gradient, exponential, zero, deep, text",
            gradient(loss="exponential", init="zero", max_depth=None),
            np.where(Y, "signal", "ttbar"),
        ),
        case("gradient, early stop", gradient(n_estimators=99, n_iter_no_change=1, max_depth=1)),
        case("gradient, one node", gradient(min_samples_split=999), THREE_CLASSES > 0),
        case("gradient, multiclass", gradient(), THREE_CLASSES),
        case("gradient, regression", ensemble.GradientBoostingRegressor(n_estimators=9), TARGET),
        case("histogram, NaN", histogram(), events=WITH_NAN, missing=SENTINEL),
        case("random forest, signal first", ensemble.RandomForestClassifier(5), signal=0),
        case("extra trees, regression", ensemble.ExtraTreesRegressor(4), TARGET),
        case("bagging", ensemble.BaggingClassifier(max_features=3)),
        case("single tree", DecisionTreeRegressor(max_depth=6), TARGET),
        case(
            "scalers",
            make_pipeline(
                make_column_transformer((StandardScaler(), [3, 0]), (MinMaxScaler(), [1])),
                histogram(),
            ),
            dtype="float64",
        ),
        case(
            "imputer",
            make_pipeline(SimpleImputer(missing_values=SENTINEL), StandardScaler(), gradient()),
            events=WITH_SENTINELS,
            dtype="float32",
        ),
        case(
            "monotone steps and an encoder",
            make_pipeline(
                make_column_transformer(
                    (FunctionTransformer(np.arcsinh), [0]),
                    (QuantileTransformer(n_quantiles=30, output_distribution="normal"), [1]),
                    (PowerTransformer(), [2]),
                    (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [3]),
                ),
                gradient(),
            ),
            dtype="float32",
        ),
        case(
            "calibrated categories",
            CalibratedClassifierCV(
                histogram().set_params(categorical_features=[3]), ensemble=False
            ),
        ),
    ],
)
def test_tmva_gives_the_estimator_s_scores(estimator, events, labels, fit, options, tmp_path):
    seeded(estimator).fit(events, labels, **fit)
    path = koza.convert(estimator, tmp_path / "bdt.xml", VARIABLES, **options).path
    events = np.nan_to_num(events, nan=SENTINEL)
    report = koza.validate(estimator, path, events, scorer="native", variables=VARIABLES, **options)
    assert report.passed and report.native, report


def test_the_call_of_sktmva_gives_half_the_decision_function(tmp_path):
    estimator = seeded(adaboost(3)).fit(X, 2 * Y - 1)
    koza.convert_bdt_sklearn_tmva(estimator, [(name, "F") for name in names(4)], tmp_path / "a.xml")
    scores = formats.by_name("tmva").native(tmp_path / "a.xml").score(X)
    assert_same_scores(scores, estimator.decision_function(X) / 2, 1e-6)


@pytest.mark.parametrize(
    ("estimator", "events", "labels", "cause"),
    [
        (ensemble.RandomForestClassifier(3), X, THREE_CLASSES, "TMVA"),
        (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=3), X, TARGET, "TMVA"),
        (histogram(), WITH_NAN, Y, "missing="),
        (make_pipeline(SimpleImputer(), gradient()), WITH_NAN, Y, "missing="),
    ],
)
def test_what_tmva_cannot_express_is_refused_for_it_alone(
    estimator, events, labels, cause, tmp_path
):
    estimator.fit(events, labels)
    with pytest.raises(KozaError, match=cause):
        koza.convert(estimator, tmp_path / "bdt.xml", VARIABLES)
    assert not list(tmp_path.iterdir())
    assert koza.convert(estimator, tmp_path / "bdt.h", VARIABLES).path.exists()
