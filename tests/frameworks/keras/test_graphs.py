"""Models that branch, share layers, nest, look up embeddings or take doubles become graphs."""

import json

import numpy as np
import pytest

import koza
from koza.model import Network
from koza.sources.reading import read_source
from koza.spec.options import Options
from tests.frameworks.keras.support import (
    FORMS,
    TOLERANCE,
    as_rows,
    assert_heads_agree,
    assert_refused,
    both_kerases,
    chain,
    draw_inputs,
    functional,
    heads_of,
    keras,
    randomised,
    saved,
    with_quick_files,
)
from tests.frameworks.support import count_refused, damaged_documents
from tests.support import assert_same_scores, names

pytestmark = with_quick_files

MERGES = ["Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"]


def drawn_model(K, random, n_inputs, depth=0):
    """All tensors are (2, 3), so that any layer or nested model can be called again."""
    L = K.layers
    inputs = [K.Input((2, 3)) for _ in range(n_inputs)]
    unused, tensors, made = list(inputs), list(inputs), []
    makers = [
        lambda: (L.Dense(3, "tanh", trainable=bool(random.integers(2))), 1),
        lambda: (L.BatchNormalization(), 1),
        lambda: (L.LayerNormalization(epsilon=0.1), 1),
        lambda: (getattr(L, random.choice(MERGES))(), 2),
        lambda: (L.TimeDistributed(chain(K, L.BatchNormalization(), L.Dense(3))), 1),
        lambda: (drawn_model(K, random, n := int(random.integers(1, 3)), depth + 1), n),
    ]
    for _ in range(3 if depth else 7):
        if not made or random.random() < 0.7:
            made.append(makers[random.integers(len(makers) - bool(depth))]())
        layer, n_taken = made[random.integers(len(made)) if random.random() < 0.4 else -1]
        taken = [tensors[i] for i in random.integers(len(tensors), size=n_taken)]
        results = layer(taken if n_taken > 1 else taken[0])
        results = results if isinstance(results, list) else [results]
        unused = [x for x in unused if not any(x is each for each in taken)] + results
        tensors += results
    heads = [L.Rescaling(2.0)(x) if any(x is each for each in inputs) else x for x in unused]
    return K.Model(inputs if n_inputs > 1 else inputs[0], heads if len(heads) > 1 else heads[0])


@both_kerases
@pytest.mark.parametrize("seed", range(3))
def test_drawn_graphs_score_as_keras_does(K, seed, tmp_path):
    model = randomised(drawn_model(K, np.random.default_rng(seed), 2), seed)
    assert_heads_agree(model, tmp_path, FORMS)


@both_kerases
def test_merging_and_normalising(K, tmp_path):
    def body(L, objects, event):
        column = L.Dense(1)(objects)
        return [
            *(getattr(L, name)()([objects, event]) for name in MERGES),
            L.Multiply()([column, objects, objects]),
            L.Concatenate()([objects, column]),
            L.Concatenate(axis=1)([objects, L.RepeatVector(2)(event)]),
            L.LayerNormalization(axis=[1, 2], center=False)(objects),
            L.LayerNormalization(axis=1, scale=False)(objects),
            L.BatchNormalization(axis=1)(objects),
            L.Normalization(axis=(1, 2))(objects),
            L.Normalization(axis=1, mean=[1, 2, 3, 4], variance=[4, 3, 2, 1])(objects),
            L.PReLU()(objects),
            L.PReLU(shared_axes=[1])(objects),
            L.Softmax(axis=1)(objects),
            L.Dense(2, "softmax")(objects),
            L.Permute((3, 1, 2))(L.Reshape((2, -1, 3))(objects)),
            L.Flatten("channels_first")(objects),
        ]

    assert_heads_agree(functional(K, body, (4, 3), (3,)), tmp_path, [".h5"])


