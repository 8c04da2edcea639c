"""Chains of Keras's layers become networks. test_files.py has what is particular to files."""

from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from scikeras.wrappers import KerasClassifier, KerasRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import koza
from koza import KozaError
from koza.model import Network, ScoreKind
from koza.validation.probes import make_probes
from tests.frameworks.keras.support import (
    FORMS,
    TOLERANCE,
    both_kerases,
    chain,
    functional,
    keras,
    predict_of,
    randomised,
    saved,
    with_quick_files,
)
from tests.frameworks.support import assert_scores_as
from tests.support import assert_same_scores, names, toy_events

pytestmark = with_quick_files

ACTIVATIONS = [
    *("linear", "relu", "leaky_relu", "elu", "selu", "gelu", "swish", "softplus", "softsign"),
    *("sigmoid", "hard_sigmoid", "tanh", "softmax"),
]

LAYERS = {
    "Activation": lambda L: L.Activation("tanh"),
    "Dense without bias": lambda L: L.Dense(3, use_bias=False),
    "Dense in float64": lambda L: L.Dense(3, activation="exponential", dtype="float64"),
    "Dense with a layer as activation": lambda L: L.Dense(3, activation=L.LeakyReLU(0.1)),
    "ReLU": lambda L: L.ReLU(),
    "ReLU with a slope": lambda L: L.ReLU(negative_slope=0.4),
    "LeakyReLU": lambda L: L.LeakyReLU(),
    "PReLU": lambda L: L.PReLU(),
    "PReLU with one slope": lambda L: L.PReLU(shared_axes=[1]),
    "ELU": lambda L: L.ELU(0.6),
    "Softmax": lambda L: L.Softmax(),
    "BatchNormalization": lambda L: L.BatchNormalization(epsilon=0.1),
    "BatchNormalization without gamma": lambda L: L.BatchNormalization(scale=False),
    "BatchNormalization without beta": lambda L: L.BatchNormalization(center=False),
    "BatchNormalization, frozen": lambda L: L.BatchNormalization(trainable=False),
    "Normalization": lambda L: L.Normalization(),
    "Normalization of all inputs alike": lambda L: L.Normalization(axis=None),
    "Normalization, inverted": lambda L: L.Normalization(invert=True),
    "Normalization, given": lambda L: L.Normalization(mean=[0.1, -1, 2], variance=[4, 1, 0.5]),
    "Rescaling": lambda L: L.Rescaling(-0.5, 0.3),
    "Rescaling by input": lambda L: L.Rescaling([1.0, 2.0, 0.0], [0.0, 1.0, 2.0]),
    "Flatten": lambda L: L.Flatten(),
    "Dropout": lambda L: L.Dropout(0.3),
    "AlphaDropout": lambda L: L.AlphaDropout(0.3),
    "GaussianDropout": lambda L: L.GaussianDropout(0.3),
    "GaussianNoise": lambda L: L.GaussianNoise(0.3),
    "ActivityRegularization": lambda L: L.ActivityRegularization(l2=0.1),
    "Identity": lambda L: L.Identity(),
}


def assert_converts(model, folder, forms=FORMS):
    """Live and from each file."""
    network = koza.load(model)
    assert isinstance(network, Network)
    events = make_probes(network, with_nan=False, n_spread=200).events
    expected = predict_of(model)(events)
    assert_same_scores(network.predict(events), expected, TOLERANCE)
    for form in forms:
        path, options = saved(model, folder, form)
        assert_same_scores(koza.load(path, **options).predict(events), expected, TOLERANCE)
    return network


blocks = st.recursive(
    st.sampled_from([*LAYERS, *ACTIVATIONS]).filter(lambda name: "float64" not in name),
    lambda inner: st.tuples(st.lists(inner, min_size=1, max_size=3), st.booleans(), st.booleans()),
    max_leaves=4,
)


def built(K, block):
    if not isinstance(block, str):
        inner, is_functional, is_frozen = block
        model = chain(K, *(built(K, each) for each in inner), functional=is_functional)
        if is_frozen:
            model.layers[-1].trainable = False
        return model
    return LAYERS[block](K.layers) if block in LAYERS else K.layers.Dense(3, activation=block)


@both_kerases
@settings(max_examples=6)
@given(st.lists(blocks, min_size=2, max_size=4), st.booleans(), st.integers(0, 99))
def test_drawn_networks_score_as_keras_does(K, tmp_path_factory, blocks, is_functional, seed):
    layers = [*(built(K, block) for block in blocks), K.layers.Dense(2)]
    model = randomised(chain(K, *layers, functional=is_functional), seed)
    # Keras 2 cannot save two Normalization layers of one nested model in its older layout.
    is_savable = K is keras or str(blocks).count("'Normalization") < 2
    assert_converts(model, tmp_path_factory.mktemp("keras"), FORMS if is_savable else [".keras"])


