import awkward as ak
import numpy as np
import pytest
import uproot
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza import KozaError
from koza.model.jagged import Jagged
from koza.model.switch import FoldedModel

pytestmark = pytest.mark.filterwarnings("ignore:Missing cross-reference")

VARIABLES = ["log(Jet_pt)", "Jet_eta", "MET_pt", "nJet"]
RANDOM = np.random.default_rng(0)
COUNTS = np.r_[0, RANDOM.poisson(2, 58), 0].astype(np.int32)
JETS = ak.unflatten(
    ak.zip(
        {
            name: np.float32(RANDOM.uniform(1, 3, COUNTS.sum()))
            for name in ("pt", "eta", "phi", "mass")
        }
    ),
    COUNTS,
)
MET, NUMBERS = np.float32(RANDOM.uniform(1, 3, 60)), np.arange(60, dtype=np.uint64) + 2**60
COLUMNS = {"Jet_pt": JETS.pt, "Jet_eta": JETS.eta, "MET_pt": MET, "nJet": COUNTS, "event": NUMBERS}
ROWS = np.column_stack(
    [
        np.log(ak.flatten(JETS.pt).to_numpy()),
        ak.flatten(JETS.eta).to_numpy(),
        *(np.repeat(each, COUNTS) for each in (MET, COUNTS)),
    ]
)


def trained(seed):
    labels = (ROWS / ROWS.std(0)) @ np.random.default_rng(seed).uniform(0.5, 1, 4)
    return GradientBoostingClassifier(n_estimators=12).fit(ROWS, labels > np.median(labels))


SOURCE = trained(0)
MODEL = koza.load(SOURCE, variables=VARIABLES)
EXPECTED = ak.unflatten(SOURCE.predict_proba(ROWS)[:, 1], COUNTS)


def assert_scores(actual, expected=EXPECTED):
    assert ak.num(actual).tolist() == ak.num(expected).tolist()
    np.testing.assert_allclose(ak.flatten(actual), ak.flatten(expected), atol=1e-6)


@pytest.mark.parametrize(
    "events",
    [
        COLUMNS,
        ak.Array(COLUMNS),
        ak.zip(COLUMNS),
        ak.Array({"Jet": JETS, "MET": ak.zip({"pt": MET})}),
        {"Jet": JETS, "MET_pt": MET},
    ],
    ids=["dict", "events", "objects", "nested", "collection"],
)
def test_each_object_gets_its_score(events):
    scores = MODEL.predict(events)
    assert str(scores.type) == "60 * var * 1 * float64"
    assert_scores(scores[..., 0])
    assert_scores(MODEL.predict_map(events)["score"])


def test_chosen_events_and_a_single_one():
    events, chosen = ak.Array(COLUMNS), [7, 0, 3, 3]
    assert_scores(MODEL.predict_map(events[chosen])["score"], EXPECTED[chosen])
    full = int(COUNTS.argmax())
    assert_scores(MODEL.predict_map(events[full])["score"], EXPECTED[[full]])
    assert MODEL.predict(events[:0]).tolist() == []
    summing = koza.load(SOURCE, variables=["Sum$(Jet_pt)", "Max$(Jet_eta)", "MET_pt", "nJet"])
    assert summing.predict_map(events[full]) == {"score": summing.predict(events)[full, 0]}


def test_kozas_own_columns_give_a_row_an_object():
    columns = COLUMNS | {"Jet_eta": Jagged.of_counts(COUNTS, np.float32(ROWS[:, 1]))}
    np.testing.assert_allclose(MODEL.predict(columns)[:, 0], ak.flatten(EXPECTED), atol=1e-6)


def test_none_is_a_missing_value_and_lists_may_have_a_fixed_size():
    padded = {name: ak.pad_none(COLUMNS[name], 2, clip=True) for name in ("Jet_pt", "Jet_eta")}
    expected = ak.fill_none(ak.pad_none(EXPECTED, 2, clip=True), np.nan)
    assert_scores(MODEL.predict(COLUMNS | padded)[..., 0], expected)


