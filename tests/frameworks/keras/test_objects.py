import awkward as ak
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.model import building
from koza.model.operators import apply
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


def test_padding_that_the_model_only_hints_at_is_asked_for():
    graph = deep_set(lambda x: x * apply("less", -998, building.rearrange(lambda a: a[:, :1], x)))
    with pytest.raises(KozaError, match=r"'tracks' for -998.0.*Alt\$\(trk_pt,-999\)"):
        koza.load(graph, variables={"tracks": ["trk_pt", "hits"]})
    model = koza.load(graph, variables={"tracks": ["Alt$(trk_pt, -999)", "Alt$(min(hits,5),-1)"]})
    expected = np.dstack([padded([PT], 3, -999), padded([np.minimum(HITS, 5)], 3, -1)])
    np.testing.assert_array_equal(model.as_events(EVENTS), expected.reshape(100, 6))


def test_a_column_for_each_element_will_do_and_one_may_be_called_like_the_input():
    model = koza.load(deep_set(lambda x: x * 2.0), variables={"tracks": ["tracks", "n hits"]})
    expected = padded([PT, HITS], 3, 0).reshape(100, 6)
    names = [f"{name}[{index}]" for index in range(3) for name in ("tracks", "n hits")]
    for events in (dict(zip(names, expected.T, strict=True)), {"tracks": PT, "n hits": HITS}):
        np.testing.assert_array_equal(model.predict(events), expected * 2)
    tensor = ak.Array(expected.reshape(100, 3, 2).tolist())
    np.testing.assert_array_equal(model.predict({"tracks": tensor}), expected * 2)
