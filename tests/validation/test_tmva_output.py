"""The trees that TMVA itself has just written serve as events, with their labels and scores."""

import subprocess
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import koza
from koza.data import read_events
from koza.scorers.root import root_environment


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, macro = tmp_path_factory.mktemp("tmva"), Path(__file__).with_name("tmva_output.C")
    command = ["root", "-l", "-b", "-q", macro]
    subprocess.run(command, cwd=folder, env=root_environment(), check=True, capture_output=True)
    return lambda task: (
        folder / task / "weights/job_BDT.weights.xml",
        f"{folder / task}.root:{task}/TestTree",
    )


@pytest.mark.parametrize(
    ("task", "against"),
    [
        ("Classification", "BDT"),
        ("Folds", "BDT"),
        ("Multiclass", ["BDT.ttH", "BDT.ttbar", "BDT.Wjets"]),
    ],
)
def test_a_test_tree_holds_the_models_scores(trained, task, against):
    model, tree = trained(task)
    report = koza.validate(model, X=tree, labels="className", weights="weight", against=against)
    assert report.passed
    assert not report.warnings
    assert all(each.source.auc > 0.6 for each in report.assessment.separations)


def test_class_numbers_the_other_way_round_are_pointed_out(trained):
    model, tree = trained("Classification")
    assert "take className" in str(koza.validate(model, X=tree, labels="classID", against="BDT"))


def test_the_report_finds_the_folds_of_a_cross_validation(trained):
    model, tree = trained("Folds")
    report, stored = koza.report(model, tree, "className"), read_events(tree, text=["className"])
    folds = report.classifications[0].folds
    for fold in range(3):
        rows = stored["number"] % 3 == fold
        expected = roc_auc_score(stored["className"][rows] == "Signal", stored["BDT"][rows])
        assert folds[fold].auc.value == pytest.approx(expected, abs=1e-4)
    assert {each.name for each in report.ranking} == {"log(a)", "a+b"}
    parts = [Path(each.path) for each in report.files if each.role == "part of the model"]
    assert parts == sorted(model.parent.glob("*_fold?.weights.xml"))
    assert "one fold alone" in str(koza.report(parts[0], tree, "className"))


def test_inspect_shows_the_options_and_the_date(trained, koza_command):
    shown = koza_command("inspect", trained("Classification")[0]).out
    assert all(part in shown for part in ("NTrees=15:BoostType=Grad", "trained: ", "a := log(a)"))
