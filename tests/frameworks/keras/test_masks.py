"""Masks reach the layers that read them as they do in each release."""

import json

import numpy as np

import koza
from tests.frameworks.keras.support import (
    TOLERANCE,
    as_rows,
    assert_heads_agree,
    assert_refused,
    both_kerases,
    chain,
    draw_inputs,
    functional,
    keras,
    saved,
    with_quick_files,
)
from tests.support import assert_same_scores

pytestmark = with_quick_files

PADDING = -999.9  # which float32 rounds


def padded_inputs(model):
    """Each input has other objects padded, and the first event has nothing but padding."""
    arrays, random = draw_inputs(model, 40), np.random.default_rng(1)
    for array in arrays:
        array[random.random(array.shape[:2]) < 0.4] = PADDING
        array[0] = PADDING
    return arrays


def averaged(K, body):
    def whole(L, x, y):
        results = body(L, L.Masking(PADDING)(x), L.Masking(PADDING)(y), L.Activation("tanh")(x))
        return [L.GlobalAveragePooling1D()(each) for each in results]

    return functional(K, whole, (4, 3), (4, 3))


@both_kerases
def test_each_layer_keeps_or_drops_the_mask(K, tmp_path):
    def body(L, x, y, _):
        layers = [
            *(L.Dense(2), L.Activation("sigmoid"), L.ReLU(), L.LeakyReLU(), L.PReLU(), L.ELU()),
            *(L.BatchNormalization(), L.LayerNormalization(), L.Normalization(), L.Rescaling(2, 1)),
            *(L.Dropout(0.1), L.SpatialDropout1D(0.1), L.AlphaDropout(0.1), L.GaussianNoise(1)),
            *(L.GaussianDropout(0.1), L.ActivityRegularization(), L.Identity(), L.Masking(1.0)),
            *(L.Conv1D(2, 1), L.MaxPooling1D(1), L.Reshape((4, 3)), L.Permute((1, 2))),
            *(L.ZeroPadding1D(0), L.Cropping1D(0), L.UpSampling1D(1)),
            *(L.TimeDistributed(L.Dense(2)), L.TimeDistributed(chain(K, L.Dense(2), L.ReLU()))),
            *(chain(K, L.Dense(2), shape=(4, 3), functional=each) for each in (True, False)),
        ]
        return [x + 1, y, *(layer(x) for layer in layers)]

    model = averaged(K, body)
    assert_heads_agree(model, tmp_path, [".keras"], padded_inputs(model))


@both_kerases
def test_merging_joins_masks(K, tmp_path):
    def body(L, x, y, unmasked):
        merges = [L.Add, L.Subtract, L.Average, L.Multiply, L.Concatenate, lambda: L.Concatenate(1)]
        pairs = [x, y], [x, L.Dense(3)(x)], [unmasked, y]
        # Keras 2 cannot join a mask and no mask along the objects.
        cases = [(merge, pair) for merge in merges for pair in pairs][: None if K is keras else -1]
        return [L.Dense(2)(merge()(pair)) for merge, pair in cases]

    model = averaged(K, body)
    assert_heads_agree(model, tmp_path, [".h5"], padded_inputs(model))


@both_kerases
def test_mask_zero_and_a_mask_in_the_call(K, tmp_path):
    def body(L, x):
        rows = L.Embedding(3, 2, mask_zero=True)(x)
        return [
            L.GlobalAveragePooling1D(keepdims=True)(rows),
            L.GlobalMaxPooling1D()(rows),
            L.GlobalAveragePooling1D()(L.BatchNormalization()(rows, mask=x > 1.5)),
            L.GlobalAveragePooling1D()(rows, mask=x > 1.5),
            chain(K, L.Dense(2), L.GlobalAveragePooling1D(), shape=(5, 2))(rows),
        ]

    kinds = np.random.default_rng(0).integers(3, size=(30, 5)).astype(np.float32)
    assert_heads_agree(functional(K, body, (5,)), tmp_path, [".keras"], [kinds])


def test_earlier_releases_of_keras_3_are_followed(tmp_path):
    def body(L, x, y, _):
        return [L.Multiply()([x, y]), L.TimeDistributed(L.Activation("linear"))(x)]

    model = averaged(keras, body)
    path, options = saved(model, tmp_path, ".json")
    assert_refused("does not state its release", path, **options)

    path.write_text(json.dumps({**json.loads(path.read_text()), "keras_version": "3.3.3"}))
    arrays = padded_inputs(model)
    x, y = (np.ma.masked_equal(array, np.float32(PADDING)) for array in arrays)
    expected = np.ma.hstack([(x.filled(0) * y.filled(0)).mean(axis=1), x.mean(axis=1)]).filled(
        np.nan
    )
    assert_same_scores(koza.load(path, **options).predict(as_rows(arrays)), expected, TOLERANCE)


@both_kerases
def test_a_softmax_layer_that_is_given_a_mask_is_refused(K):
    L = K.layers
    assert_refused("is given a mask", chain(K, L.Masking(), L.Softmax(), shape=(1, 1)))


def test_the_maximum_of_masked_tensors_is_refused():
    assert_refused("maximum of masked", averaged(keras, lambda L, x, y, _: [L.Maximum()([x, y])]))
