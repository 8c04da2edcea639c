"""Scans, variations and several models, against columns that are varied by hand."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import uproot

import koza
from koza import KozaError
from koza.data import read_events, write_events
from koza.model import Variable
from tests.scoring.support import assert_holds, interrupt, listed, named
from tests.support import random_forest, random_network

RANDOM = np.random.default_rng(0)
EVENTS = {
    name: RANDOM.uniform(0.5, 2, 50).astype(np.float32)
    for name in ("pt", "pt_up", "eta", "met", "met_up", "unused")
} | {"number": np.arange(50)}
MODEL = named(random_network(), "log(pt)", "pt/mass", "eta", "met")
OTHER = named(random_network(seed=1), "eta", "met", "eta*met", "abs(eta)")
UP = {"up": {"pt": "pt_up"}}
MASS = {"mass": 2.0}


@pytest.fixture(autouse=True)
def events():
    write_events("in.root", EVENTS)


def by_hand(model=MODEL, **changes):
    return model.predict(EVENTS | {name: np.broadcast_to(v, 50) for name, v in changes.items()})


def assert_columns(expected, path="out.root"):
    assert list(read_events(path)) == list(expected)
    assert len({scores.tobytes() for scores in expected.values()}) == len(expected)
    assert_holds(path, np.hstack(list(expected.values())), list(expected))


def test_a_scan_needs_no_column_of_its_own():
    koza.score(MODEL, "in.root", "out.root", set={"mass": [300, -0.5, 4e2, 0.1 + 0.2]})
    names = {"score_mass_300": 300, "score_mass_m0p5": -0.5, "score_mass_400": 400}
    names["score_mass_0p3"] = 0.1 + 0.2
    assert_columns({name: by_hand(mass=mass) for name, mass in names.items()})


def test_a_scanned_value_has_the_precision_of_its_column():
    model = named(random_network(), "eta == met", "eta", "pt", "met")
    koza.score(model, EVENTS | {"met": np.full(50, 0.1, "f")}, "out.root", set={"ETA": 0.1})
    assert_holds(
        "out.root",
        by_hand(model, eta=0.1 + np.zeros(1, "f"), met=np.float32(0.1)),
        ["score_ETA_0p1"],
    )


def test_a_variation_reaches_every_variable_behind_it():
    vary = {
        "up": {"pt": "pt_up", "met": "met_up", "unused": "pt"},
        "scaled": {"PT": "pt * 1.5 + met"},
        "swapped": {"pt": "met", "met": "pt"},
        "off": {"met": 0},
    }
    summary = koza.score(MODEL, "in.root", "out.root", set=MASS, vary=vary)
    pt, met = EVENTS["pt"], EVENTS["met"]
    assert_columns(
        {
            "score_mass_2": by_hand(**MASS),
            "score_mass_2_up": by_hand(**MASS, pt=EVENTS["pt_up"], met=EVENTS["met_up"]),
            "score_mass_2_scaled": by_hand(**MASS, pt=pt * 1.5 + met),
            "score_mass_2_swapped": by_hand(**MASS, pt=met, met=pt),
            "score_mass_2_off": by_hand(**MASS, met=np.float32(0)),
        }
    )
    assert "scaled: PT = pt * 1.5 + met" in str(summary)


def test_a_stored_variable_follows_the_column_behind_it():
    events = EVENTS | {"log(pt)": np.log(EVENTS["pt"]), "mass": np.full(50, 2.0)}
    koza.score(MODEL, events, "out.root", vary=UP)
    assert_columns({"score": by_hand(**MASS), "score_up": by_hand(**MASS, pt=EVENTS["pt_up"])})


def test_a_stored_variable_that_cannot_follow_must_be_varied_too():
    events = EVENTS | {"pt/mass": EVENTS["pt"] / 2}
    with pytest.raises(KozaError, match="'pt/mass' is stored, and would not follow 'pt'"):
        koza.score(MODEL, events, "out.root", vary=UP)
    koza.score(MODEL, events, "out.root", vary={"up": {"pt": "pt_up", "pt/mass": "pt_up/2"}})
    assert_holds("out.root", by_hand(mass=np.float32(2), pt=EVENTS["pt_up"]), ["score_up"])


def test_each_model_gets_what_reaches_it():
    vary = UP | {"soft": {"met": "met_up"}}
    scans = {"mass": [1, 2], "eta": [3]}
    summary = koza.score(MODEL, "in.root", "out.root", set=scans, vary=vary, also={"nn": OTHER})
    changes = {"": {}, "_up": {"pt": EVENTS["pt_up"]}, "_soft": {"met": EVENTS["met_up"]}}
    eta = np.float32(3)
    expected = {
        f"score_mass_{mass}_eta_3{end}": by_hand(mass=mass, eta=eta, **change)
        for mass in (1, 2)
        for end, change in changes.items()
    }
    expected |= {f"nn_eta_3{end}": by_hand(OTHER, eta=eta, **changes[end]) for end in ("", "_soft")}
    assert_columns(expected)
    assert "nn_eta_3_soft" in str(summary)


@pytest.mark.parametrize("is_main_folded", [False, True])
def test_folds_and_several_outputs(is_main_folded):
    folds = [named(random_forest(s, n_outputs=2), "pt", "log(pt)", "eta", "met") for s in (0, 1)]
    main = folds[::-1] if is_main_folded else folds[0]
    koza.score(main, "in.root", "out.root", fold_by="number", vary=UP, also={"k": folds})
    for end, pt in ("", EVENTS["pt"]), ("_up", EVENTS["pt_up"]):
        even, odd = (by_hand(fold, pt=pt) for fold in folds)
        is_odd = EVENTS["number"][:, None] % 2
        assert_holds("out.root", np.where(is_odd, odd, even), [f"k_0{end}", f"k_1{end}"])
        own = np.where(is_odd, even, odd) if is_main_folded else even
        assert_holds("out.root", own, [f"score_0{end}", f"score_1{end}"])


def test_each_branch_is_read_once(monkeypatch):
    monkeypatch.setattr("koza.scoring.job.PART_SIZE", 50)
    unpacked, unpack = Counter(), uproot.models.TBasket.Model_TBasket.read_members

    def counted(basket, *arguments):
        unpacked[basket.parent.name] += 1
        return unpack(basket, *arguments)

    monkeypatch.setattr(uproot.models.TBasket.Model_TBasket, "read_members", counted)
    koza.score(
        MODEL,
        "in.root",
        "out.root",
        keep=["pt", "2*eta", "number"],
        set={"mass": range(1, 4)},
        vary={f"up{i}": {"pt": f"pt_up + {i}"} for i in range(3)},
        also={"nn": OTHER},
    )
    assert unpacked == dict.fromkeys(["pt", "pt_up", "eta", "met", "number"], 1)


@pytest.mark.parametrize(
    "change",
    [
        {"set": {"mass": 3}},
        {"vary": {"up": {"pt": "pt_up * 2"}}},
        {"also": {"nn": replace(OTHER, inputs=(*OTHER.inputs[:3], Variable("pt")))}},
    ],
)
def test_only_the_same_pass_is_resumed(scored, change):
    options = {"set": MASS, "vary": UP, "also": {"nn": OTHER}}
    interrupt(scored, 40, MODEL, "in.root", "same.root", **options)
    assert koza.score(MODEL, "in.root", "same.root", **options).n_reused == 40
    scored.count = 0
    interrupt(scored, 40, MODEL, "in.root", "other.root", **options)
    assert koza.score(MODEL, "in.root", "other.root", **options | change).n_reused == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set": MASS | {"unused": 1}}, "scan of 'unused' touches no variable"),
        ({"set": {"mas": 1}}, "no column 'mass'"),
        ({"set": {"mass": []}}, "has no values"),
        ({"set": {"mass": ["heavy"]}}, "give a finite number"),
        ({"set": {"mass": [np.nan]}}, "give a finite number"),
        ({"set": {"mass": [1, 1.0]}}, "two new columns would be called 'score_mass_1'"),
        ({"set": MASS | {"pt": 1, "PT": 2}}, "'pt' is replaced twice"),
        ({"set": {"mass": range(10**12)}}, "more than 2,000 combinations"),
        ({"set": {"mass": range(50), "eta": range(50)}}, "more than 2,000 combinations"),
        ({"set": ["mass"]}, "a dict"),
        ({"vary": {"up": {"unused": "pt"}}}, r"variation up \(unused = pt\) touches no variable"),
        ({"vary": {"up": {}}}, "touches no variable"),
        ({"vary": {"up": {"pt": "pt_up", "mett": "met_up"}}}, "did you mean 'met'"),
        ({"vary": {"up": {"pt": "pt_upp"}}}, "variation up: .*did you mean 'pt_up'"),
        ({"vary": {"up": {"mass": "met"}}}, "'mass' is scanned"),
        ({"vary": {"up": {"pt": "pt + mass"}}}, "'mass' is scanned"),
        ({"vary": {"up": "pt=pt_up"}}, "a dict"),
        ({"vary": {"1 sigma": UP["up"]}}, "use letters, digits"),
        ({"vary": UP | {"UP": UP["up"]}}, "two new columns"),
        ({"also": {"score_mass_2": OTHER}}, "two new columns"),
        ({"also": {"unused": OTHER}}, "would hide the new scores"),
        ({"also": {"pt": OTHER}, "keep": ["pt"]}, "has the name of a new one"),
        ({"also": {"nn": replace(OTHER, inputs=())}}, "--also-option nn:OPTION=VALUE"),
        ({"also": {"nn": [OTHER, OTHER]}}, "nn: several models need fold_by"),
        ({"also": {"nn": OTHER}, "fold_by": "number"}, "needs a list"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(KozaError, match=message):
        koza.score(MODEL, "in.root", "out.root", **{"set": MASS} | change)
    assert listed() == ["in.root"]
