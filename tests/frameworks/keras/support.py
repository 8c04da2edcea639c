"""Keras 3 and tf-keras side by side: small models, and each way to save them."""

import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf

import koza
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.support import assert_same_scores

with warnings.catch_warnings(action="ignore"):
    import tf_keras

TOLERANCE = 1e-5
FORMS = [".keras", ".h5", ".json"]

both_kerases = pytest.mark.parametrize("K", [keras, tf_keras], ids=["keras3", "keras2"])
# Keras 3's variables lag behind numpy 2, and tf-keras frowns on its own HDF5 files.
ignore_keras_warnings = pytest.mark.filterwarnings(
    "ignore:__array__ implementation doesn't accept a copy:DeprecationWarning",
    "ignore:You are saving your model as an HDF5 file",
    "ignore:.*does not support masking",
)
with_quick_files = [ignore_keras_warnings, pytest.mark.usefixtures("hdf5_in_process")]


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


def heads_of(model, arrays):
    """Call Keras with an array for each input, and flatten each of its outputs."""
    given = tf.nest.pack_sequence_as(model.input, list(map(tf.constant, arrays)))
    return [np.reshape(head, (len(arrays[0]), -1)) for head in tf.nest.flatten(model(given))]


def draw_inputs(model, count=24, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(count, *x.shape[1:])).astype(np.float32) for x in model.inputs]


def as_rows(arrays):
    return np.hstack([array.reshape(len(array), -1) for array in arrays])


def assert_heads_agree(model, folder, forms=(), arrays=None, with_original=False):
    """Compare head by head, so that a large one hides no other, live and from each file."""
    arrays = arrays or draw_inputs(model)
    heads = heads_of(model, arrays)
    ends = np.cumsum([head.shape[1] for head in heads])
    for given, options in [(model, {}), *(saved(model, folder, form) for form in forms)]:
        source = read_source(given, Options(**options))
        scorers = [source.model.predict] + ([source.original().score] if with_original else [])
        for score in scorers:
            scores = score(as_rows(arrays))
            assert scores.shape[1] == ends[-1]
            for index, part in enumerate(np.split(scores, ends[:-1], axis=1)):
                try:
                    assert_same_scores(part, heads[index], TOLERANCE)
                except AssertionError as error:
                    error.add_note(f"in head {index} of {given}")
                    raise
    return source.model


def functional(K, body, *shapes):
    inputs = [K.Input(shape) for shape in shapes or [(3,)]]
    return randomised(K.Model(inputs if len(inputs) > 1 else inputs[0], body(K.layers, *inputs)))


def assert_refused(cause, *sources, **options):
    for source in sources:
        with pytest.raises(koza.KozaError, match=cause):
            koza.load(source, **options)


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