def test_folds_go_by_the_event_of_each_object():
    other = trained(1)
    folded = FoldedModel.of_folds([MODEL, koza.load(other, variables=VARIABLES)], "event")
    odd = ak.unflatten(other.predict_proba(ROWS)[:, 1], COUNTS)
    for events in (COLUMNS, ak.zip(COLUMNS)):
        assert_scores(folded.predict(events)[..., 0], ak.where(NUMBERS % 2 == 1, odd, EXPECTED))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Jet_eta": JETS.eta[:, :1]}, "'log\\(Jet_pt\\)' and 'Jet_eta' are of different coll"),
        ({"Jet_eta": JETS.eta[:, :, None]}, "'Jet_eta' has a list for each object"),
        ({"Jet_eta": JETS.eta.tolist()}, "'Jet_eta'.*as an Awkward array"),
        ({"Jet_eta": np.array(JETS.eta.tolist(), object)}, "'Jet_eta'.*as an Awkward array"),
        ({"MET_pt": MET[1:]}, "has 59 events"),
        ({"Jet_eta": ak.Array([["b"]] * 60)}, "plain numbers"),
        ({"Jet_eta": ak.Array([[1, "b"]] * 60)}, "plain numbers"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(KozaError, match=message):
        MODEL.predict(COLUMNS | changes)


@pytest.fixture(scope="module")
def nano(tmp_path_factory):
    path = tmp_path_factory.mktemp("nano") / "nano.root"
    run = np.ones(60, np.uint32)
    branches = {"Jet": JETS, "MET_pt": MET, "MET_phi": MET, "event": NUMBERS}
    branches |= {"run": run, "luminosityBlock": run}
    with uproot.recreate(path) as file:
        types = {name: ak.type(values).content for name, values in branches.items()}
        file.mktree("Events", types).extend(branches)
    return str(path)


def computed(lazy):
    return lazy.compute(scheduler="sync")


def test_a_lazy_array_reads_only_what_the_model_needs(nano):
    import dask_awkward as dak

    events = uproot.dask({nano: "Events"}, steps_per_file=3)
    scores = MODEL.predict_map(events)["score"]
    assert [*dak.necessary_columns(scores).values()] == [{"Jet_pt", "Jet_eta", "MET_pt", "nJet"}]
    assert_scores(computed(scores))
    flat = koza.load(SOURCE, variables=["Max$(Jet_pt)", "Jet_eta[1]", "MET_pt", "nJet"])
    np.testing.assert_array_equal(computed(flat.predict(events)).to_numpy(), flat.predict(COLUMNS))
    rows = dak.from_awkward(ak.Array(ROWS), 2)
    np.testing.assert_array_equal(computed(MODEL.predict(rows)).to_numpy(), MODEL.predict(ROWS))
    with pytest.raises(KozaError, match="'MET_pt' not"):
        MODEL.predict({name: events[name] for name in COLUMNS} | {"MET_pt": MET})
    with pytest.raises(KozaError, match="an index too many"):
        koza.load(SOURCE, variables=["MET_pt[0]", *VARIABLES[1:]]).predict(events)


@pytest.mark.parametrize("mode", ["eager", "virtual", "dask"])
def test_nanoevents(nano, mode):
    from coffea.nanoevents import NanoEventsFactory

    read = []
    events = NanoEventsFactory.from_root({nano: "Events"}, mode=mode, access_log=read).events()
    jets = events.Jet[events.Jet.eta > 2]
    by_field = koza.load(SOURCE, variables=["log(pt)", "eta", "met", "n"])
    jets["met"], jets["n"] = events.MET.pt, ak.num(events.Jet)
    whole, chosen = MODEL.predict_map(events)["score"], by_field.predict(jets)[..., 0]
    if mode == "dask":
        import dask_awkward as dak

        read = next(iter(dak.necessary_columns(whole).values()))
        whole, chosen = computed(whole), computed(chosen)
    assert_scores(whole)
    assert_scores(chosen, EXPECTED[JETS.eta > 2])
    if mode != "eager":
        assert "Jet_pt" in str(read)
        assert "Jet_mass" not in str(read)


def test_in_a_coffea_processor(nano):
    from coffea import processor
    from coffea.nanoevents import NanoAODSchema

    class Tagging(processor.ProcessorABC):
        def process(self, events):
            events["Jet", "score"] = MODEL.predict_map(events)["score"]
            return {"tagged": int(ak.sum(events.Jet.score > 0.5))}

        def postprocess(self, accumulator):
            return accumulator

    executor = processor.IterativeExecutor(status=False)
    runner = processor.Runner(executor, schema=NanoAODSchema, chunksize=25)
    result = runner({"sample": [nano]}, Tagging(), treename="Events")
    assert result == {"tagged": ak.sum(EXPECTED > 0.5)}
