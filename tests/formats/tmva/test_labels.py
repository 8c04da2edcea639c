"""TMVA trains on expressions over lists here, and koza scores the ntuple and TMVA's TestTree."""

import numpy as np
import pytest
import uproot

import koza
from koza.data import read_events
from koza.formats.tmva import FORMAT
from koza.model import Variable
from koza.model.variable_labels import names_to_read
from tests.data.support import run_in_root
from tests.support import assert_same_scores

TRAIN = """
TRandom3 random(1);
float met, pt[4], phi[4]; int n, y, id;
TFile file("events.root", "recreate");
TTree tree("events", "");
tree.Branch("n", &n); tree.Branch("y", &y); tree.Branch("id", &id); tree.Branch("met", &met);
tree.Branch("pt", pt, "pt[n]/F"); tree.Branch("phi", phi, "phi[n]/F");
for (id = 0; id < 300; ++id) {
  y = id % 2; n = random.Integer(5); met = 1 + random.Exp(20 + 20 * y);
  for (int k = 0; k < n; ++k) { pt[k] = random.Exp(30 + 30 * y); phi[k] = random.Uniform(-3, 3); }
  tree.Fill();
}
file.Write(); file.Flush();
TFile output("tmva.root", "recreate");
auto loader = new TMVA::DataLoader("dataset");
for (auto variable : {"met := log(met)", "ht := Sum$(pt)", "Alt$(pt[1],-1)/met*2",
                      "TVector2::Phi_mpi_pi(phi[0]-2)", "n"}) loader->AddVariable(variable);
loader->AddSpectator("id");
loader->AddTree(&tree, "Signal", 1, "y==1"); loader->AddTree(&tree, "Background", 1, "y==0");
loader->PrepareTrainingAndTestTree(TCut(""), "SplitMode=Random:!V");
TMVA::Factory factory("job", &output, "Silent:!DrawProgressBar:AnalysisType=Classification");
factory.BookMethod(loader, "BDT", "trees", "NTrees=20:BoostType=Grad");
factory.BookMethod(loader, "MLP", "network", "NCycles=4:HiddenLayers=3:VarTransform=N");
factory.TrainAllMethods(); factory.TestAllMethods(); factory.EvaluateAllMethods();
output.Close();
_exit(0);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    run_in_root(folder, TRAIN)
    return folder


@pytest.mark.parametrize("method", ["trees", "network"])
def test_the_ntuple_and_the_test_tree_get_tmvas_scores(folder, method, tmp_path):
    model = koza.load(folder / f"dataset/weights/job_{method}.weights.xml")
    assert model.inputs[:2] == (Variable("log(met)", "F", "met"), Variable("Sum$(pt)", "F", "ht"))
    tested = uproot.open(folder / "tmva.root")["dataset/TestTree"].arrays()
    expected = tested[method].to_numpy()[:, None]
    assert_same_scores(model.predict(tested), expected, 1e-5)

    events = uproot.open(folder / "events.root")["events"].arrays()
    chosen = events[tested["id"].to_numpy().astype(int)]
    assert_same_scores(model.predict(chosen), expected, 1e-5)
    assert (np.isnan(model.predict(events)[:, 0]) == (events["n"] == 0)).to_numpy().all()

    koza.score(model, f"{folder}/tmva.root:dataset/TestTree", tmp_path / "scores.root")
    assert_same_scores(read_events(tmp_path / "scores.root")["score"][:, None], expected, 1e-5)

    koza.convert(model, tmp_path / "again.xml", check=False)
    assert koza.load(tmp_path / "again.xml").inputs == model.inputs
    in_reader = FORMAT.native(tmp_path / "again.xml").score(model.as_events(tested))
    assert_same_scores(in_reader, expected, 1e-5)


@pytest.mark.parametrize(
    ("available", "expected"),
    [
        ("pt met", "log(pt) met/2"),
        ("pt met MET", "log(pt) met/2"),
        ("log(pt) met/2 pt MET", "log(pt) met/2"),
        ("pt met MET classID", "pt MET"),
        ("pt met classID", "log(pt) met/2"),
        ("other", "log(pt) met/2"),
    ],
)
def test_a_label_is_read_only_where_the_values_are_computed_already(available, expected):
    inputs = [Variable("log(pt)", "F", "pt"), Variable("met/2", "F", "MET")]
    assert names_to_read(inputs, available.split()) == expected.split()


def test_a_label_stands_in_unless_it_may_be_the_raw_column():
    inputs = [Variable("log(pt)", "F", "logpt"), Variable("met/2", "F", "MET")]
    assert names_to_read(inputs, ["pt", "MET"]) == ["log(pt)", "MET"]
    for first, available in ("log(pt)", ["pt", "MET"]), ("pt/ht", ["pt", "met"]):
        with pytest.raises(koza.KozaError, match="whether 'pt' is the raw column"):
            names_to_read([Variable(first, "F", "pt"), inputs[1]], available)


@pytest.mark.parametrize(
    ("format", "name"),
    [("onnx", "m.onnx"), ("lwtnn", "m.json"), ("agile", "m.yaml"), ("mvautils", "m.root")],
)
def test_labels_come_back_from_other_formats(folder, format, name, tmp_path):
    method = "trees" if format == "mvautils" else "network"
    model = koza.load(folder / f"dataset/weights/job_{method}.weights.xml")
    koza.convert(model, tmp_path / name, format=format, check=False)
    assert [each.label for each in koza.load(tmp_path / name).inputs] == ["met", "ht", "", "", ""]


def test_a_branch_that_two_variables_would_share_is_not_read():
    inputs = [Variable("a>1"), Variable("a<1")]
    assert names_to_read(inputs, ["classID", "a_1"]) == ["a>1", "a<1"]
