import keras
import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import koza
from tests.frameworks.strategies import SENTINEL
from tests.support import assert_same_scores, names, toy_events

RAW = toy_events(200)[0] * np.float32([1e5, 1e-4, 3, 1]) + np.float32([2e5, 0, -40, 0])
WITH_SENTINELS = np.where(RAW.mean(axis=0) + RAW.std(axis=0) < RAW, np.float32(SENTINEL), RAW)


def network(n_inputs, n_outputs):
    keras.utils.set_random_seed(0)
    layers = [
        keras.Input((n_inputs,)),
        keras.layers.Rescaling(2.0, offset=-0.5),
        keras.layers.Dense(6, "tanh"),
        keras.layers.Dense(n_outputs, "sigmoid" if n_outputs == 1 else "softmax"),
    ]
    return keras.Sequential(layers)


@pytest.mark.parametrize(
    ("steps", "events", "n_outputs"),
    [
        ([StandardScaler()], RAW, 1),
        ([make_column_transformer((MinMaxScaler(), [2, 0]), (RobustScaler(), [1, 0]))], RAW, 3),
        ([StandardScaler(), PCA(3, whiten=True)], RAW, 1),
        ([SimpleImputer(missing_values=SENTINEL), StandardScaler()], WITH_SENTINELS, 1),
    ],
)
def test_a_bare_keras_model_may_end_a_pipeline(steps, events, n_outputs, tmp_path):
    preparation = make_pipeline(*steps)
    prepared = preparation.fit_transform(events)
    last = network(prepared.shape[1], n_outputs)
    pipeline = Pipeline([*preparation.steps, ("network", last)])
    expected = np.asarray(last(prepared))

    model = koza.load(pipeline, dtype="float32")
    assert model.origin.kind == "Sequential in a Pipeline"
    assert_same_scores(model.predict(events), expected, 1e-5)
    koza.convert(pipeline, tmp_path / "network.yaml", names(4))
    assert_same_scores(koza.load(tmp_path / "network.yaml").predict(events), expected, 1e-5)
