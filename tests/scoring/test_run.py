from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import uproot

import koza
from koza import KozaError
from koza.data import Labelled, column_types, count_events, write_events
from koza.model import Missing, Variable
from tests.data.support import SUFFIXES, as_lists, run_in_root
from tests.scoring.support import assert_holds, listed, saved_events
from tests.support import AWKWARD_NAMES, names, random_forest, random_network

MODEL = random_network()


@pytest.mark.parametrize("source", SUFFIXES)
@pytest.mark.parametrize("target", SUFFIXES)
def test_every_event_gets_its_score_in_order(source, target):
    X = saved_events(f"in{source}", kind=["s", "b"] * 25)
    summary = koza.score(MODEL, f"in{source}", f"out{target}", keep=["number", "kind"])
    assert_holds(f"out{target}", MODEL.predict(X))
    assert as_lists(f"out{target}", ["number", "kind"]) == as_lists(
        f"in{source}", ["number", "kind"]
    )
    assert (summary.n_events, summary.columns) == (50, ("number", "kind", "score"))
    assert "the signal probability p" in str(summary)
    assert [name for name in listed() if not name.endswith("-input")] == [
        f"in{source}",
        f"out{target}",
    ]


def test_root_takes_the_output_as_a_friend(tmp_path):
    scores = MODEL.predict(saved_events("in.root"))[:, 0]
    write_events("more.root", dict.fromkeys([*names(4), *AWKWARD_NAMES], np.arange(50.0)))
    koza.score(MODEL, "in.root", "out.root", keep=["number"])
    koza.score(MODEL, "in.root", "out.csv")
    koza.score(MODEL, "more.root", "named.root:named", keep=AWKWARD_NAMES)
    printed = run_in_root(
        tmp_path,
        """
        TFile file("in.root");
        auto tree = file.Get<TTree>("events");
        tree->AddFriend("scores", "out.root");
        tree->AddFriend("named", "named.root");
        TTree text("text", "");
        std::ifstream lines("out.csv");
        lines.ignore(99, '\\n');
        text.ReadStream(lines, "copy/D");
        tree->AddFriend(&text);
        double odd;
        tree->SetBranchAddress("pt/GeV", &odd);
        auto n = tree->Draw("scores.score:copy", "number == scores.number", "goff");
        for (int i = 0; i < n; ++i) {
          tree->GetEntry(i);
          printf("row %.17g %.17g %g\\n", tree->GetV1()[i], tree->GetV2()[i], odd);
        }
        """,
    )
    rows = [line.split()[1:] for line in printed.splitlines() if line.startswith("row")]
    np.testing.assert_allclose(np.float64(rows).T, [scores, scores, np.arange(50)], atol=1e-12)


@pytest.mark.parametrize("branch", ["score", "jet.score"])
def test_a_branch_of_the_input_must_not_hide_the_friends_column(branch):
    X = saved_events("in.root", **{branch: np.zeros(50)})
    with pytest.raises(KozaError, match=r"has 'score' already.*--outputs"):
        koza.score(MODEL, "in.root", "out.root")
    koza.score(MODEL, "in.root", "out.root", outputs=["new"])
    assert_holds("out.root", MODEL.predict(X), ["new"])


def test_the_output_says_what_its_score_is():
    saved_events("in.root")
    koza.score(MODEL, "in.root", "out.root")
    koza.score(MODEL, "in.root", "out.parquet")
    title = f"koza {koza.__version__}; model: tests 1 random; score: the signal probability p"
    with uproot.open("out.root") as file:
        assert file["scores"].title.startswith(title)
    assert title.encode() in Path("out.parquet").read_bytes()


def test_variables_that_are_expressions():
    model = replace(MODEL, inputs=tuple(map(Variable, ["log(pt)", "pt/GeV", "pt/N", "n>1"])))
    koza.score(model, {"pt": [4.0, 1], "pt/GeV": [7, 8], "N": [2, 4], "n": [2, 0]}, "out.csv")
    assert_holds("out.csv", model.predict([[np.log(4), 7, 2, 1], [0, 8, 0.25, 0]]))


