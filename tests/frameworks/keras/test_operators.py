"""Functions of keras.ops and of TensorFlow may be applied to a model's tensors."""

import numpy as np
import pytest
import tensorflow as tf

import koza
from tests.frameworks.keras.support import (
    FORMS,
    TOLERANCE,
    assert_heads_agree,
    assert_refused,
    both_kerases,
    functional,
    keras,
    saved,
    tf_keras,
    with_quick_files,
)
from tests.support import assert_same_scores

pytestmark = with_quick_files

SHAPE = 4, 3
UNARY = "abs square sign floor ceil exp expm1 erf sin cos sinh cosh tanh sigmoid softplus negative"
POSITIVE = "sqrt rsqrt log log1p reciprocal tan"


def python_operators(x):
    arithmetic = [x * 2, 2 - x, 1 + x, x**2, -x, abs(x), x / np.float32([1, 2, 3]), x * x[:, :1]]
    return [*arithmetic, x[:, 1:, 0], x[..., None, ::2], x[:, ::-1], x[..., :2], x[:, -1, -1]]


def keras_operations(_, x):
    o = keras.ops
    unit = o.sigmoid(x)
    inverses = "arcsin arccos arctan arcsinh arctanh log2 log10"
    return [
        *python_operators(x),
        *(getattr(o, name)(x) for name in f"{UNARY} relu selu silu softsign elu gelu".split()),
        *(getattr(o, name)(unit) for name in f"{POSITIVE} {inverses}".split()),
        *(getattr(o, name)(x, unit) for name in ("minimum", "maximum", "arctan2", "divide")),
        *(getattr(o, name)(x, 1) for name in ("sum", "mean", "prod", "max", "amin", "softmax")),
        *(o.cast(test, "float32") for test in (x > 0.1, x >= 0, x < 0, x <= 0, o.sign(x) != 1)),
        *(o.cast(test(x > 0, -1), "float32") for test in (o.any, o.all)),
        o.where(o.logical_or(x > 1, ~((x < 0) & o.equal(o.floor(x), -1))), x, o.ones_like(x)),
        *(o.mean(x, (1, 2), keepdims=True), o.clip(x, -0.5, 1), o.arccosh(unit + 1)),
        *(o.leaky_relu(x, 0.1), o.gelu(x, False), o.divide_no_nan(x, o.relu(x) + o.zeros_like(x))),
        *(o.reshape(x, (-1, 2, 6)), o.transpose(x, (0, 2, 1)), o.expand_dims(x, -1)),
        *(o.squeeze(x[:, :1], 1), o.concatenate([x, unit], -1), o.stack([x, unit], 1)),
        *(*o.split(x, [1, 3], 1), *o.split(x, 3, 2), *o.unstack(x, axis=2)),
        *(o.take(x, [2, 0], 1), o.repeat(x, 2, 1), o.tile(x, (1, 2, 1))),
        *(o.cast(o.cast(3 * x, "int32"), "float32"), keras.activations.relu(x, 0.3)),
    ]


def tensorflow_functions(_, x):
    m, unit = tf.math, tf.sigmoid(x)
    reductions = tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min
    return [
        *python_operators(x),
        *(getattr(m, name)(x) for name in UNARY.split()),
        *(getattr(m, name)(unit) for name in f"{POSITIVE} asin acos atan asinh atanh".split()),
        *(getattr(tf.nn, name)(x) for name in ("relu", "selu", "elu", "softsign", "softmax")),
        *(f(x, unit) for f in (m.minimum, m.maximum, m.atan2, m.divide, m.squared_difference)),
        *(reduce(x, 1) for reduce in reductions),
        *(tf.cast(test, "float32") for test in (x > 0.1, x <= 0, m.not_equal(m.sign(x), 1))),
        tf.where(tf.reduce_any(x > 1, -1, True) | ~((x < 0) & (x >= -1)), x, tf.zeros_like(x)),
        *(tf.reduce_mean(x, (1, 2), keepdims=True), tf.clip_by_value(x, -0.5, 1), tf.identity(x)),
        *(tf.nn.leaky_relu(x, 0.1), m.divide_no_nan(x, tf.nn.relu(x)), tf.stop_gradient(x)),
        *(tf.reshape(x, (-1, 2, 6)), tf.reshape(x, (tf.shape(x)[0], -1))),
        *(tf.transpose(x, (0, 2, 1)), tf.expand_dims(x, -1), tf.squeeze(x[:, :1], 1)),
        *(tf.concat([x, unit], -1), tf.stack([x, unit], 1), tf.gather(x, [2, 0], axis=1)),
        *tf.split(x, [1, -1, 2], 1),
        *(*tf.split(x, 3, 2), *tf.unstack(x, axis=2), tf.tile(x, (1, 2, 1))),
    ]