def tagger(K):
    L = K.layers
    inputs = {"tracks": K.Input((4, 2), name="tracks"), "jet": K.Input((3,), name="jet")}
    pooled = L.GlobalAveragePooling1D()(L.Dense(5, "relu")(L.Masking()(inputs["tracks"])))
    hidden = L.LayerNormalization()(L.Concatenate()([pooled, inputs["jet"]]))
    heads = {"mass": L.Dense(1)(hidden), "flavour": L.Dense(2, "softmax")(hidden)}
    return randomised(K.Model(inputs, heads))


@both_kerases
def test_inputs_and_heads_go_by_name(K, tmp_path):
    model = tagger(K)
    graph = assert_heads_agree(model, tmp_path, [".keras"], with_original=True)
    assert graph.input_shapes == (("jet", (3,)), ("tracks", (4, 2)))
    assert graph.outputs == ["flavour_0", "flavour_1", "mass"]
    jet, tracks = draw_inputs(model)
    flavour, mass = heads_of(model, [jet, tracks])
    source = read_source(model, Options(heads=["mass", "flavour"]))
    for scores in (
        source.model.predict({"tracks": tracks, "jet": jet}),
        source.original().score(as_rows([jet, tracks])),
    ):
        assert_same_scores(scores, np.hstack([mass, flavour]), TOLERANCE)
    assert_refused("did you mean 'mass'", model, heads=["mas"])


@both_kerases
def test_a_head_that_is_left_out_may_hold_any_layer(K, tmp_path):
    def body(L, x):
        hidden = L.Dense(4, "tanh")(x)
        reversal = L.Lambda(lambda z: -z, name="reversal")
        return [L.Dense(1, "sigmoid", name="signal")(hidden), L.Dense(1)(reversal(hidden))]

    model = functional(K, body)
    [X] = draw_inputs(model)
    for given in model, saved(model, tmp_path, ".h5")[0]:
        assert_refused("'reversal'.*Lambda", given)
        network = koza.load(given, heads=["signal"])
        assert isinstance(network, Network)
        assert_same_scores(network.predict(X), heads_of(model, [X])[0], TOLERANCE)
    with pytest.raises(koza.errors.ScorerUnavailable, match="does not hand the file to Keras"):
        read_source(given, Options(heads=["signal"])).original()


@both_kerases
def test_an_open_axis_needs_shapes(K):
    inputs = K.Input((None, 2), name="tracks")
    model = randomised(K.Model(inputs, K.layers.GlobalMaxPooling1D()(K.layers.Dense(3)(inputs))))
    assert_refused(r"shapes=\{'tracks': \(40, 2\)\}", model)
    assert_refused(r"whose shape is \(None, 2\)", model, shapes={"tracks": (5, 3)})
    X = np.random.default_rng(0).normal(size=(9, 5, 2)).astype(np.float32)
    scores = koza.load(model, shapes={"tracks": (5, 2)}).predict({"tracks": X})
    assert_same_scores(scores, model(X), TOLERANCE)


@both_kerases
def test_a_sequential_may_apply_a_layer_twice(K):
    L = K.layers
    dense, activation = L.Dense(3), L.LeakyReLU(0.1)
    inner = chain(K, L.Dense(3), activation, L.Dense(3), activation)
    model = randomised(chain(K, dense, activation, dense, activation, inner, L.Dense(1)))
    [X] = draw_inputs(model)
    assert_same_scores(koza.load(model).predict(X), model(X), TOLERANCE)


def test_a_sequential_may_not_hand_on_several_tensors():
    inner = functional(keras, lambda L, x: [L.Dense(1)(x), L.Dense(1)(x)])
    assert_refused("several outputs", chain(keras, inner, keras.layers.Concatenate()))


@both_kerases
def test_a_layer_that_nested_models_share(K, tmp_path):
    def body(L, x):
        shared = L.Dense(3, "tanh")
        first, second = (chain(K, L.Dense(3), shared, functional=True) for _ in range(2))
        return [chain(K, first, second, functional=True)(x), L.Dense(2)(shared(x))]

    # In the other forms, Keras 2 loses where the layer is called.
    assert_heads_agree(functional(K, body), tmp_path, FORMS if K is keras else [".keras"])


