"""A name in a file means what it meant to the release that wrote the file."""

import json

import h5py
import numpy as np
import pytest

import koza
from tests.frameworks.keras.support import (
    TOLERANCE,
    assert_refused,
    both_kerases,
    chain,
    functional,
    heads_of,
    randomised,
    saved,
    tf_keras,
    with_quick_files,
)
from tests.support import assert_same_scores, toy_events

pytestmark = with_quick_files

L = tf_keras.layers
X = toy_events(20, 3)[0]


def stamped(path, **attributes):
    with h5py.File(path, "r+") as file:
        file.attrs.update(attributes)
    return path


@pytest.mark.parametrize(
    ("name", "without", "since"),
    [
        ("swish", ["2.2.4", "2.2.4-tf", "2.3.1", "2.3.0-tf"], ["2.4.0"]),
        ("leaky_relu", ["2.3.0-tf", "2.5.0"], ["2.6.0", "2.10.0"]),
        ("gelu", ["2.4.0"], ["2.5.0"]),
        ("selu", ["2.0.5"], ["2.0.6", "2.1.6-tf"]),
        ("LayerNormalization", ["2.2.4", "2.3.1"], ["2.2.4-tf"]),
        ("Identity", ["2.9.0"], ["2.12.0"]),
    ],
)
def test_a_name_from_before_the_built_in_is_the_authors_own(name, without, since, tmp_path):
    layer = L.Activation(name) if name.islower() else getattr(L, name)()
    model = randomised(chain(tf_keras, L.Dense(3), layer))
    path, _ = saved(model, tmp_path, ".h5")
    for version in without:
        cause = f"'{name}' may be its author's own in a file of Keras {version}"
        assert_refused(cause, stamped(path, keras_version=version))
    for version in since:
        scores = koza.load(stamped(path, keras_version=version)).predict(X)
        assert_same_scores(scores, model(X), TOLERANCE)


def test_a_file_that_states_no_release_may_be_from_any(tmp_path):
    path, _ = saved(chain(tf_keras, L.Dense(1, "swish")), tmp_path, ".h5")
    assert koza.load(stamped(path, keras_version="")).origin.version == ""  # modules date it
    dense = {"name": "dense", "units": 1, "activation": "swish", "batch_input_shape": [None, 3]}
    config = {"class_name": "Sequential", "config": [{"class_name": "Dense", "config": dense}]}
    assert_refused("does not state its release", stamped(path, model_config=json.dumps(config)))


@both_kerases
@pytest.mark.parametrize("name", ["swish", "leaky_relu", "relu"])
def test_a_live_function_that_only_has_the_name(K, name):
    def own(x):
        return 2 * x

    own.__name__ = name
    wrapped = K.layers.TimeDistributed(chain(K, K.layers.Activation(own)))
    models = chain(K, K.layers.Dense(1, own)), chain(K, wrapped, shape=(2, 3))
    assert_refused(f"custom activation '{name}'", *models)


def test_kernels_of_theano_are_refused(tmp_path):
    path, _ = saved(chain(tf_keras, L.Conv1D(1, 2), shape=(3, 1)), tmp_path, ".h5")
    assert_refused("Theano", stamped(path, backend="theano"))


def test_a_tiny_epsilon_that_tensorflow_used_to_raise(tmp_path):
    model = randomised(chain(tf_keras, L.BatchNormalization(epsilon=1e-7), shape=(2, 2, 8)))
    path, _ = saved(model, tmp_path, ".h5")
    assert_refused("epsilon=1e-07", stamped(path, keras_version="2.4.0"))


def test_a_layer_normalization_from_a_tutorial(tmp_path):
    path, options = saved(chain(tf_keras, L.LayerNormalization()), tmp_path, ".json")
    config = json.loads(path.read_text())
    config["config"]["layers"][1] = {"class_name": "LayerNormalization", "config": {"name": "own"}}
    path.write_text(json.dumps(config))
    assert_refused("not Keras's own LayerNormalization", path, **options)


def test_keras_1(tmp_path):
    def body(L, x):
        hidden = L.Dense(3, "hard_sigmoid", name="a")(x)
        hidden = L.BatchNormalization(epsilon=0.1, name="b")(L.Dropout(0.1)(hidden))
        return L.Dense(2, use_bias=False, name="c")(L.Concatenate()([L.Add()([x, hidden]), x]))

    def layer(name, kind, sources, **config):
        nodes = [[[source, 0, 0] for source in sources]] if sources else []
        return {"name": name, "class_name": kind, "config": config, "inbound_nodes": nodes}

    dense = {"init": "uniform", "input_dim": None, "W_regularizer": {"name": "L1L2", "l2": 0.1}}
    layers = [
        layer("x", "InputLayer", "", batch_input_shape=[None, 3], input_dtype="float32"),
        layer("a", "Dense", "x", output_dim=3, activation="hard_sigmoid", bias=True, **dense),
        layer("d", "Dropout", "a", p=0.1),
        layer("b", "BatchNormalization", "d", epsilon=0.1, mode=0, axis=-1, momentum=0.99),
        layer("s", "Merge", "xb", mode="sum", mode_type="raw", concat_axis=-1, dot_axes=-1),
        layer("j", "Merge", "sx", mode="concat", mode_type="raw", concat_axis=-1, dot_axes=-1),
        layer("c", "Dense", "j", output_dim=2, activation="linear", bias=False, **dense),
    ]
    config = {"layers": layers, "input_layers": [["x", 0, 0]], "output_layers": [["c", 0, 0]]}
    model = functional(tf_keras, body)
    path, _ = saved(model, tmp_path, ".h5")

    def written_by(version):
        text = json.dumps({"class_name": "Model", "config": config})
        return stamped(path, keras_version=version, model_config=np.bytes_(text))

    scores = koza.load(written_by("1.2.2")).predict(X)
    assert_same_scores(scores, heads_of(model, [X])[0], TOLERANCE)
    assert_refused("depends on the backend", written_by("1.0.7"))
    layers[3]["config"]["mode"] = 2
    assert_refused("mode=2", written_by("1.2.2"))
