"""Training takes the events that scoring takes: objects, expressions, selections and friends."""

import awkward as ak
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.data import Labelled, WithFriends, read_events, write_events
from koza.training import Trainer
from tests.support import assert_same_scores
from tests.training.toys import jets, labelled, sample_of, train, weights_of

EVENTS = labelled()
JETS = jets()
FLAT_JETS = {
    name: ak.to_numpy(ak.flatten(ak.broadcast_arrays(values, JETS["Jet_pt"])[0]))
    for name, values in JETS.items()
}
TAGGER = "is_b := Jet_flavour == 5 ~ log(Jet_pt) + Jet_* - Jet_pt + met"


def assert_same_network(found, expected):
    assert np.array_equal(weights_of(found), weights_of(expected))


def test_expressions_train_as_their_values_do_and_stay_in_the_network():
    x0, x1, x2 = (EVENTS[name] for name in ("x0", "x1", "x2"))
    network = train(EVENTS, "y == 1 ~ abs(x0 - 1) + (x1*x2) + x1/3 | 2*abs(x2)")
    values = {"a": abs(x0 - 1), "b": x1 * x2, "c": x1 / 3, "w": 2 * abs(x2), "y": EVENTS["y"]}
    expected = train(values, "y ~ * | w")
    assert (network.variables, network.outputs) == (["abs(x0-1)", "x1*x2", "x1/3"], ["score"])
    assert np.array_equal(network.predict(EVENTS), expected.predict(values))


def test_tmva_takes_an_expression_that_was_typed_with_spaces(tmp_path):
    assert koza.convert(train(EVENTS, "y ~ (x0 - x1) + x2"), tmp_path / "net.xml").checks


def test_an_autoencoder_of_objects_gives_an_error_for_each_object():
    stack = train(JETS, "~ log(Jet_pt) + Jet_mass", epochs=1)
    expected = ak.unflatten(stack.reconstruction_error(FLAT_JETS), ak.num(JETS["Jet_pt"]))
    assert stack.reconstruction_error(JETS).tolist() == expected.tolist()


def test_a_selection_comes_after_the_first_event_and_the_count_and_may_drop_gaps():
    events = {**EVENTS, "x1": np.where(EVENTS["x0"] > -0.5, EVENTS["x1"], np.nan)}
    rows = np.flatnonzero(EVENTS["x0"] > -0.5)
    expected = train({n: v[rows[(rows >= 50) & (rows < 450)]] for n, v in events.items()})
    assert_same_network(train(events, selection="x0 > -0.5", first=50, count=400), expected)


def test_friends_add_to_the_columns(tmp_path):
    write_events(tmp_path / "friend.root:extra", {"x3": EVENTS["x3"], "y": EVENTS["y"]})
    data = WithFriends(
        {name: EVENTS[name] for name in ("x0", "x1", "x2")}, tmp_path / "friend.root"
    )
    assert_same_network(train(data), train(EVENTS))
    assert train(data, "y ~ x0 + extra.x3").variables == ["x0", "extra.x3"]


@pytest.mark.parametrize("suffix", [".root", ".parquet"])
def test_objects_train_as_their_flat_table_does_and_are_scored_as_objects(suffix, tmp_path):
    write_events(path := tmp_path / f"nano{suffix}", JETS)
    settings = {"selection": "Jet_pt > 30 && met > 5", "held_out": 0}
    network = train([path], TAGGER, **settings)
    assert (network.variables, network.outputs) == (["log(Jet_pt)", "Jet_mass", "met"], ["is_b"])
    assert_same_network(network, train(FLAT_JETS, TAGGER, **settings))
    koza.score(network, path, tmp_path / "scores.root")
    scores = read_events(tmp_path / "scores.root", ["score"])["score"]
    assert ak.num(scores).tolist() == ak.num(JETS["Jet_pt"]).tolist()
    assert_same_scores(ak.flatten(scores).to_numpy()[:, None], network.predict(FLAT_JETS), 1e-6)
    assert koza.roc_curve(FLAT_JETS["Jet_flavour"] == 5, ak.flatten(scores).to_numpy()).auc > 0.8


def test_the_objects_of_an_event_are_held_out_together_with_a_share_of_each_class():
    parts = [{name: values[rows] for name, values in JETS.items()} for rows in np.s_[:150, 150:]]
    sample = sample_of(Trainer(parts, TAGGER, [3], held_out=0.3))
    event, is_b = FLAT_JETS["event"], FLAT_JETS["Jet_flavour"] == 5
    assert sorted([*sample.training, *sample.held_out]) == list(range(len(event)))
    assert not set(event[sample.training]) & set(event[sample.held_out])
    with_b = set(event[is_b])
    assert len(with_b & set(event[sample.held_out])) == round(0.3 * len(with_b))


