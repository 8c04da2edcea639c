import warnings

import numpy as np
import pandas as pd
import pytest
from hep_ml import losses
from hep_ml.gradientboosting import UGradientBoostingClassifier, UGradientBoostingRegressor
from hep_ml.reweight import BinsReweighter, FoldingReweighter, GBReweighter
from hep_ml.uboost import uBoostBDT, uBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import koza
from koza import KozaError
from koza.model import Forest
from tests.frameworks.sklearn.support import SEEDS, quietly
from tests.frameworks.strategies import datasets
from tests.frameworks.support import assert_scores_as
from tests.support import assert_same_scores, toy_events

X, Y = toy_events(200)
TABLE = pd.DataFrame(X, columns=["mass", "pt", "eta", "d0"])
TRAINED = ["d0", "pt", "eta"]
UNIFORM = {"uniform_features": ["mass"], "uniform_label": 0}
ALGORITHMS = st.sampled_from(["SAMME", "SAMME.R"])
DEPTHS = st.integers(1, 4)


def assert_read_exactly(estimator, method="predict_proba"):
    def predict(events):
        with quietly():
            scores = getattr(estimator, method)(pd.DataFrame(events, columns=TRAINED))
        return scores.reshape(len(events), -1)[:, -1]

    model = assert_scores_as(predict, estimator, 1e-12, TABLE[TRAINED].to_numpy())
    assert model.variables == TRAINED
    return model


def reweighter(**parameters):
    return GBReweighter(5, min_samples_leaf=5, gb_args={"random_state": 0}, **parameters)


def uboost(kind=uBoostClassifier, depth=2, **parameters):
    shape = {"n_estimators": 4, "n_neighbors": 10, "random_state": 0, "train_features": TRAINED}
    member = {"base_estimator": DecisionTreeClassifier(max_depth=depth)}
    steps = {"efficiency_steps": 3} if kind is uBoostClassifier else {}
    with quietly():
        warnings.simplefilter("ignore", ResourceWarning)  # hep_ml leaves its thread pool open
        return kind(**UNIFORM, **shape, **steps, **{**member, **parameters}).fit(TABLE, Y)


@settings(max_examples=8)
@given(data=datasets("binary"), depth=DEPTHS)
def test_a_reweighter_gives_its_weights(data, depth):
    estimator = reweighter(max_depth=depth).fit(data.X[data.y == 0], data.X[data.y == 1])
    assert isinstance(assert_scores_as(estimator.predict_weights, estimator, 1e-12, data.X), Forest)


@settings(max_examples=8)
@given(
    loss=st.sampled_from(
        [
            losses.LogLossFunction(),
            losses.AdaLossFunction(),
            losses.BinFlatnessLossFunction(**UNIFORM, n_bins=3),
            losses.KnnAdaLossFunction(**UNIFORM, knn=5),
        ]
    ),
    depth=DEPTHS,
    update_tree=st.booleans(),
    seed=SEEDS,
)
def test_uniform_gradient_boosting(loss, depth, update_tree, seed):
    shape = {"max_depth": depth, "update_tree": update_tree, "random_state": seed}
    estimator = UGradientBoostingClassifier(loss, 5, subsample=0.7, train_features=TRAINED, **shape)
    with quietly():
        estimator.fit(TABLE, Y)
    assert isinstance(assert_read_exactly(estimator), Forest)


def test_a_gradient_boosted_regression():
    estimator = UGradientBoostingRegressor(losses.MSELossFunction(), 5, train_features=TRAINED)
    assert_read_exactly(estimator.fit(TABLE, 3 + X[:, 1]), "predict")


@pytest.mark.parametrize("kind", [uBoostBDT, uBoostClassifier])
@settings(max_examples=5)
@given(depth=DEPTHS, algorithm=ALGORITHMS)
def test_uboost(kind, depth, algorithm):
    assert_read_exactly(uboost(kind, depth, algorithm=algorithm))


@pytest.mark.parametrize("suffix", [".h", ".onnx", ".xml"])
def test_written_files_give_the_source_s_scores(suffix, tmp_path):
    estimator = uboost(uBoostBDT if suffix == ".xml" else uBoostClassifier)
    path = koza.convert(estimator, tmp_path / f"uboost{suffix}", check=False).path
    report = koza.validate(estimator, path, TABLE, scorer="native")
    assert report.passed and report.native, report


def test_folds_are_refused_and_the_remedy_works():
    folded = FoldingReweighter(reweighter(), random_state=0).fit(X[Y == 0], X[Y == 1])
    with pytest.raises(KozaError, match=r"no file can know that fold; pass its \.reweighters"):
        koza.load(folded)
    model = koza.load(folded.reweighters, fold_by="event", variables=list(TABLE))
    weights = model.predict(TABLE.assign(event=np.arange(len(X))))
    for index, fold in enumerate(folded.reweighters):
        assert_same_scores(weights[index::2], fold.predict_weights(X[index::2]), 1e-12)


class Capped(GBReweighter):
    def predict_weights(self, original, original_weight=None):
        return super().predict_weights(original, original_weight).clip(max=2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (reweighter, "GBReweighter: it is not fitted"),
        (BinsReweighter, "BinsReweighter: koza does not support this"),
        (Capped, "overrides GBReweighter.predict_weights"),
        (lambda: uboost(smoothing=0), "without smoothing"),
        (lambda: uboost(uBoostBDT, base_estimator=GaussianNB()), "its member GaussianNB"),
    ],
)
def test_refusals_name_the_cause(make, cause):
    with pytest.raises(KozaError, match=cause):
        koza.load(make())
