"""These tests hold files that TMVA itself has just trained to its own Reader."""

import gzip
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import koza
from koza.errors import ScorerUnavailable
from koza.formats.tmva import FORMAT
from koza.model import Forest, Network, Origin, Variable
from koza.scorers.root import root_environment
from tests.formats.tmva.test_format import assert_cpp_scores
from tests.support import assert_same_scores, toy_events

TREES = "NTrees=12:MaxDepth=3"
GRAD = f"{TREES}:BoostType=Grad"
MLP = "NCycles=4:HiddenLayers=5,3"
DL = "RandomSeed=2:TrainingStrategy=LearningRate=1e-2,BatchSize=20,MaxEpochs=20:Layout="
DNN = "Architecture=CPU:TrainingStrategy=LearningRate=1e-2,BatchSize=20,ConvergenceSteps=2:Layout="
FOLDS = "NumFolds=3:SplitType=Deterministic:SplitExpr="
BY_NUMBER = f"{FOLDS}int([number])%int([NumFolds])"

# These give a Forest or a Network, which koza can write back.
PLAIN = {
    "votes": f"Classification BDT {TREES}",
    "purity": f"Classification BDT {TREES}:UseYesNoLeaf=False",
    "real_adaboost": f"Classification BDT {TREES}:BoostType=RealAdaBoost",
    "bagging": f"Classification BDT {TREES}:BoostType=Bagging",
    "grad": f"Classification BDT {GRAD}:CreateMVAPdfs",
    "normalized_trees": f"Classification BDT {GRAD}:VarTransform=N",
    "partly_normalized_trees": f"Classification BDT {TREES}:VarTransform=N(d,b),N_Signal",
    "gauss_trees": f"Classification BDT {GRAD}:VarTransform=G",
    "uniform_trees": f"Classification BDT {GRAD}:VarTransform=U(c,a),N",
    "array_trees": f"Classification BDT {GRAD}",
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
    "dnn": f"Classification DNN VarTransform=N:{DNN}TANH|6,LINEAR",
    "fisher": "Classification Fisher VarTransform=N",
}
GRAPHS = {
    "decorrelated_trees": f"Classification BDT {GRAD}:VarTransform=D",
    "pca_trees": f"Multiclass BDT {GRAD}:VarTransform=N,P",
    "gauss_decorrelated_trees": f"Classification BDT {GRAD}:VarTransform=G,D",
    "gauss_regression": f"Regression BDT {GRAD}:VarTransform=G(_V_,_T_),P",
    "uniform_regression": f"Regression BDT {GRAD}:VarTransform=U",
    "gauss_mlp": f"Classification MLP {MLP}:VarTransform=G",
    "uniform_mlp": f"Multiclass MLP {MLP}:VarTransform=D,U",
    "fisher_cuts": f"Classification BDT {TREES}:UseFisherCuts:MinLinCorrForFisher=0",
    "median": "Regression BDT NTrees=40:MaxDepth=3:VarTransform=N",
    "median_of_few": "Regression BDT NTrees=4:MaxDepth=3",
    "median_of_stumps": "Regression BDT NTrees=60:MaxDepth=1:AdaBoostR2Loss=Linear",
    "ld": "Classification LD !H",
    "regression_ld": "Regression LD VarTransform=N",
    "category": "Classification Category "
    f"a<0.5;d:a;BDT;{GRAD}:VarTransform=D;a>=1&&number%3<2;a:b:c;BDT;{TREES}",
    "labelled_category": "Classification Category "
    f"abs(d)<2;size:b;Fisher;!H;abs(d)>=2;a:id:size:d;MLP;{MLP}:VarTransform=N",
    "multiclass_category": "Multiclass Category "
    f"number%5<2;c:b;BDT;{GRAD}:VarTransform=N;number%5>1;a:b;BDT;{GRAD}",
    "folds": f"Classification CrossValidation {BY_NUMBER};BDT;{GRAD}",
    "labelled_folds": "Multiclass CrossValidation "
    f"{FOLDS}int(fabs([id]))%int([numFolds]);BDT;{GRAD}:VarTransform=D",
    "regression_folds": f"Regression CrossValidation {BY_NUMBER};BDT;{GRAD}",
    "averaged_folds": f"Classification CrossValidation {BY_NUMBER}:OutputEnsembling=Avg;BDT;{GRAD}",
}
REFUSED = {
    "Likelihood": "Classification Likelihood NAvEvtPerBin=10",
    "PDERS": "Classification PDERS !H",
    "Boost": f"Classification BDT {TREES}:Boost_Num=2",
    "DoPreselection": f"Classification BDT {TREES}:DoPreselection",
    "NeuronInputType": f"Classification MLP {MLP}:NeuronInputType=sqsum",
    "BatchNormLayer": f"Classification DL {DL}DENSE|6|RELU,BNORM,DENSE|1|LINEAR",
    "random": f"Classification CrossValidation NumFolds=2;BDT;{TREES}",
    "array": f"Classification BDT {TREES}:VarTransform=N",
    "neither": f"Classification Category y<105;a:b;BDT;{TREES};y>=105;a:b;BDT;{TREES}",
}
READ = PLAIN | GRAPHS
MISREAD = f"Classification Category a<1;d:b;BDT;{GRAD};a>=1;a:b;BDT;{GRAD}"
METHODS = READ | {"misread": MISREAD} | {word.lower(): method for word, method in REFUSED.items()}