@both_kerases
@pytest.mark.parametrize("first", range(4))
def test_every_layer_and_activation(K, first, tmp_path):
    """A few to a model, since Keras is slow to build and save one."""
    layers = [built(K, block) for block in [*ACTIVATIONS, *LAYERS][first::4]]
    model = randomised(chain(K, *layers, functional=True))
    assert_converts(model, tmp_path)
    # Each on its own too, where no saturated layer after it hides an error.
    events = toy_events(50, 3)[0]
    for layer in layers:
        alone = chain(K, layer, K.layers.Rescaling(2.0))
        path, _ = saved(alone, tmp_path, ".keras")
        assert_same_scores(koza.load(path).predict(events), predict_of(alone)(events), TOLERANCE)


@both_kerases
def test_a_trained_network_with_adapted_scaling(K, tmp_path):
    X, y = toy_events(200, 4)
    X = X * np.float32([1e-6, 1, 1e8, 0]) + np.float32([0, 1e4, 0, 7])
    (scaling := K.layers.Normalization()).adapt(X[:, :3])
    hidden = K.layers.Dense(8, kernel_regularizer="l2"), K.layers.BatchNormalization()
    model = chain(K, scaling, *hidden, K.layers.ReLU(), K.layers.Dense(1, activation="sigmoid"))
    model.compile("adam", "binary_crossentropy", run_eagerly=True)
    model.fit(X[:, :3], y, batch_size=100, verbose=0)
    network = assert_converts(model, tmp_path)
    assert_scores_as(predict_of(model), model, TOLERANCE, X[:, :3])
    assert (network.score, len(network.layers)) == (ScoreKind.PROBABILITY, 2)
    assert str(network.origin) == f"Keras {K.__version__} Sequential"
    assert np.isnan(network.predict([0, np.nan, 0])).all()


@both_kerases
def test_a_constant_input_is_divided_by_epsilon(K, tmp_path):
    scaling = K.layers.Normalization(mean=[0.0, 0.0, 1e4 + 0.1], variance=[0.0, 1.0, 1e-2])
    assert_converts(randomised(chain(K, scaling, K.layers.Dense(1))), tmp_path, [".keras"])


@both_kerases
def test_tensorflow_functions_as_activations(K, tmp_path):
    functions = tf.nn.relu, tf.nn.leaky_relu, tf.nn.swish, tf.nn.tanh, tf.nn.softmax
    model = chain(K, *(K.layers.Dense(4, activation=function) for function in functions))
    assert_converts(randomised(model), tmp_path, [".h5"])


@both_kerases
def test_more_than_ten_layers_of_a_kind_keep_their_order(K, tmp_path):
    assert_converts(randomised(chain(K, *(K.layers.Dense(3) for _ in range(12)))), tmp_path)


@both_kerases
def test_events_of_several_dimensions_are_flattened(K, tmp_path):
    model = randomised(chain(K, K.layers.Flatten(), K.layers.Dense(2), shape=(2, 3)))
    assert "(2, 3), flattened" in assert_converts(model, tmp_path).notes[0]


@both_kerases
@pytest.mark.parametrize("wrap", [lambda end: [end], lambda end: {"x": end}], ids=["list", "dict"])
def test_one_input_and_one_output_in_containers(K, wrap):
    inputs, dense = K.Input((3,), name="x"), K.layers.Dense(2, activation="softmax")
    network = koza.load(K.Model(wrap(inputs), wrap(dense(inputs))))
    events = toy_events(20, 3)[0]
    assert_same_scores(network.predict(events), dense(events), TOLERANCE)
    assert network.score is ScoreKind.MULTICLASS


def test_a_pipeline_of_scalers_reaches_agile(tmp_path):
    X = toy_events(100, 3)[0] * 50 + 100
    layers = keras.layers.Dense(5, activation="tanh"), keras.layers.Dense(1, activation="sigmoid")
    model, scaler = randomised(chain(keras, *layers)), StandardScaler().fit(X)
    koza.convert(make_pipeline(scaler, model), tmp_path / "net.yaml", names(3))
    expected = predict_of(model)(scaler.transform(X))
    assert_same_scores(koza.load(tmp_path / "net.yaml").predict(X), expected, TOLERANCE)


def test_keras_wrapper_for_scikit_learn():
    X, y = toy_events(60, 3, n_classes=3)
    model = chain(keras, keras.layers.Dense(3, activation="softmax"))
    model.compile("sgd", "categorical_crossentropy", run_eagerly=True)
    wrapper = keras.wrappers.SKLearnClassifier(model, fit_kwargs={"verbose": 0})
    with pytest.raises(KozaError, match="not fitted"):
        koza.load(wrapper)
    network = koza.load(wrapper.fit(X, np.array(["u", "b", "c"])[y]))
    assert np.array(network.classes)[network.predict(X).argmax(axis=1)].tolist() == [
        *wrapper.predict(X)
    ]