def test_the_names_of_the_new_columns():
    model = random_forest(n_outputs=3, output_names=("b", "c", "light"))
    X = saved_events("in.root")
    koza.score(model, "in.root", "out.root")
    assert_holds("out.root", model.predict(X), ["score_0", "score_1", "score_2"])
    koza.score(model, "in.root", "out.root", outputs=["pb", "pc", "pu"])
    assert list(column_types("out.root")) == ["pb", "pc", "pu"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_event_without_a_score_keeps_its_row(suffix):
    summary = koza.score(MODEL, dict.fromkeys(names(4), (np.nan, 1, np.nan)), f"out{suffix}")
    assert np.isnan(as_lists(f"out{suffix}")["score"]).tolist() == [True, False, True]
    assert "2 events got NaN" in str(summary)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_input_without_events(suffix):
    saved_events(f"in{suffix}", 0)
    koza.score(MODEL, f"in{suffix}", f"out{suffix}", keep=["number"])
    assert count_events(f"out{suffix}") == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_folds_go_by_the_exact_event_number(suffix):
    models = [random_network(seed) for seed in range(3)]
    numbers = [2**64 - 1 - 7 * i for i in range(50)]
    X = saved_events(f"in{suffix}", number=np.uint64(numbers))
    koza.score(models, f"in{suffix}", "out.root", fold_by="number")
    assert_holds("out.root", [models[n % 3].predict(x)[0] for n, x in zip(numbers, X, strict=True)])


@pytest.mark.parametrize(
    ("number", "message"),
    [
        (np.float32(2**24), "float32, which rounds"),
        (np.float64(2**53), "float64, which rounds"),
        (1.5, "1.5, which is no event number"),
        (np.nan, "nan, which is no event number"),
        (-1, "-1, which is no event number"),
    ],
)
def test_an_event_number_that_cannot_be_trusted(number, message):
    saved_events("in.root", number=np.full(50, number))
    with pytest.raises(KozaError, match=rf"in\.root: column 'number': .*{message}"):
        koza.score([MODEL, MODEL], "in.root", "out.root", fold_by="number")
    assert listed() == ["in.root"]


def test_several_inputs_get_names_of_their_own():
    for year in "2017", "2018":
        Path(year).mkdir()
    X = [saved_events(p, seed=i) for i, p in enumerate(["2017/a.root", "2018/a.root", "b.csv"])]
    with uproot.recreate("two.root") as file:
        for tree, events in zip(("sig", "bkg"), X, strict=False):
            file.mktree(tree, dict(zip(names(4), events.T, strict=True)))
    inputs = ["2017/a.root:events", "2018/a.root", "b.csv", "two.root:sig", "two.root:bkg"]
    summary = koza.score(MODEL, inputs, "scored")
    expected = ["2017_a.root", "2018_a.root", "b.csv", "two_sig.root", "two_bkg.root"]
    assert summary.paths == [Path("scored", name) for name in expected]
    for path, events in zip(summary.paths, X + X[:2], strict=True):
        assert_holds(path, MODEL.predict(events))


def test_labelled_inputs():
    saved_events("a.root", 2), saved_events("b.root", 2)
    for signal, background in ("a.root", "b.root"), ("b.root", "a.root"):
        koza.score(MODEL, Labelled(signal, background), "scored", keep=["label"])
        assert as_lists(Path("scored", signal), ["label"]) == {"label": [1, 1]}


UNKNOWN = Missing.routed(4, learned=True, unknown=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"out": "in.root"}, "is one of the inputs"),
        ({"out": "link.root"}, "is one of the inputs"),
        ({"out": "in.root:scores"}, "is one of the inputs"),
        ({"out": "."}, "is one of the inputs"),
        ({"out": "other"}, "not from an earlier run"),
        ({"out": "other/in.root:scores"}, "would be lost"),
        ({"out": "out.hdf"}, "unknown suffix"),
        ({"out": "absent/out.root"}, "there is no folder"),
        ({"data": ["in.root", "other/in.root"]}, "must name a folder"),
        ({"data": ["in.root", "./in.root"], "out": "new"}, "is given 2 times"),
        ({"data": ["in.root", "absent.root"], "out": "new"}, "absent.root: cannot be read"),
        ({"data": dict.fromkeys(names(4), (1,)), "out": "new"}, "in memory"),
        ({"keep": ["numbr"]}, "did you mean 'number'"),
        ({"keep": "number"}, "must be a list"),
        ({"keep": ["x0"], "outputs": ["X0"]}, "has the name of a new one"),
        ({"keep": ["max(x0,x1)"], "outputs": ["p[0]"]}, "for an array"),
        ({"model": replace(MODEL, inputs=())}, "variables="),
        ({"model": random_forest(missing=UNKNOWN)}, "missing="),
        ({"model": [MODEL, MODEL]}, "need fold_by"),
        ({"model": [MODEL, random_forest()], "fold_by": "number"}, "the folds differ"),
        ({"model": [MODEL, MODEL], "fold_by": "number+1"}, "must be a column"),
        ({"jobs": 0}, "at least 1"),
        ({"jobs": 2, "scheduler": "127.0.0.1:1"}, "not both"),
    ],
)
def test_a_refusal_touches_nothing(change, message):
    Path("other").mkdir()
    saved_events("in.root", 5), saved_events("other/in.root", 5)
    Path("link.root").symlink_to("in.root")

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = snapshot()
    with pytest.raises(KozaError, match=message):
        koza.score(**{"model": MODEL, "data": "in.root", "out": "out.root", **change})
    assert snapshot() == before
