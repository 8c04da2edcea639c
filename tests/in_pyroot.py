"""test_rdataframe.py runs these tests in ROOT's own Python."""

import doctest
import re
import tempfile
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import ROOT
import uproot

import koza
from koza.model import Variable
from tests.formats.cpp.formulas import is_variable, random_formula, showing
from tests.formats.cpp.programs import write
from tests.pyroot import TOP
from tests.support import assert_same_scores, random_forest, random_network

N_EVENTS = 600
PER_JET = "log(Jet_pt)", "abs(Jet_eta)", "Jet_nTracks / 10", "met / Sum$(Jet_pt)"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(0)
    counts = random.integers(0, 5, N_EVENTS)

    def jets(values, dtype):
        return ak.unflatten(values.astype(dtype), counts)

    return {
        "Jet_pt": jets(random.exponential(2, counts.sum()), np.float32),
        "Jet_eta": jets(random.normal(size=counts.sum()), np.float64),
        "Jet_nTracks": jets(random.integers(0, 20, counts.sum()), np.uint8),
        "Muon_pt": ak.unflatten(random.random(N_EVENTS, np.float32), np.ones(N_EVENTS, int)),
        "met": random.exponential(2, N_EVENTS).astype(np.float32),
        "lead": random.integers(0, 3, N_EVENTS, np.int32),
        "isTight": random.random(N_EVENTS) < 0.5,
        "event": np.arange(N_EVENTS, dtype=np.uint64) + 2**60,
    }


