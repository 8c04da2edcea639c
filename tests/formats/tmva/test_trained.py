"""Files that TMVA itself has just trained, against its own Reader."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import koza
from koza.model import Origin, Variable
from koza.scorers.root import root_environment
from tests.support import assert_same_scores, toy_events

TREES = "NTrees=12:MaxDepth=3"
GRAD = f"{TREES}:BoostType=Grad"
MLP = "NCycles=4:HiddenLayers=5,3"
DL = "RandomSeed=1:TrainingStrategy=LearningRate=1e-2,BatchSize=20,MaxEpochs=9:Layout="

READ = {
    "votes": f"Classification BDT {TREES}",
    "purity": f"Classification BDT {TREES}:UseYesNoLeaf=False",
    "real_adaboost": f"Classification BDT {TREES}:BoostType=RealAdaBoost",
    "bagging": f"Classification BDT {TREES}:BoostType=Bagging",
    "grad": f"Classification BDT {GRAD}:CreateMVAPdfs",
    "normalized_trees": f"Classification BDT {GRAD}:VarTransform=N",
    "partly_normalized_trees": f"Classification BDT {TREES}:VarTransform=N(d,b),N_Signal",
    "multiclass_trees": f"Multiclass BDT {GRAD}",
    "regression_trees": f"Regression BDT {GRAD}:VarTransform=N",
    "bagged_regression": f"Regression BDT {TREES}:BoostType=Bagging",
    "sigmoid_mlp": f"Classification MLP {MLP}:VarTransform=N",
    "relu_mlp": f"Classification MLP {MLP}:NeuronType=ReLU:EstimatorType=MSE:VarTransform=D,N",
    "radial_mlp": f"Classification MLP {MLP}:NeuronType=radial:VarTransform=N,P",
    "partly_mixed_mlp": f"Classification MLP {MLP}:VarTransform=P(d,a),D(b,a),N",
    "multiclass_mlp": f"Multiclass MLP {MLP}:EstimatorType=CE:VarTransform=N",
    "two_targets_mlp": f"Regression MLP {MLP}:VarTransform=N,D,N",
    "dl": f"Classification DL VarTransform=N:{DL}DENSE|6|SYMMRELU,DENSE|5|GAUSS,DENSE|1|LINEAR",
    "multiclass_dl": f"Multiclass DL VarTransform=N:{DL}DENSE|6|TANH,DENSE|5|RELU,DENSE|3|LINEAR",
    "regression_dl": f"Regression DL VarTransform=N:{DL}DENSE|6|SOFTSIGN,DENSE|1|LINEAR",
}
REFUSED = {
    "Fisher": "Classification Fisher !H",
    "Gauss": f"Classification MLP {MLP}:VarTransform=G",
    "Decorrelation": f"Classification BDT {TREES}:VarTransform=D",
    "PCA": f"Classification BDT {TREES}:VarTransform=N,P",
    "UseFisherCuts": f"Classification BDT {TREES}:UseFisherCuts:MinLinCorrForFisher=0",
    "DoPreselection": f"Classification BDT {TREES}:DoPreselection",
    "AdaBoostR2": f"Regression BDT {TREES}:BoostType=AdaBoostR2",
    "NeuronInputType": f"Classification MLP {MLP}:NeuronInputType=sqsum",
    "BatchNormLayer": f"Classification DL {DL}DENSE|6|RELU,BNORM,DENSE|1|LINEAR",
}

EVENTS, LABELS = toy_events(300, n_classes=3)
EVENTS[:, 1] = 20 + 5 * EVENTS[:, 1] + 3 * EVENTS[:, 0]
EVENTS[:, 3] = np.round(2 * EVENTS[:, 3])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tmva")
    target = 100 + 10 * EVENTS[:, 0] + EVENTS[:, 2] ** 2
    np.column_stack([EVENTS, LABELS, target]).astype(np.float32).tofile(folder / "events.f32")
    with (folder / "methods.txt").open("w") as file:
        for name, method in (READ | {f"m{i}": m for i, m in enumerate(REFUSED.values())}).items():
            task, kind, options = method.split()
            print(task, kind, name, options, file=file)
    shutil.copy(Path(__file__).with_name("tmva_train.C"), folder)
    command = ["root", "-l", "-b", "-q", "tmva_train.C"]
    subprocess.run(command, cwd=folder, env=root_environment(), check=True, timeout=600)
    return lambda name, suffix="weights.xml": folder / "trained" / "weights" / f"_{name}.{suffix}"


@pytest.mark.parametrize("name", READ)
def test_a_trained_file_scores_as_in_the_reader_and_survives_rewriting(trained, name, tmp_path):
    model = koza.load(trained(name))
    expected = np.loadtxt(trained(name, "scores.txt"), ndmin=2)
    assert np.ptp(expected[:, 0]) > 1e-3
    assert_same_scores(model.predict(EVENTS), expected, model.tolerance)

    koza.convert(model, tmp_path / "again.xml")
    again = koza.load(tmp_path / "again.xml")
    assert_same_scores(again.predict(EVENTS), expected, model.tolerance)
    assert (again.inputs, again.outputs, again.origin) == (
        model.inputs,
        model.outputs,
        model.origin,
    )


@pytest.mark.parametrize("name", ["partly_normalized_trees", "regression_trees"])
def test_events_on_normalized_cuts_take_the_leaves_that_they_take_in_the_reader(trained, name):
    report = koza.validate(trained(name), trained(name), scorer="native")
    assert report.passed, report


@pytest.mark.parametrize(("index", "word"), list(enumerate(REFUSED)))
def test_what_is_not_understood_is_refused_by_name(trained, index, word):
    with pytest.raises(koza.KozaError, match=word):
        koza.load(trained(f"m{index}"))


def test_the_model_knows_its_names_and_its_origin(trained):
    model = koza.load(trained("multiclass_trees"))
    assert model.inputs == (*map(Variable, ["a", "b", "c"]), Variable("d", "I"))
    assert (model.outputs, model.classes) == (["class 0", "class 1", "class 2"], ())
    assert model.origin == Origin("TMVA", "4.2.1", "BDT")
    assert koza.load(trained("two_targets_mlp")).outputs == ["y", "z"]
