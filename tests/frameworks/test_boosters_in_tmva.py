"""XGBoost and LightGBM against the real TMVA::Reader, event by event."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import koza
from tests.frameworks.categorical import PDG_IDS, categorical_events, with_odd_values
from tests.frameworks.strategies import SENTINEL
from tests.support import names, toy_events

X, CLASSES = toy_events(300, n_classes=3)
X[:, 3] = np.round(X[:, 3])
IS_SIGNAL = CLASSES == 0
TARGET = X[:, 0] * X[:, 1] + 5
IS_GAP = np.random.default_rng(0).random(X.shape) < 0.2
WITH_NAN, WITH_SENTINEL = (np.where(IS_GAP, np.float32(token), X) for token in (np.nan, SENTINEL))

XGB = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1}
LGBM = {"n_estimators": 8, "num_leaves": 10, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
RANDOM_FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}

# The model, its training events and labels, and the number that stands for missing in TMVA.
CASES = {
    "xgboost dart": (
        xgboost.XGBClassifier(booster="dart", rate_drop=0.3, **XGB),
        X,
        IS_SIGNAL,
        None,
    ),
    "xgboost margin": (
        xgboost.XGBClassifier(objective="binary:logitraw", **XGB),
        X,
        IS_SIGNAL,
        "none",
    ),
    "xgboost multiclass": (xgboost.XGBClassifier(num_parallel_tree=2, **XGB), X, CLASSES, "none"),
    "xgboost regression": (xgboost.XGBRegressor(**XGB), WITH_NAN, TARGET, SENTINEL),
    "xgboost sentinel": (
        xgboost.XGBClassifier(missing=SENTINEL, **XGB),
        WITH_SENTINEL,
        IS_SIGNAL,
        None,
    ),
    "lightgbm sigmoid": (lightgbm.LGBMClassifier(sigmoid=0.7, **LGBM), X, IS_SIGNAL, None),
    "lightgbm multiclass": (lightgbm.LGBMClassifier(**LGBM), WITH_NAN, CLASSES, SENTINEL),
    "lightgbm forest": (lightgbm.LGBMRegressor(**RANDOM_FOREST, **LGBM), X, TARGET, None),
    "lightgbm zero": (lightgbm.LGBMClassifier(zero_as_missing=True, **LGBM), X, IS_SIGNAL, 0),
}


def assert_valid_in_tmva(model, path, events, missing):
    koza.convert(model, path, names(4), missing=missing)
    report = koza.validate(model, path, events, scorer="native", missing=missing)
    assert report.passed and report.native, report


@pytest.mark.parametrize("case", CASES)
def test_live_models(case, tmp_path):
    model, events, labels, missing = CASES[case]
    as_given = WITH_SENTINEL if events is WITH_NAN else events
    assert_valid_in_tmva(model.fit(events, labels), tmp_path / "bdt.xml", as_given, missing)


def test_a_saved_model_that_learned_from_missing_values(tmp_path):
    model = xgboost.XGBClassifier(missing=SENTINEL, **XGB).fit(WITH_SENTINEL, IS_SIGNAL)
    model.save_model(saved := tmp_path / "model.ubj")
    assert_valid_in_tmva(saved, tmp_path / "bdt.xml", WITH_SENTINEL, SENTINEL)


def test_nan_gets_no_score_from_a_classifier_that_was_not_asked_about_it(tmp_path):
    model = xgboost.XGBClassifier(**XGB).fit(X, IS_SIGNAL)
    koza.convert(model, path := tmp_path / "bdt.xml", names(4))
    np.testing.assert_array_equal(
        np.isnan(koza.load(path).predict(WITH_NAN)[:, 0]), IS_GAP.any(axis=1)
    )


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(enable_categorical=True, **XGB),
        lightgbm.LGBMClassifier(min_data_per_group=5, **LGBM),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_categories_become_ranges_of_cuts(model, tmp_path):
    events, target = categorical_events(0, PDG_IDS)
    table = pd.DataFrame(events, columns=names(4))
    model.fit(table.astype({names(4)[1]: int}).astype({names(4)[1]: "category"}), target > 0)
    given = np.nan_to_num(with_odd_values(events), nan=SENTINEL, posinf=1e9, neginf=-1e9)
    assert_valid_in_tmva(model, tmp_path / "bdt.xml", given, SENTINEL)


@pytest.mark.parametrize(
    ("model", "events", "labels", "cause"),
    [
        (xgboost.XGBClassifier(**XGB), WITH_NAN, IS_SIGNAL, "missing="),
        (xgboost.XGBRegressor(**XGB), X, TARGET, 'may have learned .* missing="none"'),
        (xgboost.XGBClassifier(**XGB), X, CLASSES, 'may have learned .* missing="none"'),
        (lightgbm.LGBMClassifier(**LGBM), WITH_NAN, IS_SIGNAL, "missing="),
        (xgboost.XGBRegressor(objective="count:poisson", **XGB), X, CLASSES, "log link"),
        (lightgbm.LGBMClassifier(objective="multiclassova", **LGBM), X, CLASSES, "TMVA"),
    ],
)
def test_what_tmva_cannot_express_is_refused(model, events, labels, cause, tmp_path):
    with pytest.raises(koza.KozaError, match=cause):
        koza.convert(model.fit(events, labels), tmp_path / "bdt.xml", names(4))
    assert not list(tmp_path.iterdir())