def compiled(n_outputs, activation, loss):
    model = randomised(chain(keras, keras.layers.Dense(n_outputs, activation=activation)))
    model.compile("sgd", loss, run_eagerly=True)
    return model


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scikeras_classifier_at_the_end_of_a_pipeline(n_classes):
    X, y = toy_events(30, 3, n_classes)
    binary = 1, "sigmoid", "binary_crossentropy"
    last = binary if n_classes == 2 else (3, "softmax", "sparse_categorical_crossentropy")
    pipeline = make_pipeline(StandardScaler(), KerasClassifier(compiled(*last), verbose=0))
    network = koza.load(pipeline.fit(X, y + 4), dtype="float32")
    assert network.classes == ("4", "5", "6")[:n_classes]
    assert_same_scores(network.predict(X), pipeline.predict_proba(X)[:, -last[0] :], TOLERANCE)


def test_scikeras_regressor_and_one_that_transforms_its_target():
    class InLogarithms(KerasRegressor):
        target_encoder = property(
            lambda _: FunctionTransformer(np.log, np.exp, check_inverse=False)
        )

    X = toy_events(30, 3)[0]
    y = np.exp(X[:, :1])
    wrapper = KerasRegressor(compiled(1, "linear", "mse"), verbose=0).fit(X, y)
    assert_same_scores(koza.load(wrapper).predict(X), wrapper.predict(X), TOLERANCE)
    with pytest.raises(KozaError, match="its own target_encoder"):
        koza.load(InLogarithms(compiled(1, "linear", "mse"), verbose=0).fit(X, y))


def impostor(K):
    class Dense(K.layers.Dense):
        def call(self, inputs):
            return 2 * super().call(inputs)

    return chain(K, Dense(2))


REFUSALS = {
    "recurrent LSTM layers": lambda K: chain(K, K.layers.LSTM(2), shape=(2, 3)),
    "Lambda layers": lambda K: chain(K, K.layers.Lambda(lambda x: x), K.layers.Dense(1)),
    "activation 'mish'": lambda K: chain(K, K.layers.Dense(1, activation="mish")),
    "max_value=6": lambda K: chain(K, K.layers.ReLU(max_value=6.0)),
    "threshold=0.5": lambda K: chain(K, K.layers.ReLU(threshold=0.5)),
    "'uint8'": lambda K: K.Sequential([K.Input((3,), dtype="uint8"), K.layers.Rescaling(2.0)]),
    "axis=0": lambda K: chain(K, K.layers.Softmax(axis=0)),
    "renorm=True": lambda K: chain(K, K.layers.BatchNormalization(renorm=True)),
    "'mixed_bfloat16'": lambda K: chain(K, K.layers.Dense(1, dtype="mixed_bfloat16")),
    "no fixed size": lambda K: chain(K, K.layers.Dense(1), shape=(None, 3)),
    "training=True": lambda K: functional(K, lambda L, x: L.Dropout(0.5)(x, training=True)),
}


@both_kerases
@pytest.mark.parametrize("cause", REFUSALS)
@pytest.mark.filterwarnings("ignore:.*lambda")
def test_refusals_name_their_cause(K, cause, tmp_path):
    model = REFUSALS[cause](K)
    for source in model, saved(model, tmp_path, ".keras")[0]:
        with pytest.raises(KozaError, match=cause):
            koza.load(source)


@both_kerases
def test_what_is_not_kerass_own_is_refused(K, tmp_path):
    class Tagger(K.Model):
        def call(self, inputs):
            return inputs

    (subclassed := Tagger())(np.zeros((1, 3), np.float32))
    for cause, model in (r"\.Dense layers", impostor(K)), ("Tagger is a subclassed", subclassed):
        for source in model, saved(model, tmp_path, ".keras")[0]:
            with pytest.raises(KozaError, match=cause):
                koza.load(source)
    approximate = K.layers.Dense(1, activation=lambda x: K.activations.gelu(x, approximate=True))
    with pytest.raises(KozaError, match="custom activation 'lambda'"):
        koza.load(chain(K, approximate))
    approximate = K.layers.Dense(1, activation=partial(K.activations.gelu, approximate=True))
    with pytest.raises(KozaError, match=r"custom|partial"):
        koza.load(chain(K, approximate))


@both_kerases
def test_what_is_no_finished_model_is_refused(K):
    with pytest.raises(KozaError, match="not built"):
        koza.load(K.Sequential([K.layers.Dense(1)]))
    with pytest.raises(KozaError, match="Dense is not a model"):
        koza.load(K.layers.Dense(1))
    diverged = chain(K, K.layers.Dense(1, name="last", kernel_initializer="ones"))
    diverged.set_weights([np.full((3, 1), np.nan), np.zeros(1)])
    with pytest.raises(KozaError, match=r"layer 'last': .*not finite"):
        koza.load(diverged)


def test_lora_and_quantisation_are_refused(tmp_path):
    with_lora, quantised = (chain(keras, keras.layers.Dense(2)) for _ in range(2))
    with_lora.layers[0].enable_lora(1)
    quantised.quantize("int8")
    for cause, model in ("lora_rank", with_lora), ("quanti", quantised):
        for source in model, saved(model, tmp_path, ".keras")[0]:
            with pytest.raises(KozaError, match=cause):
                koza.load(source)