EVENTS, LABELS = toy_events(600, n_classes=3)
EVENTS[:, 1] = 20 + 5 * EVENTS[:, 1] + 3 * EVENTS[:, 0]
EVENTS[:, 3] = np.round(2 * EVENTS[:, 3])
NUMBERS = 100_000_000 + 7 * np.arange(600)  # which float32 rounds
EVENTS = np.column_stack([EVENTS, NUMBERS]).astype(np.float32)


def on_both_sides_of_cuts(model):
    """Bisect between events that differ in one variable and in their score, down to neighbours."""
    first, second = EVENTS.copy(), EVENTS.copy()
    moved = np.arange(len(EVENTS)), np.arange(len(EVENTS)) % 4
    second[moved] = np.roll(EVENTS, 1, axis=0)[moved]
    start = model.predict(first[:, : model.n_inputs])
    for _ in range(40):
        middle = first + (second - first) / 2
        is_same = (model.predict(middle[:, : model.n_inputs]) == start).all(axis=1, keepdims=True)
        first, second = np.where(is_same, middle, first), np.where(is_same, second, middle)
    return np.vstack([first, second])


class Trained:
    """One process of ROOT trains all methods, and a second one scores them."""

    def __init__(self, folder):
        self.folder, self.model = folder, cache(lambda name: koza.load(self.path(name)))
        target = 100 + 10 * EVENTS[:, 0] + EVENTS[:, 2] ** 2
        np.column_stack([EVENTS, target, LABELS]).astype(np.float32).tofile(folder / "events.f32")
        with (folder / "methods.txt").open("w") as file:
            for name, method in METHODS.items():
                task, kind, options = method.split()
                print(task, kind, name, options, file=file)
        shutil.copy(Path(__file__).with_name("tmva_train.C"), folder)
        self._run("false")
        self.events = {}
        for name in READ:
            far = EVENTS[:50] * np.float32([3, 3, 3, 3, 1])
            events = np.vstack([EVENTS, far, on_both_sides_of_cuts(self.model(name))])
            events.tofile(folder / f"{name}.f32")
            self.events[name] = events[:, : self.model(name).n_inputs]
        self._run("true")

    def _run(self, is_trained):
        command = ["root", "-l", "-b", "-q", f"tmva_train.C({is_trained})"]
        subprocess.run(command, cwd=self.folder, env=root_environment(), check=True, timeout=600)

    def path(self, name):
        return self.folder / "trained" / "weights" / f"job_{name}.weights.xml"

    def scores(self, name):
        return np.loadtxt(self.folder / f"{name}.txt", ndmin=2)

    def edited(self, name, folder, pattern, replacement):
        """Copy a file and those of its folds, and change the file."""
        for path in self.path(name).parent.glob(f"job_{name}[._]*xml"):
            shutil.copy(path, folder)
        text, count = re.subn(pattern, replacement, self.path(name).read_text())
        assert count
        (path := folder / self.path(name).name).write_text(text)
        return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return Trained(tmp_path_factory.mktemp("tmva"))


