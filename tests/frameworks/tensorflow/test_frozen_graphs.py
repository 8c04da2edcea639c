import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

import koza
from koza import KozaError
from tests.frameworks.tensorflow.support import events, placeholder, save_graph, v1, weights
from tests.support import assert_same_scores, names

X = events(4)


def chain():
    hidden = tf.nn.relu(tf.nn.bias_add(placeholder(4) @ weights(4, 6), weights(6)))
    return tf.sigmoid(hidden @ weights(6, 1), name="score")


def assert_scores(model, given, expected):
    assert_same_scores(model.predict(given), np.reshape(expected, (len(given), -1)), 1e-5)


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt", "graph.pb.txt"])
def test_a_chain_becomes_a_network(tmp_path, name):
    path, run = save_graph(tmp_path, chain, name)
    model = koza.load(path)
    assert isinstance(model, koza.Network)
    assert model.reference.scorer == f"TensorFlow {tf.__version__}"
    assert_scores(model, X, run(x=X))


def test_a_written_file_is_held_to_tensorflow(tmp_path, monkeypatch):
    save_graph(tmp_path, chain)
    monkeypatch.chdir(tmp_path)
    assert "against TensorFlow" in str(
        koza.convert("graph.pb", "net.json", names(4), format="lwtnn")
    )