def test_signal_and_background_files_may_hold_objects():
    tracks = {"Jet_pt": JETS["Jet_pt"]}, {"Jet_pt": JETS["Jet_pt"] / 2}
    network = train(Labelled(*tracks, "y"), "y ~ log(Jet_pt)")
    assert network.predict([np.log(200)]) > 0.5 > network.predict([np.log(10)])


def test_flat_inputs_from_lists_give_a_row_an_event():
    trainer = Trainer(JETS, "met ~ Sum$(Jet_pt) + Alt$(Jet_pt[1], -999)", [3], held_out=0)
    assert "events   400 to train on" in str(trainer)


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("met ~ * - event", {}, r"\* brings in the jagged.*add: - Jet_pt - Jet_mass"),
        ("Jet_flavour ~ met", {}, "'Jet_flavour' has a value for each object, but no input"),
        ("met ~ Length$(Jet_pt) | Jet_pt", {}, "'Jet_pt' has a value for each object"),
        ("met ~ Length$(Jet_pt)", {"selection": "Jet_pt > 30"}, r"Sum\$\(Jet_pt > 30\)"),
        ("Jet_flavour ~ Jet_pt + Muon_pt", {}, "'Jet_pt' and 'Muon_pt' are of different coll"),
        ("met ~ Jet_pt[3]", {}, r"NaN or empty in event \d+ .*Alt\$\(Jet_pt\[3\], -999\)"),
        ("Jet_flavour ~ Jet_pt", {"selection": "Jet_pt < 0"}, "no object passes the selection"),
        ("Jet_flavour ~ Jet_pt", {"selection": "mett > 0"}, "no column 'mett'"),
        ("met ~ Jet_pt", {"folds": 2, "fold_by": "Jet_flavour"}, "must be one number an event"),
        ("Jet_flavour ~ Jet_pt + e*", {}, r"e\* brings in 'event'.*- event"),
    ],
)
def test_refusals(formula, settings, message):
    muons = ak.unflatten(np.ones(400), 1)
    with pytest.raises(KozaError, match=message):
        Trainer({**JETS, "Muon_pt": muons}, formula, [3], **settings)


def test_a_gap_in_an_object_is_named_by_its_stored_event():
    events = {"pt": [[1.0], [], [2.0, 3.0], [4.0, np.nan]], "met": [0, 1, 2, 3]}
    with pytest.raises(KozaError, match="'pt' is NaN or empty in event 3 "):
        Trainer(events, "met ~ pt", [3], selection="met > 0")


def physically_weighted():
    return {**EVENTS, "w": np.where(EVENTS["y"], 0.003, 1) * (1 + np.abs(EVENTS["x3"]))}


def test_weights_give_physical_probabilities_and_the_summary_says_how_to_balance():
    trainer = Trainer(physically_weighted(), "y ~ * | w", [4], epochs=20, verbose=False)
    assert "class 1 has 0.3" in str(trainer)
    assert np.median(trainer.run().predict(EVENTS)[EVENTS["y"] == 1]) < 0.05
    assert "balance" not in str(Trainer(EVENTS, "y ~ *", [4]))


def test_balanced_classes_weigh_the_same_and_keep_their_ratios_within():
    events = physically_weighted()
    trainer = Trainer(events, "y ~ * | w", [4], balance=True, epochs=20, verbose=False)
    sample = sample_of(trainer)
    totals = np.bincount(EVENTS["y"][sample.training], sample.weights[sample.training])
    assert totals[0] == pytest.approx(totals[1], rel=1e-6)
    for label in (0, 1):
        ratios = (sample.weights / events["w"])[EVENTS["y"] == label]
        np.testing.assert_allclose(ratios, ratios[0], rtol=1e-6)
    assert np.median(trainer.run().predict(EVENTS)[EVENTS["y"] == 1]) > 0.5


def test_balance_needs_classes_but_no_weights():
    events = {"x": np.tile([0.0, 1.0], 300), "y": np.repeat([0, 1, 2], [500, 80, 20])}
    network = train(events, "y ~ x", [], balance=True, optimiser="lbfgs", held_out=0)
    np.testing.assert_allclose(network.predict([[0], [1]]), 1 / 3, atol=1e-3)
    with pytest.raises(KozaError, match="balance needs each event to be of one class"):
        train(EVENTS, "x0 ~ *", balance=True)
