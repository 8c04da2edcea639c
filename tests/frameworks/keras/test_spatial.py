"""Convolutions, poolings and their kin score as Keras's do."""

import numpy as np
import pytest

from tests.frameworks.keras.support import (
    FORMS,
    assert_heads_agree,
    both_kerases,
    chain,
    functional,
    keras,
    with_quick_files,
)

pytestmark = with_quick_files


def drawn_layers(L, rank, random):
    def make(name, *args, **options):
        return getattr(L, f"{name}{rank}D")(*args, **options)

    def sizes(most):
        return tuple(random.integers(1, most + 1, rank).tolist())

    for padding in "valid", "same":
        yield make("Conv", 2, sizes(4), strides=sizes(3), padding=padding, activation="tanh")
        yield make("Conv", 3, sizes(3), dilation_rate=sizes(2), padding=padding, use_bias=False)
        yield make("DepthwiseConv", sizes(3), depth_multiplier=2, padding=padding)
        yield make("SeparableConv", 3, sizes(3), strides=2, depth_multiplier=2, padding=padding)
        for name in "MaxPooling", "AveragePooling":
            yield make(name, sizes(4), sizes(3), padding)
            yield make(name, 3, padding=padding)
    for name in "GlobalMaxPooling", "GlobalAveragePooling":
        yield make(name)
        yield make(name, data_format="channels_first", keepdims=True)
    ends = (0, 2) if rank == 1 else ((1, 0), (2, 1))
    yield from (make("ZeroPadding", ends), make("Cropping", ends), make("UpSampling", 2))
    yield make("SpatialDropout", 0.5)
    yield L.BatchNormalization(epsilon=1e-6)
    if rank == 1:
        yield L.Conv1D(2, 3, padding="causal", dilation_rate=2)


@both_kerases
@pytest.mark.parametrize("shape", [(7, 4), (5, 6, 2)], ids=["1D", "2D"])
def test_drawn_settings(K, shape, tmp_path):
    def body(L, x):
        return [layer(x) for layer in drawn_layers(L, len(shape) - 1, np.random.default_rng(0))]

    assert_heads_agree(functional(K, body, shape), tmp_path, [".keras", ".h5"])


def test_channels_first_and_groups(tmp_path):
    """On a processor, only Keras 3 runs these."""

    def body(L, x):
        first = {"data_format": "channels_first"}
        return [
            L.Conv2D(3, (2, 3), padding="same", activation="softmax", **first)(x),
            L.MaxPooling2D(**first)(x),
            L.ZeroPadding2D((1, 2), **first)(x),
            L.Conv2D(4, 2, groups=2)(x),
        ]

    assert_heads_agree(functional(keras, body, (2, 5, 4)), tmp_path)


@both_kerases
def test_time_distributed_takes_layers_and_models(K, tmp_path):
    def residual(L, x):
        hidden = L.LayerNormalization()(L.Conv1D(2, 2, padding="same")(x))
        return L.Softmax(axis=1)(L.Add()([hidden, L.GlobalMaxPooling1D()(x)]))

    def body(L, x):
        pooling = chain(K, L.AveragePooling1D(2), L.Flatten(), L.Dense(2), shape=(4, 2))
        inner = L.Dense(3, "relu"), L.Flatten(), pooling, functional(K, residual, (4, 2))
        return [L.TimeDistributed(each)(x) for each in (*inner, L.TimeDistributed(L.PReLU()))]

    assert_heads_agree(functional(K, body, (3, 4, 2)), tmp_path, FORMS)
