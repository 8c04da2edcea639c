"""Inputs may come from friends, aliases, TMVA's labels, HDF5 tables and servers."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import koza
from koza import KozaError
from koza.data import write_events
from koza.model import Variable
from tests.data.support import run_in_root
from tests.data.test_remote import QUERY, serving
from tests.scoring.support import (
    JETS,
    TAGGER,
    assert_holds,
    assert_lists,
    interrupt,
    jet_scores,
    named,
    saved_events,
)
from tests.support import names, random_network

MODEL = random_network()


def split_in_two(stem, seed=0):
    X = saved_events("whole.root", seed=seed)
    write_events(f"{stem}.root", {"x0": X[:, 0], "x1": X[:, 1]})
    write_events(f"{stem}_friend.parquet", {"x2": X[:, 2], "x3": X[:, 3]})
    return X


def test_each_input_has_its_friend():
    X = [split_in_two("a"), split_in_two("b", seed=1)]
    friends = ["a_friend.parquet", "b_friend.parquet"]
    summary = koza.score(MODEL, ["a.root", "b.root"], "out", friend=friends)
    for path, events in zip(summary.paths, X, strict=True):
        assert_holds(path, MODEL.predict(events))


def test_a_friend_that_changed_is_read_again(scored):
    X = split_in_two("a")
    interrupt(scored, 40, MODEL, "a.root", "out.root", friend="a_friend.parquet")
    write_events("a_friend.parquet", {"x2": X[:, 3], "x3": X[:, 2]})
    assert koza.score(MODEL, "a.root", "out.root", friend="a_friend.parquet").n_reused == 0
    assert_holds("out.root", MODEL.predict(X[:, [0, 1, 3, 2]]))


def test_earlier_scores_that_are_a_friend_are_not_replaced():
    X = saved_events("in.root")
    koza.score(MODEL, "in.root", "first.root")
    second = named(MODEL, "score", "x1", "x2", "x3")
    with pytest.raises(KozaError, match="is one of the inputs"):
        koza.score(second, "in.root", "first.root", friend="first.root", outputs=["second"])
    koza.score(second, "in.root", "second.root", friend="first.root", outputs=["second"])
    expected = second.predict(np.column_stack([MODEL.predict(X), X[:, 1:]]))
    assert_holds("second.root", expected, ["second"])


def test_a_variation_reaches_through_aliases(tmp_path):
    run_in_root(
        tmp_path,
        """
        TFile file("in.root", "recreate");
        TTree tree("events", "");
        float pt, met;
        tree.Branch("pt", &pt); tree.Branch("met", &met);
        for (int i = 1; i <= 5; ++i) { pt = i; met = 6 - i; tree.Fill(); }
        tree.SetAlias("half", "pt/2"); tree.SetAlias("total", "half+met");
        tree.SetAlias("missing", "met");
        tree.Write();
        """,
    )
    model = named(MODEL, "half", "total", "met", "missing/4")
    vary = {"pt": {"pt": "pt+half"}, "half": {"half": 1}, "met": {"missing": "half"}}
    koza.score(model, "in.root", "out.root", vary=vary)
    pt = np.arange(1.0, 6)
    for end, half, met in [
        ("", pt / 2, 6 - pt),
        ("_pt", 0.75 * pt, 6 - pt),
        ("_half", np.ones(5), 6 - pt),
        ("_met", pt / 2, pt / 2),
    ]:
        expected = model.predict(np.column_stack([half, half + met, met, met / 4]))
        assert_holds("out.root", expected, [f"score{end}"])


def test_tmvas_test_tree_holds_the_variables_under_their_labels():
    labelled = [("log(pt)", "pt"), ("pt/m", "ratio"), ("m", ""), ("abs(eta)", "")]
    model = replace(MODEL, inputs=tuple(Variable(name, "F", label) for name, label in labelled))
    X = saved_events("in.root")
    tree = dict(zip(["pt", "ratio", "m", "abs_eta_"], X.T, strict=True)) | {"classID": [0] * 50}
    koza.score(model, tree, "out.root")
    assert_holds("out.root", MODEL.predict(X))
    for column in "pt", "m":  # the stored pt is a logarithm, from which no ratio can be made
        with pytest.raises(KozaError, match=f"'ratio' is stored, and would not follow '{column}'"):
            koza.score(model, tree, "out.root", vary={"up": {column: f"2*{column}"}})


def test_an_hdf5_table_gives_a_parquet_file():
    X = saved_events("in.root")
    with h5py.File("jets.h5", "w") as file:
        file["jets"] = np.rec.fromarrays(X.T, names=names(4))
    assert koza.score(MODEL, "jets.h5", "out").paths == [Path("out/jets.parquet")]
    assert_holds("out/jets.parquet", MODEL.predict(X))


def test_remote_files_get_local_names_without_their_token(tmp_path):
    for folder in "2017", "2018":
        Path(folder).mkdir()
        write_events(f"{folder}/nano.root", JETS)
    with serving(tmp_path) as (port, _), serving(tmp_path) as (other_port, _):
        urls = [f"http://127.0.0.1:{port}/{year}/nano.root:events{QUERY}" for year in (2017, 2018)]
        summary = koza.score(TAGGER, urls, "out")
        assert koza.score(TAGGER, urls, "out").n_reused == 100
        Path("deeper").mkdir()
        shutil.copytree("out", "deeper/out")
        koza.score(TAGGER, urls, "deeper/out", keep=["met"])  # they are still these inputs' scores
        mirror = urls[0].replace(str(port), str(other_port))
        mirrored = koza.score(TAGGER, [urls[0], mirror], "both").paths
        with pytest.raises(KozaError, match=r"/scored: koza writes local files only"):
            koza.score(TAGGER, urls, f"http://127.0.0.1:{port}/scored{QUERY}")
    assert summary.paths == [Path("out/2017_nano.root"), Path("out/2018_nano.root")]
    assert mirrored[0] == Path(f"both/127.0.0.1_{port}_2017_nano.root")
    for path in summary.paths + mirrored:
        assert_lists(path, score=jet_scores())
    written = [path.read_bytes() for path in Path("out").rglob("*") if path.is_file()]
    assert b"SECRET" not in b"".join([*written, str(summary).encode()])


@pytest.mark.parametrize(("used", "varied"), [("x3", "nominal.x3"), ("nominal.x3", "x3")])
def test_a_variation_reaches_a_friends_column_under_either_name(used, varied):
    X = saved_events("whole.root")
    write_events("in.root", dict(zip(names(3), X.T, strict=False)))
    write_events("friend.root:nominal", {"x3": X[:, 3]})
    vary = {"up": {"x0": "2*x0", varied: "2*x3"}}
    koza.score(
        named(MODEL, *names(3), used), "in.root", "out.root", friend="friend.root", vary=vary
    )
    assert_holds("out.root", MODEL.predict(X * [2, 1, 1, 2]), ["score_up"])


def test_a_variation_of_a_label_is_not_passed_over():
    model = replace(MODEL, inputs=(*MODEL.inputs[:3], Variable("2*x3", "F", "ht")))
    X = saved_events("in.root", ht=np.zeros(50))
    up = {"x0": "2*x0", "ht": "2*ht"}
    with pytest.raises(KozaError, match="would not follow the column 'ht'; change 'x3' too"):
        koza.score(model, "in.root", "out.root", vary={"up": up})
    koza.score(model, "in.root", "out.root", vary={"up": {**up, "x3": "2*x3"}})
    assert_holds("out.root", MODEL.predict(X * [2, 1, 1, 4]), ["score_up"])
