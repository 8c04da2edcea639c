"""ROOT writes these files as Athena's converters do."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import koza
from koza.data import read_matrix, write_events
from tests.formats.root_files import (
    assert_damage_is_refused,
    braces,
    edge_events,
    leaves_of,
    nested_trees,
    run_in_root,
)
from tests.support import assert_same_scores

TREES, EVENTS = nested_trees(), edge_events()
WEIGHTS = np.array([0.75, 0.5, 2, 1, 0.25, 3])
GOES_FIRST = {
    "BDT": lambda x, cut, _: x >= cut,
    "simple": lambda x, cut, _: x <= cut,
    "lgbm": lambda x, cut, default: default if np.isnan(x) else x <= cut,
    "xgboost": lambda x, cut, default: default if np.isnan(x) else x < cut,
}
WRITE = """
struct Entry { std::vector<int> vars; std::vector<float> values; std::vector<bool> left; float w; };
void write(const char* name, const char* title, const std::vector<Entry>& entries, bool routes) {
  TTree tree(name, title);
  Entry entry;
  tree.Branch("vars", &entry.vars);
  tree.Branch("values", &entry.values);
  routes ? tree.Branch("default_left", &entry.left) : tree.Branch("offset", &entry.w);
  for (const Entry& each : entries) entry = each, tree.Fill();
  tree.Write();
}
"""


def depth_first(node):
    if not isinstance(node, tuple):
        return [(-1, node, False)]
    return [node[:3], *depth_first(node[3]), *depth_first(node[4])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mvautils")
    entries = ", ".join(
        "{" + ", ".join(map(braces, zip(*depth_first(tree), strict=True))) + f", {weight}}}"
        for tree, weight in zip(TREES, WEIGHTS, strict=True)
    )
    body = f"""
        const std::vector<Entry> entries{{{entries}}};
        TFile all("all.root", "RECREATE");
        write("BDT", "BDT tree", entries, false);
        write("simple", "creator=lgbm;node_type=lgbm_simple;num_class=1", entries, false);
        write("lgbm", "creator=lgbm;node_type=lgbm", entries, true);
        write("xgboost", "creator=xgboost", entries, true);
        write("no_routes", "creator=xgboost", entries, false);
        write("no_type", "creator=lgbm", entries, true);
        write("empty", "", {{}}, false);
        write("open", "", {{{{{{0, -1}}, {{1, 2}}, {{}}, 1}}}}, false);
        write("wide", "", {{{{{{128, -1, -1}}, {{1, 2, 3}}, {{}}, 1}}}}, false);
        write("weightless", "", {{{{{{-1}}, {{1}}, {{}}, 0}}}}, false);
        TFile one("one.root?reproducible=one.root", "RECREATE", "", 0);
        write("BDT", "creator=TMVA", entries, false);
        TNamed("varList", "a,larger := max(a,b),c,unused,").Write();
    """
    run_in_root(folder, WRITE, body)
    return folder


@pytest.mark.parametrize("name", GOES_FIRST)
def test_every_call_on_every_flavour(folder, name):
    leaves = leaves_of(TREES, EVENTS, GOES_FIRST[name])
    sums, is_tmva = leaves.sum(axis=1), name == "BDT"
    for call, expected in {
        "GetResponse": sums + is_tmva * WEIGHTS[0],
        "GetClassification": leaves @ WEIGHTS / WEIGHTS.sum() if is_tmva else expit(sums),
        "GetGradBoostMVA": np.tanh(sums),
        "GetMultiResponse(x, 3)": softmax(leaves.reshape(-1, 2, 3).sum(axis=1), axis=1),
    }.items():
        model = koza.load(folder / "all.root", object=name, call=call)
        assert_same_scores(model.predict(EVENTS), expected, 1e-12)
    assert model.missing.learned == (name in ("lgbm", "xgboost"))


def test_varlist_names_the_inputs(folder):
    model = koza.load(folder / "one.root", call="GetResponse")
    assert (model.variables, model.expression_rules) == (["a", "max(a,b)", "c", "unused"], "root")


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        (None, "GetResponse", "choose one, as in object='BDT'"),
        ("lgbm", None, 'does not say how it is applied.*call="GetClassification"'),
        ("lgbm", "GetResponce", "did you mean 'GetResponse'"),
        ("lgbm", "GetMultiResponse", "needs the number of classes"),
        ("lgbm", "GetMultiResponse(4)", "6 trees do not divide among 4 classes"),
        ("no_routes", "GetResponse", "lacks the branch 'default_left'"),
        ("no_type", "GetResponse", "node_type None"),
        ("empty", "GetResponse", "holds 0 trees"),
        ("open", "GetResponse", "do not make one tree"),
        ("wide", "GetResponse", "MVAUtils misreads this file"),
        ("weightless", "GetClassification", "weights add up to 0"),
    ],
)
def test_mistakes(folder, name, call, message):
    with pytest.raises(koza.KozaError, match=message):
        koza.load(folder / "all.root", object=name, call=call)


def test_damage(folder, tmp_path):
    assert_damage_is_refused(folder / "one.root", tmp_path / "damaged.root", 60, call="GetResponse")


@pytest.fixture
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = dict(zip(["a", "b", "c", "unused"], edge_events(4, []).T, strict=True))
    write_events("events.root", columns)
    return columns


def test_score_tells_a_root_model_from_root_events(folder, events, koza_command):
    model = folder / "one.root"
    ending = koza_command("score", model, "events.root", "-o", "out.root", "--call=GetResponse")
    assert (ending.status, ending.err) == (0, "")
    expected = koza.load(model, call="GetResponse").predict(events)
    assert_same_scores(read_matrix("out.root", ["score"], dtype=float), expected, 1e-6)
    assert "--fold-by" in koza_command("score", model, model, "events.root", "-o", "out.root").err


def test_events_are_no_model(events, koza_command, tmp_path):
    ending = koza_command("score", "events.root", "events.root", "-o", "out.root")
    assert "events.root: holds events, and no model" in ending.err
    (tmp_path / "short.root").write_bytes((tmp_path / "events.root").read_bytes()[:150])
    with pytest.raises(koza.KozaError, match="damaged or cut short"):
        koza.load("short.root")