@pytest.mark.parametrize("name", READ)
def test_a_trained_file_scores_as_in_the_reader_also_next_to_its_cuts(trained, name):
    model, expected = trained.model(name), trained.scores(name)
    assert np.ptp(expected[:, 0]) > 1e-3
    assert_same_scores(model.predict(trained.events[name]), expected, model.tolerance)
    assert model.origin.trained_in_root and not model.origin.is_tmva_fold


@pytest.mark.parametrize("name", PLAIN)
def test_a_forest_or_a_network_stays_one_and_survives_rewriting(trained, name, tmp_path):
    model = trained.model(name)
    assert isinstance(model, Forest | Network)
    again = koza.load(koza.convert(model, tmp_path / "again.xml", check=False).path)
    assert_same_scores(again.predict(trained.events[name]), trained.scores(name), model.tolerance)
    assert (again.inputs, again.outputs) == (model.inputs, model.outputs)
    assert again.origin == model.origin


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        *((name, ".onnx") for name in GRAPHS),
        *((name, ".h") for name in ("gauss_regression", "fisher_cuts", "category", "folds")),
    ],
)
def test_a_header_and_an_onnx_file_give_the_readers_scores(trained, name, suffix, tmp_path):
    path = koza.convert(trained.path(name), tmp_path / f"model{suffix}", check=False).path
    scores = koza.formats.for_path(path).native(path).score(trained.events[name])
    assert_same_scores(scores, trained.scores(name), trained.model(name).tolerance)


@pytest.mark.parametrize("name", ["labelled_category", "labelled_folds"])
def test_the_native_scorer_agrees_on_all_probes(trained, name):
    report = koza.validate(trained.path(name), trained.path(name), scorer="native")
    assert report.passed, report


@pytest.mark.parametrize("word", REFUSED)
def test_what_is_not_understood_is_refused_by_name(trained, word):
    with pytest.raises(koza.KozaError, match=rf"xml: .*{word}"):
        koza.load(trained.path(word.lower()))


def test_the_model_knows_its_names_and_its_origin(trained):
    model = trained.model("multiclass_trees")
    assert model.inputs == (*map(Variable, ["a", "b", "c"]), Variable("d", "I"))
    assert (model.outputs, model.classes) == (["class 0", "class 1", "class 2"], ())
    assert model.origin == Origin("TMVA", "4.2.1", "BDT", trained_in_root=True)
    assert dict(model.metadata).keys() == {"trained", "training events", "options"}
    assert dict(model.metadata)["options"] == GRAD
    assert trained.model("two_targets_mlp").outputs == ["y", "z"]
    assert trained.model("array_trees").variables == ["a", "b", "cell[0]", "cell[1]"]
    assert trained.model("labelled_folds").variables == ["a", "b", "abs(c)", "d", "number"]
    assert trained.model("averaged_folds").variables == ["a", "b", "c", "d"]


def test_the_lines_of_cpp_declare_labels_arrays_and_spectators(trained, tmp_path):
    names = "array_trees", "labelled_category", "labelled_folds"
    files = {trained.path(name): trained.model(name) for name in names}
    assert_cpp_scores(files, FORMAT.usage, tmp_path, EVENTS[:1])


def test_gauss_sends_nan_and_infinity_where_the_reader_does(trained):
    events = np.repeat(EVENTS[:5, :4], 3, axis=0)
    events[:, 0] = [np.nan, np.inf, -np.inf] * 5
    expected = FORMAT.native(trained.path("gauss_regression")).score(events)
    assert_same_scores(trained.model("gauss_regression").predict(events), expected, 1e-6)


def test_an_event_in_no_category_gets_0_and_one_in_two_gets_no_score(trained, tmp_path):
    path = trained.edited("category", tmp_path, r"a&lt;0\.5", "a&gt;1.5")
    events = np.float32([[0, 20, 0, 0, 3], [1.2, 20, 0, 0, 3], [2, 20, 0, 0, 3]])
    expected = FORMAT.native(path).score(events)
    assert expected[0] == 0 != expected[1] and np.isnan(expected[2])
    assert_same_scores(koza.load(path).predict(events), expected, 1e-6)