@both_kerases
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_embeddings(K, dtype, tmp_path):
    L = K.layers
    kinds, charge = K.Input((3,), dtype=dtype), K.Input((), dtype=dtype)
    rows = L.Concatenate()([L.Flatten()(L.Embedding(5, 2)(kinds)), L.Embedding(3, 2)(charge)])
    model = randomised(K.Model([kinds, charge], L.Dense(2)(rows)))
    random, lowest = np.random.default_rng(0), -3 if K is keras else -0.9
    arrays = [random.uniform(lowest, 3, shape).astype(dtype) for shape in ((30, 3), (30,))]
    assert_heads_agree(model, tmp_path, [".keras"], arrays)

    source = read_source(model, Options())
    events = np.float32([[0, 1, 4, 2], [0, 5, 1, 1], [0, 1, 2, -4]])
    for scores in source.model.predict(events), source.original().score(events):
        assert np.isnan(scores).all(axis=1).tolist() == [False, True, True]


@both_kerases
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_doubles_are_kept_where_keras_keeps_them(K, dtype, tmp_path):
    scaling = K.layers.Normalization(mean=2.0**30, variance=1.0, dtype=dtype)
    model = K.Sequential([K.Input((2,), dtype="float64"), scaling, K.layers.Dense(1, dtype=dtype)])
    X = 2.0**30 + np.random.default_rng(0).normal(size=(20, 2))
    for given in randomised(model), saved(model, tmp_path, ".keras")[0]:
        source = read_source(given, Options())
        assert source.model.takes_doubles == (dtype == "float64")
        for score in source.model.predict, source.original().score:
            assert_same_scores(score(X), model(X), TOLERANCE)


@both_kerases
def test_a_refusal_names_every_layer(K):
    def body(L, x):
        attended = L.MultiHeadAttention(1, 2)(x, x)
        return L.Dense(1, "mish")(L.GRU(2)(L.Lambda(lambda z: z)(attended)))

    causes = "attention MultiHeadAttention", "Lambda", "recurrent GRU", "'mish'"
    assert_refused("(?s)" + ".*".join(causes), functional(K, body, (2, 3)))


@both_kerases
def test_a_damaged_graph_gives_no_other_error(K, tmp_path):
    def body(L, x, y):
        shared = chain(K, L.Conv1D(3, 2, padding="same"), L.MaxPooling1D(1), shape=(2, 3))
        masked = L.TimeDistributed(L.Dense(3))(L.Masking()(shared(shared(x))))
        joined = L.Concatenate()([masked, L.Embedding(3, 2, mask_zero=True)(y)])
        return [L.GlobalMaxPooling1D()(joined), L.Reshape((-1,))(2 * x[:, :1])]

    path, options = saved(functional(K, body, (2, 3), (2,)), tmp_path, ".json")
    documents = damaged_documents(json.loads(path.read_text()), 120)
    assert count_refused(path, (json.dumps(each).encode() for each in documents), **options)


def picture_model():
    def body(L, image, kinds):
        maps = L.MaxPooling2D()(L.Conv2D(3, 2, padding="same", activation="relu")(image))
        objects = L.TimeDistributed(L.Dense(2, "tanh"))(L.Embedding(4, 3)(kinds))
        joined = L.Concatenate()([L.Flatten()(maps), L.GlobalMaxPooling1D()(objects)])
        return L.Dense(1, "sigmoid")(joined)

    return functional(keras, body, (4, 4, 1), (3,))


@pytest.mark.parametrize("make", [lambda: tagger(keras), picture_model], ids=["set", "picture"])
def test_the_header_and_the_onnx_file_score_as_keras_does(make, tmp_path):
    model = make()
    variables = names(sum(np.prod(x.shape[1:]) for x in model.inputs))
    for name in "tagger.h", "tagger.onnx":
        koza.convert(model, tmp_path / name, variables, check=False)
        report = koza.validate(model, tmp_path / name, variables=variables)
        assert report.passed, report
