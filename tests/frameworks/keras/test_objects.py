import awkward as ak
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.model import building
from koza.model.operators import apply
from tests.formats.cpp.programs import run_cpp
from tests.graphs import graph_of

RANDOM = np.random.default_rng(0)
COUNTS = np.r_[0, RANDOM.poisson(3, 99)]
PT = ak.unflatten(np.float32(RANDOM.uniform(1, 9, COUNTS.sum())), COUNTS)
HITS = ak.unflatten(RANDOM.integers(0, 9, COUNTS.sum(), np.uint8), COUNTS)
JET_PT = np.float32(RANDOM.uniform(2, 4, 100))
EVENTS = {"trk_pt": PT, "hits": HITS, "jet_pt": JET_PT}


def padded(features, length, padding):
    cut = [ak.pad_none(ak.values_astype(each, "float32"), length, clip=True) for each in features]
    return np.stack([np.ma.filled(each.to_numpy(), padding) for each in cut], axis=-1)


@pytest.mark.parametrize("mask_value", [None, -9.9])
def test_lists_fill_a_deep_set(mask_value):
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    jet, tracks = keras.Input((1,), name="jet"), keras.Input((4, 2), name="tracks")
    each = layers.Dense(5, "tanh")(layers.Masking(mask_value)(tracks) if mask_value else tracks)
    joined = layers.Concatenate()([jet, layers.GlobalAveragePooling1D()(each)])
    tagger = keras.Model([jet, tracks], layers.Dense(1, "sigmoid")(joined))
    inputs = [JET_PT[:, None], padded([np.log(PT / JET_PT), HITS], 4, mask_value or 0)]
    tagger.compile("adam", "binary_crossentropy", run_eagerly=True)
    tagger.train_on_batch([each[COUNTS > 0] for each in inputs], COUNTS[COUNTS > 0] > 3)
    expected = np.asarray(tagger(inputs))

    model = koza.load(
        tagger, variables={"jet": ["jet_pt"], "tracks": ["log(trk_pt/jet_pt)", "hits"]}
    )
    np.testing.assert_allclose(model.predict(EVENTS), expected, atol=1e-5)

    columns = {"jet": ["jet_pt"], "tracks": ["log(trk_pt[]/jet_pt)", "hits[]"]}
    n_jets = [3, 0, 96, 1]
    by_event = {name: ak.unflatten(values, n_jets) for name, values in EVENTS.items()}
    scores = koza.load(tagger, variables=columns).predict(by_event)
    assert ak.num(scores).tolist() == n_jets
    np.testing.assert_allclose(ak.flatten(scores).to_numpy(), expected, atol=1e-5)


def deep_set(function):
    tracks = building.split_row({"tracks": (3, 2)})["tracks"]
    return graph_of(building.reshape(function(tracks), -1), input_shapes=(("tracks", (3, 2)),))


def first_feature(x):
    return building.rearrange(lambda a: a[:, :1], x)


@pytest.mark.parametrize(
    "mask",
    [
        lambda x: apply("less", -998, first_feature(x)),
        lambda x: apply("less", x, 998),
        lambda x: apply("less_equal", 0, x),
        lambda x: apply("equal", first_feature(x), -999),
        lambda x: apply("equal", x, [0, -999]),
        lambda x: apply("equal", (x - 3) / 2, 0),
        lambda x: apply("equal", building.dense(x, np.eye(2)), -1),
        lambda x: apply("less", -900, building.reduce("sum", x, [1], keepdims=True)),
        lambda x: apply("isnan", x),
        lambda x: apply("fill", x, 0),
    ],
)
def test_padding_that_the_model_only_hints_at_is_asked_for(mask):
    with pytest.raises(KozaError, match=r"'tracks'.*absent object.*-999\]"):
        koza.load(deep_set(lambda x: (x + 1) * mask(x)), variables={"tracks": ["trk_pt", "hits"]})


@pytest.mark.parametrize(
    ("mask", "is_noted"),
    [
        (lambda x: apply("less", 0, first_feature(x)), False),
        (lambda x: apply("equal", building.reduce("sum", x * x, [1], keepdims=True), 0), False),
        (lambda x: apply("less", building.dense(x, np.eye(2)), -1), True),
        (lambda x: x, True),
    ],
)
def test_zero_pads_where_nothing_speaks_against_it_and_a_default_is_noted(mask, is_noted):
    model = koza.load(deep_set(lambda x: x * mask(x)), variables={"tracks": ["trk_pt", "hits"]})
    np.testing.assert_array_equal(model.as_events(EVENTS), padded([PT, HITS], 3, 0).reshape(-1, 6))
    assert any("padded with 0" in note for note in model.notes) == is_noted