def test_a_category_gets_its_own_variables_although_the_reader_gives_it_others(trained, tmp_path):
    alone = etree.parse(trained.path("misread")).find("Weights/SubMethod")
    alone.tag = "MethodSetup"
    (path := tmp_path / "alone.xml").write_bytes(etree.tostring(alone))
    events, model = EVENTS[EVENTS[:, 0] < 1, :4], trained.model("misread")
    expected = FORMAT.native(path).score(events[:, [3, 1]])
    assert_same_scores(model.predict(events), expected, 1e-6)
    assert "differently" in model.notes[0] and not trained.model("category").notes


def test_the_fold_comes_from_the_event_number_in_float32(trained):
    columns = dict(zip("abcd", EVENTS.T, strict=False)) | {"number": NUMBERS}
    assert (EVENTS[:, 4].astype(int) % 3 != NUMBERS % 3).mean() > 0.5
    assert_same_scores(trained.model("folds").predict(columns), trained.scores("folds")[:600], 1e-6)


def test_an_event_number_that_overflows_has_no_fold(trained):
    events = np.float32([[0, 20, 0, 0, number] for number in (2**31 - 128, 3e9, -1, np.nan)])
    expected = FORMAT.native(trained.path("folds")).score(events)
    assert np.isnan(expected[:, 0]).tolist() == [False, True, True, True]
    assert_same_scores(trained.model("folds").predict(events), expected, 1e-6)


def test_the_file_of_a_fold_is_known_for_one(trained, tmp_path):
    assert trained.model("folds_fold2").origin.is_tmva_fold
    # A user's own folds count from 0.
    for number in (0, 2):
        shutil.copy(trained.path("folds_fold2"), tmp_path / f"own_fold{number}.xml")
    assert not koza.load(tmp_path / "own_fold2.xml").origin.is_tmva_fold


def test_packed_folds_are_found_and_a_missing_one_is_named(trained, tmp_path):
    path = trained.edited("folds", tmp_path, "^", "")
    fold = tmp_path / "job_folds_fold2.weights.xml"
    packed = gzip.compress(fold.read_bytes())
    fold.unlink()
    with pytest.raises(koza.KozaError, match=r"job_folds_fold2\.weights\.xml is missing"):
        koza.load(path)
    Path(f"{fold}.gz").write_bytes(packed)
    assert_same_scores(koza.load(path).predict(EVENTS), trained.scores("folds")[:600], 1e-6)


def test_random_folds_can_be_averaged_but_not_in_the_reader(trained, tmp_path):
    path = trained.edited("random", tmp_path, 'OutputEnsembling="None"', 'OutputEnsembling="Avg"')
    folds = [trained.model(f"random_fold{number}").predict(EVENTS[:, :4]) for number in (1, 2)]
    assert_same_scores(koza.load(path).predict(EVENTS[:, :4]), np.mean(folds, axis=0), 1e-6)
    with pytest.raises(ScorerUnavailable, match="random folds"):
        FORMAT.native(path)


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "cause"),
    [
        ("folds", r"\[number\]\)", "[number])/10", "divides a whole number"),
        ("folds", r"\[number\]", "[a]", "no spectator"),
        ("folds", 'JobName="', 'JobName="../', "own folder"),
        ("folds", 'NumFolds="3"', 'NumFolds="999999999"', "fold4.weights.xml is missing"),
        ("category", '"BDT::category0', '"SVM::category0', "method SVM"),
        ("gauss_trees", 'InterpolMethod="1"', 'InterpolMethod="2"', "not linear"),
        ("fisher_cuts", 'NCoef="5"', 'NCoef="4"', "NCoef=5"),
        ("median", 'boostWeight="[^"]*" itree="3"', 'boostWeight="-0.01"', "negative"),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(
    trained, name, pattern, replacement, cause, tmp_path
):
    with pytest.raises(koza.KozaError, match=cause):
        koza.load(trained.edited(name, tmp_path, pattern, replacement))
