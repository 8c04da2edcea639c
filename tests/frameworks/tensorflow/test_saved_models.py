import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import koza
from koza import KozaError
from tests.frameworks.tensorflow.support import events, placeholder, v1, weights
from tests.support import assert_same_scores

X = events(4)


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_a_keras_export_gives_the_scores_of_keras(tmp_path, library):
    layers = library.layers
    library.utils.set_random_seed(0)
    jet, kind = library.Input((4,), name="jet"), library.Input((1,), name="kind", dtype="int32")
    hidden = layers.Concatenate()([jet, layers.Flatten()(layers.Embedding(3, 2)(kind))])
    hidden = layers.BatchNormalization(moving_mean_initializer="ones")(hidden)
    hidden = layers.LayerNormalization()(layers.Dense(5, "gelu")(layers.Dropout(0.5)(hidden)))
    network = library.Model([jet, kind], layers.Dense(3, "softmax")(hidden))
    if library is keras:
        network.export(tmp_path / "model", verbose=False)
    else:
        network.save(tmp_path / "model")
    kinds = np.arange(len(X))[:, None] % 3
    model = koza.load(tmp_path / "model")
    assert model.input_shapes == (("jet", (4,)), ("kind", (1,)))
    assert_same_scores(model.predict(np.hstack([X, kinds])), network([X, kinds]).numpy(), 1e-5)
    unknown = 3 if library is keras else -1  # Keras 3 counts a negative index from the end
    assert np.isnan(model.predict([[0, 0, 0, 0, unknown]])).all()


class Tagger(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(weights(4, 2))

    @tf.function(input_signature=[tf.TensorSpec((None, 4))])
    def score(self, x):
        logits = x @ self.kernel
        return {"x": tf.tanh(logits), "logits": logits, "label": tf.argmax(logits, 1)}


@pytest.fixture
def folder(tmp_path):
    tf.saved_model.save(Tagger(), tmp_path / "model")
    return tmp_path / "model"


def test_heads_are_those_of_the_signature(folder):
    logits = X @ weights(4, 2)
    assert_same_scores(koza.load(folder).predict(X), np.hstack([logits, np.tanh(logits)]), 1e-5)
    model = koza.load(folder / "saved_model.pb", heads=["logits"])
    assert isinstance(model, koza.Network)
    assert str(model.origin) == f"TensorFlow {tf.__version__} SavedModel"
    assert_same_scores(model.predict(X), logits, 1e-5)


def test_missing_weights_are_named(folder):
    (folder / "variables/variables.data-00000-of-00001").unlink()
    with pytest.raises(KozaError, match="missing or damaged; copy the whole folder"):
        koza.load(folder)


def test_weights_from_elsewhere_are_refused(folder):
    file = folder / "saved_model.pb"
    saved = SavedModel.FromString(file.read_bytes())
    for function in saved.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            if node.op == "RestoreV2":
                node.input[0] = node.input[1]
    file.write_bytes(saved.SerializeToString())
    with pytest.raises(KozaError, match="from outside its folder"):
        koza.load(folder)


def save_as_tensorflow_1(folder, initialiser=lambda: None):
    with tf.Graph().as_default(), v1.Session() as session:
        x, flag = placeholder(4), v1.placeholder(tf.bool, (), "flag")
        kernel = v1.Variable(weights(4, 1), use_resource=False)
        score = tf.sigmoid(tf.cond(flag, lambda: tf.nn.dropout(x, 0.5), lambda: x) @ kernel)
        session.run(kernel.initializer)
        inputs = {"jet": x, "training": flag}
        v1.saved_model.simple_save(session, str(folder), inputs, {"b": score}, initialiser())


def test_a_model_of_tensorflow_1_is_read(tmp_path):
    save_as_tensorflow_1(tmp_path / "model")
    expected = tf.sigmoid(X @ weights(4, 1)).numpy()
    assert_same_scores(koza.load(tmp_path / "model").predict(X), expected, 1e-5)


def test_an_initialiser_with_effects_is_never_run(tmp_path):
    victim = tmp_path / "written"
    save_as_tensorflow_1(tmp_path / "model", lambda: tf.io.write_file(str(victim), "text"))
    with pytest.raises(KozaError, match="does not run: WriteFile"):
        koza.load(tmp_path / "model")
    assert not victim.exists()