@pytest.mark.parametrize("padding", [-999, 0, -9.9, np.nan, -np.inf])
def test_the_padding_follows_the_columns_and_a_column_may_have_its_own(padding):
    graph = deep_set(lambda x: x * apply("less", -998, x))
    model = koza.load(graph, variables={"tracks": ["trk_pt", "Alt$(min(hits,5), -1)", padding]})
    expected = np.dstack([padded([PT], 3, padding), padded([np.minimum(HITS, 5)], 3, -1)])
    np.testing.assert_array_equal(model.as_events(EVENTS), expected.reshape(100, 6))
    assert not model.notes


def test_a_mask_behind_a_normalisation_is_asked_for():
    import keras
    from keras import layers

    tracks = keras.Input((4, 2), name="tracks")
    masked = layers.Masking(-1.0)(layers.Normalization(mean=-5.0, variance=16.0)(tracks))
    tagger = keras.Model(tracks, layers.GlobalAveragePooling1D()(layers.Dense(2)(masked)))
    with pytest.raises(KozaError, match="absent object"):
        koza.load(tagger, variables={"tracks": ["trk_pt", "hits"]})
    model = koza.load(tagger, variables={"tracks": ["trk_pt", "hits", -9]})
    np.testing.assert_allclose(model.predict(EVENTS), tagger(padded([PT, HITS], 4, -9)), atol=1e-5)


def test_a_mask_input_and_inputs_that_share_features_on_their_first_axis():
    shapes = {"points": (1, 3), "features": (2, 3), "mask": (1, 3)}
    points, features, mask = building.split_row(shapes).values()
    output = building.reshape((points + features + 1) * apply("equal", mask, 1), -1)
    graph = graph_of(output, input_shapes=tuple(shapes.items()))
    columns = {"points": ["trk_pt"], "features": ["trk_pt", "jet_pt"], "mask": ["Each$(hits,1)"]}
    expected = padded([PT + PT + 1, PT + JET_PT + 1], 3, 0).swapaxes(1, 2).reshape(100, 6)
    np.testing.assert_allclose(koza.load(graph, variables=columns).predict(EVENTS), expected, 1e-6)


def test_the_columns_of_one_input_must_be_of_one_collection(tmp_path):
    model = koza.load(deep_set(lambda x: x * 2.0), variables={"tracks": ["log(trk_pt)", "hits"]})
    mixed = {"trk_pt": PT, "hits": HITS[::-1]}
    cause = "'trk_pt' and 'hits' are of different collections"
    with pytest.raises(KozaError, match=cause):
        model.predict(mixed)
    koza.convert(model, tmp_path / "set.onnx", check=False)
    with pytest.raises(KozaError, match=cause):
        koza.score(tmp_path / "set.onnx", mixed, tmp_path / "scores.root")

    koza.convert(model, tmp_path / "tagger.h", check=False)
    printed = run_cpp(
        tmp_path,
        """
        #include <cstdio>
        #include "tagger.h"
        int main() {
          std::vector<float> pt{1, 1};
          for (double y : tagger::score(pt, std::vector<int>{3, 4})) std::printf("%g ", y);
          try { tagger::score(pt, std::vector<int>{3}); }
          catch (const std::invalid_argument& error) { std::puts(error.what()); }
        }
        """,
    )
    assert printed.startswith(f"0 6 0 8 0 0 tagger::score: {cause}")


def test_a_feature_that_is_missing_leaves_the_others_of_its_object():
    model = koza.load(deep_set(lambda x: x * 1.5), variables={"tracks": ["pt[index]", "d0", -1]})
    events = ak.Array({"pt": [[7.0]], "index": [[-1, 0]], "d0": [[2.0, 3.0]]})
    assert model.as_events(events).tolist() == [[-1, 2, 7, 3, -1, -1]]


def test_a_column_for_each_element_will_do_and_one_may_be_called_like_the_input():
    model = koza.load(deep_set(lambda x: x * 2.0), variables={"tracks": ["tracks", "n hits"]})
    expected = padded([PT, HITS], 3, 0).reshape(100, 6)
    names = [f"{name}[{index}]" for index in range(3) for name in ("tracks", "n hits")]
    for events in (dict(zip(names, expected.T, strict=True)), {"tracks": PT, "n hits": HITS}):
        np.testing.assert_array_equal(model.predict(events), expected * 2)
    tensor = ak.Array(expected.reshape(100, 3, 2).tolist())
    np.testing.assert_array_equal(model.predict({"tracks": tensor}), expected * 2)
