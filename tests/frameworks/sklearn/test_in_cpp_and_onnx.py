"""Estimators that are graphs give their scores in the compiled header and in ONNX Runtime."""

import numpy as np
import pytest
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

import koza
from tests.frameworks.sklearn.support import fitted
from tests.support import names, toy_events

X, Y = toy_events(200)
X = np.column_stack([np.exp(X[:, :3].astype(float)), np.arange(200) % 5 + 3 * Y])
THREE_CLASSES, TARGET = Y + (X[:, 2] > 1), X[:, 0] + Y


def gradient():
    return ensemble.GradientBoostingClassifier(n_estimators=6, random_state=0)


def quantiles():
    return preprocessing.QuantileTransformer(n_quantiles=20, output_distribution="normal")


def bent_and_encoded():
    return make_column_transformer(
        (quantiles(), [0, 3]),
        (preprocessing.PowerTransformer(), [1]),
        (preprocessing.FunctionTransformer(np.log), [2]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [3]),
        sparse_threshold=0,
    )


CASES = {
    "isotonic": (
        make_pipeline(
            bent_and_encoded(), CalibratedClassifierCV(gradient(), method="isotonic", cv=2)
        ),
        Y,
    ),
    "voting": (
        ensemble.VotingClassifier(
            [
                ("a", make_pipeline(bent_and_encoded(), LogisticRegression())),
                ("b", make_pipeline(PCA(2), OneVsRestClassifier(gradient()))),
                (
                    "c",
                    ensemble.HistGradientBoostingClassifier(max_iter=2, categorical_features=[3]),
                ),
            ],
            voting="soft",
        ),
        THREE_CLASSES,
    ),
    "median": (
        TransformedTargetRegressor(
            ensemble.AdaBoostRegressor(n_estimators=15, random_state=0), transformer=quantiles()
        ),
        TARGET,
    ),
}


@pytest.mark.parametrize("suffix", [".h", ".onnx"])
@pytest.mark.parametrize("case", CASES)
def test_written_files_give_the_estimator_s_scores(case, suffix, tmp_path):
    estimator, labels = CASES[case]
    options = {"variables": names(4), "dtype": "float64"}
    fitted(estimator, X, labels)
    path = koza.convert(estimator, tmp_path / f"model{suffix}", check=False, **options).path
    report = koza.validate(estimator, path, X, scorer="native", **options)
    assert report.passed and report.native, report