def test_keras_ops(tmp_path):
    assert_heads_agree(functional(keras, keras_operations, SHAPE), tmp_path, FORMS)


def test_tensorflow_functions(tmp_path):
    def body(L, x):
        composed = tf.nn.gelu(x), tf.nn.gelu(x, True), tf.nn.silu(x), tf.repeat(x, 2, 1)
        return [*tensorflow_functions(L, x), *composed]

    # Keras 2 cannot save an ellipsis in an archive.
    assert_heads_agree(functional(tf_keras, body, SHAPE), tmp_path, [".h5"])


def test_the_graph_nodes_of_earlier_tensorflow(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, *SHAPE)).astype(np.float32)
    with tf.Graph().as_default():
        inputs = tf_keras.Input(SHAPE)
        model = tf_keras.Model(inputs, tensorflow_functions(None, inputs))
        assert type(model.layers[-1]).__name__ == "TensorFlowOpLayer"
        path, _ = saved(model, tmp_path, ".h5")
    heads = [np.reshape(x, (20, -1)) for x in tensorflow_functions(None, tf.constant(X))]
    assert_same_scores(koza.load(path).predict(X.reshape(20, -1)), np.hstack(heads), TOLERANCE)


@both_kerases
def test_a_cut_sees_what_float32_has_rounded(K, tmp_path):
    cast = keras.ops.cast if K is keras else tf.cast
    model = functional(K, lambda _, x: cast(x * 0.1 > 0.3, "float32"), (1,))
    near = np.float32(3) + np.arange(-8, 9, dtype=np.float32)[:, None] * np.float32(2**-22)
    assert_heads_agree(model, tmp_path, [".keras"], [near])


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: x - keras.ops.mean(x, 0, keepdims=True),
        lambda x: x / keras.ops.max(x),
        lambda x: x[::-1, :],
        lambda x: x[:100, :],
        lambda x: x[-100:, :],
        lambda x: x[..., :100, :, :],
        lambda x: keras.ops.concatenate([x, x]),
        lambda x: keras.ops.transpose(x, (1, 0, 2)),
        lambda x: keras.ops.reshape(x, (-1, 3)),
        lambda x: x * keras.ops.sum(x, 1),
        lambda x: keras.ops.softmax(x, 0),
    ],
)
def test_an_operator_may_not_mix_events(operation):
    model = functional(keras, lambda _, x: operation(x), SHAPE)
    assert_refused("axis of the events|cannot be arranged", model)


def test_the_mean_of_whole_numbers_is_refused():
    model = functional(tf_keras, lambda _, x: tf.reduce_mean(tf.cast(x, tf.int32) + 1, 1))
    assert_refused("mean of whole numbers", model)


def test_unknown_operators_are_all_named():
    model = functional(keras, lambda _, x: keras.ops.cumsum(keras.ops.sort(x), 1), SHAPE)
    assert_refused("(?s)operator Sort.*operator Cumsum", model)
    model = functional(tf_keras, lambda _, x: tf.cumsum(x, 1), SHAPE)
    assert_refused("operator math.cumsum", model)