@pytest.fixture(scope="module")
def file(events, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.root"
    save(path, events)
    return str(path)


def save(path, columns):
    types = {name: ak.Array(each).type.content for name, each in columns.items()}
    with uproot.recreate(path) as written:
        tree, half = written.mktree("events", types), len(next(iter(columns.values()))) // 2
        for part in slice(half), slice(half, None):
            tree.extend({name: each[part] for name, each in columns.items()})


def forest(variables, seed=0, **changes):
    inputs = tuple(map(Variable, variables))
    return random_forest(seed, n_inputs=len(inputs), inputs=inputs, **changes)


def included(model, name, **options):
    write(model, f"{name}.h", **options)
    assert ROOT.gInterpreter.Declare(f'#include "{Path(name).absolute()}.h"')
    return getattr(ROOT, name)


def stored(df, *columns):
    """Write the columns to a tree, and read them in the order of the event numbers."""
    df.Snapshot("events", "out.root", ["event", *columns])
    with uproot.open("out.root") as written:
        arrays = written["events"].arrays(["event", *columns])
    return arrays[np.argsort(arrays["event"].to_numpy())]


def by_object(model, columns):
    return ak.to_numpy(ak.flatten(model.predict(columns), axis=None)).reshape(-1, model.n_outputs)


def assert_scores(actual, model, columns):
    flat = ak.to_numpy(ak.flatten(actual, axis=None))
    assert_same_scores(flat[:, None], by_object(model, columns), model.tolerance)


def test_the_expression_scores_jets_by_fold_in_threads_and_variations(file, events):
    folds = [forest(PER_JET, seed) for seed in range(3)]
    header, model = included(folds, "tagger", fold_by="event"), koza.load(folds, fold_by="event")
    ROOT.EnableImplicitMT(2)
    try:
        df = ROOT.RDataFrame("events", file)
        df = df.Vary("Jet_pt", "ROOT::RVec<ROOT::RVecF>{Jet_pt * 2.f}", ["up"])
        # Columns that are called as the function and its namespace are must do no harm.
        df = df.Define("tagger", "1").Define("score", header.expression)
        df = koza.define(df.Define("again", header.expression), "defined", folds, fold_by="event")
        sums = [ROOT.RDF.Experimental.VariationsFor(df.Sum(name)) for name in ("score", "defined")]
        found = stored(df.Define("high", "score[score > 0.5]"), "score", "again", "defined", "high")
        varied = [each["Jet_pt:up"] for each in sums]
    finally:
        ROOT.DisableImplicitMT()
    assert ak.num(found["score"]).tolist() == ak.num(events["Jet_pt"]).tolist()
    assert_scores(found["score"], model, events)
    assert found["score"].tolist() == found["again"].tolist() == found["defined"].tolist()
    assert found["high"].tolist() == found["score"][found["score"] > 0.5].tolist()
    doubled = by_object(model, {**events, "Jet_pt": events["Jet_pt"] * np.float32(2)})
    assert varied == pytest.approx([doubled.sum()] * 2, rel=1e-9)


def test_several_outputs_can_be_indexed_and_written(file, events):
    jets = forest(PER_JET, n_outputs=3)
    variables = tuple(map(Variable, ["met", "isTight", "Alt$(Jet_pt[lead],-1)", "Length$(Jet_pt)"]))
    network = random_network(widths=(4, 5, 2), inputs=variables)
    df = koza.define(koza.define(ROOT.RDataFrame("events", file), "jets", jets), "net", network)
    found = stored(df.Define("last", "jets[2]"), "jets", "net", "last")
    assert found["last"].tolist() == found["jets"][:, 2].tolist()
    actual = np.column_stack([ak.flatten(found["jets"][:, k]) for k in range(3)])
    assert_same_scores(actual, by_object(jets, events), 1e-6)
    assert_same_scores(ak.to_numpy(found["net"]), by_object(network, events), 1e-5)


def test_names_stay_names(capfd):
    plain = {"variables": ["var1", "var2", "var3", "var4"], "odd": ["JetsAux.pt", "class", "pt"]}
    hostile = ["jet pt", "log(pt)", '"); exit(1); //', "Δφ"]
    names = [*plain["variables"], *plain["odd"], *hostile]
    columns = {name: np.array([10.0, 20.0]) + i for i, name in enumerate(names)}
    save("odd.root", columns)
    df = ROOT.RDataFrame("events", "odd.root")

    def first_event(node):
        return list(node.AsNumpy(["s"])["s"][0])

    for name, variables in plain.items():
        node = df.Define("s", included(showing(variables), name).expression)
        assert first_event(node) == [columns[each][0] for each in variables]
    assert first_event(koza.define(df, "s", showing(names))) == [columns[n][0] for n in names]
    with pytest.raises(Exception, match="just-in-time compilation"):
        df.Define("s", included(showing(hostile), "hostile").expression)
    assert "call koza.define" in capfd.readouterr().err
    with pytest.raises(koza.KozaError, match=r"would compute 'log\(pt\)'"):
        koza.define(df, "s", "hostile.h")
    # ROOT would pass var2 for var1 as well, since the longer names take var0 and var1.
    with pytest.raises(Exception, match="just-in-time compilation"):
        df.Define(
            "s", included(showing(["JetsAux.pt", "class", "var1", "var0"]), "mixed").expression
        )
    assert "has mixed up columns" in capfd.readouterr().err


def test_define_takes_models_files_and_headers_again_and_again(file, events, monkeypatch):
    models = [forest(["met", "lead", "Max$(Jet_pt)", "isTight"], seed) for seed in range(2)]
    for index, model in enumerate(models):
        Path(str(index)).mkdir()
        write(model, f"{index}/same.h")
    write(models[0], "model.xml")
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").absolute()))
    before = sorted(Path().rglob("*"))
    given = [models[0], models[1], models[0], "0/same.h", Path("1/same.h"), "0/same.h"]
    df = ROOT.RDataFrame("events", file).Filter("true")
    for index, model in enumerate(given):
        df = koza.define(df, f"s{index}", model)
    found = koza.define(df, "xml", "model.xml").AsNumpy(["xml", *(f"s{i}" for i in range(6))])
    assert sorted(Path().rglob("*")) == before
    for index, own in enumerate([0, 1, 0, 0, 1, 0]):
        assert_scores(found[f"s{index}"], models[own], events)
    assert_scores(found["xml"], koza.load("model.xml"), events)


def test_define_says_what_is_wrong(file):
    df, model = ROOT.RDataFrame("events", file), forest(["Jet_pt", "Muon_pt"])
    write(forest(["Jet_pt", "mett"]), "typo.h")
    Path("old.h").write_text(Path("typo.h").read_text().replace("n_columns", "other"))
    for arguments, options, cause in [
        (("met", model), {}, "a column 'met' already"),
        (("s", forest(["mett"])), {}, "did you mean 'met'"),
        (("s", "typo.h"), {}, "typo.h: there is no column 'mett'"),
        (("s", "typo.h"), {"link": "sigmoid"}, "takes no options"),
        (("s", "old.h"), {}, "convert the model again"),
        (("s", forest(["met[1]"])), {}, r"cannot compile score\(Float_t\)"),
    ]:
        with pytest.raises(koza.KozaError, match=cause):
            koza.define(df, *arguments, **options)
    with pytest.raises(Exception, match="'Jet_pt' and 'Muon_pt' are of different collections"):
        koza.define(df, "s", model).Sum("s").GetValue()


def test_random_expressions_are_those_of_ttreeformula(file, events):
    random = np.random.default_rng(0)
    forms = [f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "<", ">=", "&&", "||")]
    forms += [f"{name}({{}})" for name in ("log", "sqrt", "abs", "exp", "atan", "TMath::Cos")]
    forms += ["min({}, {})", "atan2({}, {})"]
    leaves = ["met", "lead", "isTight", "2", "0.5", "Jet_pt[0]", "Alt$(Jet_eta[1],-3)"]
    leaves += ["Sum$(Jet_pt*Jet_nTracks)", "Max$(Jet_eta)", "Length$(Jet_pt)", "Muon_pt[0]"]
    drawn = dict.fromkeys(random_formula(random, forms, leaves, 3) for _ in range(60))
    variables = [each for each in drawn if is_variable(each, events, "root")]
    df = koza.define(ROOT.RDataFrame("events", file), "s", showing(variables, "root"))
    actual = np.array([list(each) for each in df.AsNumpy(["s"])["s"]])
    with ROOT.TFile(file) as opened:
        tree = opened["events"]
        formulas = [ROOT.TTreeFormula("", each, tree) for each in variables]
        expected = [
            [each.EvalInstance(0) if each.GetNdata() else np.nan for each in formulas]
            for entry in range(N_EVENTS)
            if tree.LoadTree(entry) >= 0
        ]
    assert len(variables) > 40
    np.testing.assert_allclose(actual, expected, 1e-12, 1e-12)


