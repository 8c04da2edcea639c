"""Keras 3 and tf-keras side by side: small models, and each way to save them."""

import warnings

import keras
import numpy as np
import pytest

from koza.frameworks.keras import hdf5, unpack_hdf5

with warnings.catch_warnings(action="ignore"):
    import tf_keras

TOLERANCE = 1e-5
FORMS = [".keras", ".h5", ".json"]

both_kerases = pytest.mark.parametrize("K", [keras, tf_keras], ids=["keras3", "keras2"])
# Keras 3's variables lag behind numpy 2, and tf-keras frowns on its own HDF5 files.
ignore_keras_warnings = pytest.mark.filterwarnings(
    "ignore:__array__ implementation doesn't accept a copy:DeprecationWarning",
    "ignore:You are saving your model as an HDF5 file",
)


def read_hdf5_in_process(monkeypatch):
    """For tests that read sound files by the hundred, where a process for each is too slow."""

    def read(content):
        return hdf5.Contents(*unpack_hdf5.unpack(content, hdf5.unpacked_limit(content)))

    monkeypatch.setattr(hdf5, "read", read)


def chain(K, *layers, shape=(3,), functional=False):
    if not functional:
        return K.Sequential([K.Input(shape), *layers])
    values = inputs = K.Input(shape)
    for layer in layers:
        values = layer(values)
    return K.Model(inputs, values)


def randomised(model, seed=0):
    """As if trained: no weight keeps its initial value, and variances stay positive."""
    random = np.random.default_rng(seed)
    for weight in model.weights:
        if "variance" in weight.name:
            weight.assign(random.uniform(0.3, 2, weight.shape))
        elif "count" not in weight.name:
            weight.assign(random.normal(0, 0.6, weight.shape))
    for layer in model._flatten_layers():
        if type(layer).__name__ == "Normalization":
            layer.finalize_state()
    return model


def predict_of(model):
    return lambda events: np.asarray(model(events.reshape(-1, *model.input_shape[1:])))


def saved(model, folder, form):
    """The path, and the options that go with it."""
    path = folder / f"model{form}"
    if form != ".json":
        model.save(str(path))
        return path, {}
    weights_file = folder / ("model.weights.h5" if isinstance(model, keras.Model) else "weights.h5")
    path.write_text(model.to_json())
    model.save_weights(str(weights_file))
    return path, {"weights_file": weights_file}