FUNCTIONS = {
    "log1p": lambda x: tf.math.log1p(abs(x)) + tf.math.expm1(x),
    "erfc": tf.math.erfc,
    "where past a NaN": lambda x: tf.where(x > 0, tf.math.log(x), x),
    "where by rows": lambda x: v1.where(x[:, 0] > 0, x, x * x),
    "division": lambda x: tf.math.divide_no_nan(x, tf.nn.relu(x[:, ::-1])),
    "activations": lambda x: tf.nn.selu(x) + tf.nn.relu6(9 * x) + tf.nn.leaky_relu(x, 0.3),
    "maximum of a product": lambda x: tf.maximum(x, 3 * x) + tf.maximum(0.2 * x, x),
    "floats by floor": lambda x: x // 0.7 + x % -0.7,
    "integers by floor": lambda x: tf.cast(
        tf.cast(9 * x, tf.int32) // [2, -3, 4, 5] + tf.cast(9 * x, tf.int32) % [3, 3, -3, 2],
        "float",
    ),
    "one-hot": lambda x: tf.one_hot(tf.cast(x[:, 0] * 2, tf.int32), 3),
    "convolution": lambda x: tf.nn.max_pool1d(
        tf.nn.conv1d(x[..., None], weights(2, 1, 3), 1, "SAME", dilations=2), 2, 2, "SAME"
    ),
    "softmax of objects": lambda x: tf.nn.softmax(tf.reshape(x, (-1, 2, 2))),
    "checks": lambda x: tf.debugging.check_numerics(x, "bad") * 2,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_keeps_its_meaning(tmp_path, name):
    path, run = save_graph(tmp_path, lambda: FUNCTIONS[name](placeholder(4)))
    assert_scores(koza.load(path), X, run(x=X))


@pytest.mark.parametrize("has_functions", [False, True])
@pytest.mark.parametrize("default", [None, False, True])
def test_a_training_flag_is_switched_off(tmp_path, default, has_functions):
    def build():
        x = placeholder(4)
        if default is None:
            flag = v1.placeholder(tf.bool, name="is_training")
        else:
            flag = v1.placeholder_with_default(default, (), "dropout/keras_learning_phase")
        return tf.cond(flag, lambda: tf.nn.dropout(x, 0.5), lambda: x + 1) @ weights(4, 2)

    (v1.enable_control_flow_v2 if has_functions else v1.disable_control_flow_v2)()
    try:
        path, _ = save_graph(tmp_path, build)
    finally:
        v1.enable_control_flow_v2()
    assert_scores(koza.load(path), X, (X + 1) @ weights(4, 2))


def two_heads():
    tracks, jet = placeholder(None, 2, name="tracks"), placeholder(name="jet", dtype=tf.int32)
    pooled = tf.reduce_sum(tf.tanh(tracks), 1, name="pooled")
    tf.argmax(pooled, 1, name="label")
    tf.constant(0.1, name="learning_rate")
    mass = tf.multiply(tf.cast(jet, tf.float32), 2.0, name="mass")
    return tf.nn.softmax(pooled, name="flavour"), mass, pooled


def test_inputs_and_heads_are_found_or_chosen(tmp_path):
    path, run = save_graph(tmp_path, two_heads)
    with pytest.raises(KozaError, match=r"'tracks'.*shapes="):
        koza.load(path)
    given = np.column_stack([X, np.arange(len(X))])
    flavour, mass, pooled = run(tracks=X.reshape(-1, 2, 2), jet=given[:, 4])
    shapes = {"tracks": (2, 2)}
    model = koza.load(path, shapes=shapes)
    assert model.output_names == ("mass", "flavour_0", "flavour_1")
    assert_scores(model, given, np.column_stack([mass, flavour]))
    assert_scores(koza.load(path, shapes=shapes, heads=["pooled:0"]), X, pooled)
    with pytest.raises(KozaError, match="did you mean 'flavour'"):
        koza.load(path, heads=["flavor"])


def test_an_input_without_a_shape_needs_one(tmp_path):
    path, run = save_graph(tmp_path, lambda: v1.placeholder(tf.float64, name="x") ** 2)
    with pytest.raises(KozaError, match=r"has no shape.*--shapes x=20"):
        koza.load(path)
    model = koza.load(path, shapes={"x": (4,)})
    assert model.takes_doubles
    assert_scores(model, X, run(x=X))


def test_operators_with_effects_are_listed_and_never_run(tmp_path):
    victim = tmp_path / "written"

    @tf.function
    def hidden(x):
        tf.io.write_file(str(victim), "text")
        return x + tf.strings.to_number(tf.io.read_file(str(victim)))

    path, _ = save_graph(tmp_path, lambda: tf.numpy_function(abs, [hidden(chain())], tf.float32))
    with pytest.raises(KozaError, match="PyFunc, ReadFile, StringToNumber, WriteFile"):
        koza.load(path)
    assert koza.load(path, heads=["score"]).n_outputs == 1
    assert not victim.exists()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: tf.nn.dropout(x, 0.5), "random numbers"),
        (lambda x: tf.cond(x[0, 0] > 0, lambda: x, lambda: -x), "branches on the data"),
        (lambda x: tf.while_loop(lambda y: y[0, 0] < 9, lambda y: [y + 1], [x]), "While"),
        (lambda x: x * v1.get_variable("w", 4), "not frozen"),
        (lambda x: x - tf.reduce_mean(x, 0), "mixes the events"),
        (lambda x: tf.argmax(x, 1), "holds floats"),
    ],
)
def test_a_graph_without_a_score_for_each_event_is_refused(tmp_path, function, cause):
    path, _ = save_graph(tmp_path, lambda: function(placeholder(4)))
    with pytest.raises(KozaError, match=cause):
        koza.load(path)


def test_a_damaged_file_is_refused(tmp_path):
    path, _ = save_graph(tmp_path, chain)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(KozaError, match=r"graph\.pb: .*damaged or cut short"):
        koza.load(path)


PROGRAM = """
import os, sys, koza
os.environ["KOZA_TIME_LIMIT"] = "0.001"
try:
    koza.load("graph.pb")
except koza.KozaError as error:
    print("did not finish in 0.001 s" in str(error))
del os.environ["KOZA_TIME_LIMIT"]
print(koza.load("graph.pb").n_inputs, "tensorflow" in sys.modules)
"""


def test_tensorflow_stays_out_of_the_users_program_and_restarts_after_a_hang(tmp_path):
    save_graph(tmp_path, chain)
    command = [sys.executable, "-Werror", "-c", PROGRAM]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("True\n4 False\n", "")
