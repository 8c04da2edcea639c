"""A model with jagged variables gives a score for each object."""

import pickle
import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import uproot

import koza
from koza import KozaError
from koza.data import write_events
from tests.data.support import run_in_root
from tests.scoring.support import JETS, TAGGER, assert_lists, jet_scores, listed, named
from tests.support import random_forest, random_network

EVENT_MODEL = named(random_network(seed=2), "Sum$(Jet_pt)", "Alt$(Jet_pt[0],0)", "nJet", "met")


@pytest.fixture(autouse=True)
def events():
    write_events("in.root", JETS)


def save_rntuple(path):
    with uproot.recreate(path) as file:
        file.mkrntuple("events", ak.Array(JETS))


@pytest.mark.parametrize("target", ["out.root", "out.parquet"])
@pytest.mark.parametrize("source", ["in.root", "rntuple.root", "in.parquet", "memory"])
def test_every_object_gets_its_score_and_empty_events_stay(source, target):
    save_rntuple("rntuple.root")
    write_events("in.parquet", JETS)
    for _ in range(2):  # the output is known as koza's own
        summary = koza.score(
            TAGGER, ak.Array(JETS) if source == "memory" else source, target, keep=["Mu_pt", "met"]
        )
    assert (summary.n_events, summary.columns) == (50, ("Mu_pt", "met", "score"))
    assert "for each object" in str(summary)
    assert_lists(target, score=jet_scores(), Mu_pt=JETS["Mu_pt"], met=JETS["met"])


def test_root_takes_the_output_as_a_friend(tmp_path):
    write_events("in.root", JETS | {"nscore": np.zeros(50, np.int32)})
    koza.score(TAGGER, "in.root", "out.root", keep=["Jet_eta"])
    printed = run_in_root(
        tmp_path,
        """
        TFile file("in.root");
        auto tree = file.Get<TTree>("events");
        tree->AddFriend("scores", "out.root");
        auto n = tree->Draw("score:Jet_pt", "Jet_eta == scores.Jet_eta", "goff");
        for (int i = 0; i < n; ++i)
          printf("row %.17g %.17g\\n", tree->GetV1()[i], tree->GetV2()[i]);
        TTreeReader reader(tree);
        TTreeReaderArray<double> scores(reader, "score");
        while (reader.Next()) printf("size %zu\\n", scores.GetSize());
        """,
    )
    lines = [line.split() for line in printed.splitlines() if line]
    rows = np.float64([line[1:] for line in lines if line[0] == "row"])
    expected = [ak.flatten(jet_scores()), ak.flatten(JETS["Jet_pt"])]
    np.testing.assert_allclose(rows.T, expected, rtol=0, atol=1e-12)
    assert [int(line[1]) for line in lines if line[0] == "size"] == JETS["nJet"].tolist()


def test_objects_and_events_share_a_pass():
    muons = named(random_forest(n_outputs=2), "Mu_pt", "met", "Sum$(Jet_pt)", "nJet")
    vary = {"up": {"Jet_pt": "Jet_pt * met"}, "flat": {"Jet_pt": 2}}
    koza.score(TAGGER, "in.root", "out.root", vary=vary, also={"event": EVENT_MODEL, "mu": muons})
    pt = JETS["Jet_pt"]
    for end, varied in {"": pt, "_up": pt * JETS["met"], "_flat": ak.full_like(pt, 2)}.items():
        total = ak.sum(varied, axis=1)
        leading = ak.fill_none(ak.firsts(varied), 0)
        by_event = EVENT_MODEL.predict(np.column_stack([total, leading, JETS["nJet"], JETS["met"]]))
        inputs = ak.broadcast_arrays(JETS["Mu_pt"], JETS["met"], total, JETS["nJet"])
        by_muon = muons.predict(np.column_stack([ak.flatten(each) for each in inputs]))
        expected = {
            f"score{end}": jet_scores(pt=varied),
            f"event{end}": by_event[:, 0],
            f"mu_1{end}": ak.unflatten(by_muon[:, 1], ak.num(JETS["Mu_pt"])),
        }
        assert_lists("out.root", **expected)


def test_folds_go_by_the_number_of_the_event():
    folds = [named(random_network(seed), *TAGGER.variables) for seed in range(3)]
    koza.score(folds, "in.root", "out.root", fold_by="number")
    scores = [jet_scores(fold).tolist() for fold in folds]
    expected = [scores[int(number) % 3][event] for event, number in enumerate(JETS["number"])]
    assert_lists("out.root", score=ak.Array(expected))


@pytest.mark.parametrize("count", [0, 30])
@pytest.mark.parametrize("target", ["out.root", "out.parquet"])
def test_an_input_without_objects(count, target):
    write_events("in.root", ak.Array(JETS)[np.flatnonzero(JETS["nJet"] == 0)[:1].repeat(count)])
    koza.score(TAGGER, "in.root", target)
    assert_lists(target, score=ak.Array([[]] * count))


def test_events_with_unscored_objects_are_counted():
    eta = [[], [np.nan, np.nan], [1.0], [], [1.0, np.nan]]
    events = {"Jet_eta": eta, "Jet_pt": [[1.0] * len(each) for each in eta], "met": [1.0] * 5}
    assert koza.score(TAGGER, events, "out.root").n_unscored == 2


KILLED_MIDWAY = """
import os, pickle, sys
import koza
from koza.scoring import job

def write_part(path, chunks, write=job.write_part):
    write(path, chunks if path.name != "40" else (os.kill(os.getpid(), 9) for _ in chunks))

job.PART_SIZE, job.write_part = 20, write_part
koza.score(pickle.load(sys.stdin.buffer), "in.root", "out.root", keep=["Mu_pt"])
"""


def test_a_run_that_was_killed_goes_on():
    ended = subprocess.run([sys.executable, "-c", KILLED_MIDWAY], input=pickle.dumps(TAGGER))
    assert ended.returncode == -9
    assert "out.root" not in listed()
    assert koza.score(TAGGER, "in.root", "out.root", keep=["Mu_pt"]).n_reused == 40
    assert_lists("out.root", score=jet_scores(), Mu_pt=JETS["Mu_pt"])
    assert listed() == ["in.root", "out.root"]


@pytest.mark.parametrize("source", ["long.root", "long.parquet"])
def test_long_lists_make_short_chunks(source, scored, monkeypatch):
    monkeypatch.setattr("koza.data.chunks.CHUNK_VALUES", 20_000)
    tracks = np.random.default_rng(0).uniform(1, 2, (10, 1000)).tolist()
    write_events(source, {"Jet_pt": tracks, "Jet_eta": tracks, "met": np.ones(10)})
    scored.limit = 1
    scored.then = lambda: sizes.append(scored.count)
    sizes = []
    koza.score(TAGGER, source, "out.root")
    assert sizes[0] <= 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"out": "out.csv"}, "ROOT or Parquet"),
        ({"model": named(TAGGER, "Jet_pt", "Mu_pt", "met", "nJet")}, "'Jet_pt' and 'Mu_pt'"),
        ({"vary": {"up": {"Jet_pt": "Mu_pt"}}}, "different collections"),
        ({"vary": {"up": {"Jet_pt": "met"}}}, "one has a list where"),
        ({"vary": {"up": {"met": "Jet_pt"}}}, "one has a list where"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(KozaError, match=message):
        koza.score(**{"model": TAGGER, "data": "in.root", "out": "out.root"} | change)
    assert listed() == ["in.root"]