def test_a_bdt_that_tmva_trains_on_expressions_keeps_its_scores(file):
    with ROOT.TFile(file) as opened, ROOT.TFile("tmva.root", "RECREATE") as output:
        factory = ROOT.TMVA.Factory("job", output, "Silent:!DrawProgressBar:Transformations=I")
        loader = ROOT.TMVA.DataLoader("data")
        for variable in "logmet := log(met - 1)", "sqrt(Sum$(Jet_eta))", "Alt$(Jet_pt[1],0)/lead":
            loader.AddVariable(variable, "F")
        loader.AddSpectator("met", "F")
        loader.SetInputTrees(opened["events"], ROOT.TCut("isTight"), ROOT.TCut("!isTight"))
        loader.PrepareTrainingAndTestTree(ROOT.TCut(), "SplitMode=Alternate")
        factory.BookMethod(loader, ROOT.TMVA.Types.kBDT, "BDT", "NTrees=20:BoostType=Grad")
        factory.TrainAllMethods()
        factory.TestAllMethods()
        factory.EvaluateAllMethods()
    xml = "data/weights/job_BDT.weights.xml"
    df = ROOT.RDataFrame("events", file).Define("s", included(xml, "from_tmva").expression)
    found = df.AsNumpy(["met", "s"])
    score_of = dict(zip(found["met"], found["s"], strict=True))
    tested = koza.define(ROOT.RDataFrame("data/TestTree", "tmva.root"), "s", xml)
    tested = tested.AsNumpy(["met", "s", "BDT"])
    np.testing.assert_allclose([score_of[each] for each in tested["met"]], tested["BDT"], 0, 1e-6)
    np.testing.assert_allclose(tested["s"], tested["BDT"], 0, 1e-6)


def test_the_manual_and_the_docstring_run():
    page = (TOP / "docs" / "rdataframe.md").read_text()
    exec("\n".join(re.findall(r"^```(?:python|py)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), {})
    example = doctest.DocTestParser().get_doctest(koza.define.__doc__, {"koza": koza}, "", "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
