import getpass
import socket
from dataclasses import replace

import joblib
import numpy as np
import pandas
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import koza
from koza import KozaError, formats
from koza.data import write_events
from koza.errors import ScoresDiffer
from koza.model import Activation, Missing, Variable
from koza.model.building import input_row
from koza.model.rewrites.composition import prepend
from tests.support import assert_same_scores, names, random_forest, random_network, toy_events

X, Y = toy_events()
NAMES = names(4)


def boosted(labels=Y, events=X):
    return GradientBoostingClassifier(n_estimators=5, random_state=0).fit(events, labels)


BDT = boosted()


def test_sktmvas_call_writes_a_checked_file_and_says_what_its_score_is(tmp_path):
    variables = [("a", "F"), ("b", "F"), ("c", "F"), ("n", "I")]
    summary = koza.convert_bdt_sklearn_tmva(BDT, variables, str(tmp_path / "bdt.xml"))
    written = koza.load(tmp_path / "bdt.xml")
    assert list(written.inputs) == [Variable(*each) for each in variables]
    assert_same_scores(written.predict(X), 2 * BDT.predict_proba(X)[:, 1] - 1, 1e-6)
    assert "2p" in summary.convention
    assert "read-back of the file against scikit-learn" in str(summary)
    assert [path.name for path in tmp_path.iterdir()] == ["bdt.xml"]


@pytest.mark.parametrize(
    ("model", "name", "options", "cause"),
    [
        (GradientBoostingClassifier(), "m.xml", {}, "fitted"),
        (SVC().fit(X, Y), "m.xml", {}, "SVC"),
        (object(), "m.xml", {}, "object is not a model"),
        (BDT, "m.xml", {"variables": None}, "no names for its 4 inputs"),
        (BDT, "m.xml", {"variables": NAMES[:3]}, "4 inputs, but 3 variables"),
        (BDT, "m.xml", {"variables": "abcd"}, "must be a list"),
        (BDT, "m.xml", {"variables": ["a", "b", "a", "c"]}, "duplicate variable name 'a'"),
        (BDT, "m.xml", {"variables": [*"abc", ("d", "Q")]}, "'Q'"),
        (BDT, "m.xml", {"signl": 1}, "did you mean 'signal'"),
        (BDT, "m.xml", {"missing": -999}, "no score for NaN"),
        (BDT, "m.xml", {"format": "tvma"}, "did you mean 'tmva'"),
        (BDT, "m.txt", {}, "unknown suffix '.txt'"),
        (BDT, "m.yaml", {}, "m.yaml"),
        ([BDT, BDT], "m.xml", {}, "fold_by"),
        (boosted(np.array(["ttH", "ttbar"])[Y]), "m.xml", {}, "which of the classes"),
        (boosted(events=pandas.DataFrame(X, columns=NAMES[::-1])), "m.xml", {}, "contradicts"),
    ],
)
def test_bad_input_names_the_cause_and_leaves_the_old_file(tmp_path, model, name, options, cause):
    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(KozaError, match=cause):
        koza.convert(model, path, **{"variables": NAMES, **options})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_an_unwritable_path_is_named(tmp_path):
    (tmp_path / "folder.xml").mkdir()
    for path in (tmp_path / "absent" / "m.xml", tmp_path / "folder.xml"):
        with pytest.raises(KozaError, match=f"{path}: cannot be written"):
            koza.convert(BDT, path, NAMES)


@pytest.mark.parametrize(
    "call",
    [
        lambda: koza.convert(BDT, NAMES, "bdt.xml"),
        lambda: koza.validate(BDT, NAMES, "bdt.xml"),
        lambda: write_events({"x": [1]}, "events.csv"),
    ],
)
def test_another_argument_in_the_place_of_a_path_is_refused(call):
    with pytest.raises(KozaError, match=r"a path is needed where a (list|dict) was given"):
        call()


def test_the_source_file_is_never_overwritten(tmp_path):
    path = koza.convert(BDT, tmp_path / "m.xml", NAMES).path
    with pytest.raises(KozaError, match="one of the inputs"):
        koza.convert(path, path)


def test_the_check_catches_a_prediction_that_the_reader_does_not_know_of(tmp_path, monkeypatch):
    before = GradientBoostingClassifier.predict_proba
    monkeypatch.setattr(
        GradientBoostingClassifier, "predict_proba", lambda self, X: before(self, X) + 1e-4
    )
    with pytest.raises(ScoresDiffer, match="differs from scikit-learn"):
        koza.convert(BDT, tmp_path / "m.xml", NAMES)
    with pytest.raises(ScoresDiffer):
        koza.load(BDT)
    assert not any(tmp_path.iterdir())


def test_the_check_catches_a_writer_that_is_one_step_off(tmp_path, monkeypatch):
    tmva = formats.by_name("tmva")

    def write(model, path):
        cut = model.trees.cut.copy()
        cut[0] = np.nextafter(cut[0], np.float32(np.inf))
        tmva.write(replace(model, trees=replace(model.trees, cut=cut)), path)

    monkeypatch.setattr(formats, "for_path", lambda *_: replace(tmva, write=write))
    with pytest.raises(ScoresDiffer):
        koza.convert(BDT, tmp_path / "m.xml", NAMES)
    assert "not made" in str(koza.convert(BDT, tmp_path / "m.xml", NAMES, check=False))


@pytest.mark.parametrize("suffix", [".xml", ".yaml", ".h", ".json", ".onnx"])
def test_the_same_model_gives_the_same_bytes_with_its_origin_and_no_place(tmp_path, suffix):
    contents = []
    for folder, check in ((tmp_path / "first", True), (tmp_path / "second", False)):
        folder.mkdir()
        summary = koza.convert(random_network(), folder / f"m{suffix}", check=check)
        contents.append(summary.path.read_bytes())
    assert contents[0] == contents[1]
    for wanted in (koza.__version__, "random", "signal probability"):
        assert wanted.encode() in contents[0]
    for private in (str(tmp_path), f"{getpass.getuser()}@{socket.gethostname()}"):
        assert private.encode() not in contents[0]


@pytest.mark.parametrize(
    "model",
    [
        GradientBoostingClassifier(n_estimators=5),
        RandomForestClassifier(5, random_state=0),
        MLPClassifier((3,), tol=0.1, random_state=0),
    ],
)
def test_the_signal_may_be_the_first_class(model):
    model.fit(X, np.array(["ttH", "ttbar"])[Y])
    loaded = koza.load(model, signal="ttH")
    assert loaded.signal == koza.load(loaded).signal == "ttH"
    assert_same_scores(loaded.predict(X), model.predict_proba(X)[:, 0], 1e-6)
    assert_same_scores(koza.load(loaded, signal="ttbar").predict(X), 1 - loaded.predict(X), 1e-12)


@pytest.mark.parametrize("suffix", [".xml", ".yaml", ".json", ".pkl"])
@pytest.mark.parametrize("classes", [("ttbar", "ttH"), ("1", "0")])
def test_a_file_remembers_which_class_is_its_signal(tmp_path, suffix, classes):
    network, path = random_network(classes=classes), tmp_path / f"m{suffix}"
    (joblib.dump if suffix == ".pkl" else koza.convert)(network, path)
    p = network.predict(X)
    for signal, expected in ((None, p), (classes[1], p), (classes[0], 1 - p)):
        loaded = koza.load(path, signal=signal, allow_pickle=True)
        assert_same_scores(loaded.predict(X), expected, 1e-5)
    with pytest.raises(KozaError, match="none of the classes"):
        koza.load(path, signal="ttZ", allow_pickle=True)


def test_a_signal_that_cannot_be_honoured_is_refused(tmp_path):
    for signal in ("ttH", -1, 2):
        with pytest.raises(KozaError, match="keeps no class labels"):
            koza.load(random_forest(), signal=signal)
    path = koza.convert(BDT, tmp_path / "m.xml", NAMES).path
    for model in (path, random_network(last=Activation.LINEAR)):
        with pytest.raises(KozaError, match="cannot turn this model's score round"):
            koza.load(model, signal=0)


def test_the_order_of_the_classes_is_stated_kept_and_not_contradicted(tmp_path):
    labels = np.array(["light", "c", "b"])[np.arange(len(X)) % 3]
    model, path = boosted(labels), tmp_path / "m.xml"
    assert "b, c, light" in str(koza.convert(model, path, NAMES, outputs=["pb", "pc", "pu"]))
    assert koza.validate(path, path, X, labels, scorer="builtin").passed
    for source, outputs in ((model, ["light", "c", "b"]), (path, ["pu", "pc", "pb"])):
        with pytest.raises(KozaError, match="order of outputs contradicts"):
            koza.load(source, outputs=outputs)


def test_options_may_be_iterators_and_numpy_types(tmp_path):
    pipeline = make_pipeline(StandardScaler(), boosted()).fit(pandas.DataFrame(X, columns=NAMES), Y)
    variables = zip(NAMES, "FFFI", strict=True)
    summary = koza.convert(
        [pipeline] * 2, tmp_path / "m.xml", variables, dtype=np.float32, fold_by="n"
    )
    assert summary.model.inputs[3] == Variable("x3", "I")
    assert "as float32" in str(summary)


def test_tmva_needs_a_number_for_each_input_that_learned_from_nan(tmp_path):
    sentinel = [-999, np.nan, -999, -999]
    forest = random_forest(missing=Missing([True] * 4, sentinel, sentinel, learned=True))
    with pytest.raises(KozaError, match="cannot take NaN in 'x1'"):
        koza.convert(forest, tmp_path / "m.xml")
    assert koza.convert(forest, tmp_path / "m.xml", missing=-999).path.exists()


def test_a_model_that_lost_its_missing_value_is_written_only_with_one(tmp_path):
    forest = random_forest(missing=Missing.routed(4, learned=True, unknown=True))
    with pytest.raises(KozaError, match="missing="):
        koza.convert(forest, tmp_path / "m.h")
    assert koza.convert(forest, tmp_path / "m.h", missing=np.nan).path.exists()


def test_a_pickle_is_loaded_only_when_allowed_whatever_its_name(tmp_path):
    for name, compress in (("bdt.pkl", 0), ("bdt.sav", 0), ("bdt.pkl.gz", 3), ("packed.sav", 3)):
        joblib.dump(BDT, tmp_path / name, compress)
        with pytest.raises(KozaError, match="allow_pickle"):
            koza.load(tmp_path / name)
        assert koza.load(tmp_path / name, allow_pickle=True).n_inputs == 4


@pytest.mark.parametrize("suffix", [".xml", ".yaml", ".json"])
def test_a_truncated_or_empty_file_is_refused_by_name(tmp_path, suffix):
    path = koza.convert(random_network(), tmp_path / f"m{suffix}").path
    content = path.read_bytes()
    for share in (0, 0.1, 0.5, 0.8):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(KozaError, match=f"^{path}: "):
            koza.load(path)


@pytest.mark.parametrize(("order", "cause"), [((1, 0), "given as fold 0"), ((0, 0), "twice")])
def test_fold_files_must_come_in_order(tmp_path, order, cause):
    paths = koza.convert([random_forest()] * 2, tmp_path / "bdt.xml", fold_by="n").paths
    with pytest.raises(KozaError, match=cause):
        koza.convert([paths[index] for index in order], tmp_path / "all.h", fold_by="n")


@pytest.mark.parametrize("suffix", [".xml", ".yaml", ".json"])
def test_a_fold_that_is_left_out_is_noticed(tmp_path, suffix):
    paths = koza.convert([random_network()] * 3, tmp_path / f"m{suffix}", fold_by="n").paths
    with pytest.raises(KozaError, match=r"fold 0 of 2 is .*fold 0 of 3"):
        koza.convert(paths[:2], tmp_path / "all.h", fold_by="n")
    events = {**dict(zip(NAMES, X.T, strict=True)), "n": np.arange(len(X))}
    with pytest.raises(KozaError, match="give all of the folds"):
        koza.score(paths[:2], events, tmp_path / "scores.root", fold_by="n")


def test_each_fold_gets_a_file_or_none_does(tmp_path):
    folds = [random_forest(seed) for seed in range(2)]
    unfit = random_forest(missing=Missing.routed(4, learned=True))
    with pytest.raises(KozaError, match="missing="):
        koza.convert([*folds, unfit], tmp_path / "bdt.xml", fold_by="eventNumber")
    with pytest.raises(KozaError, match="folds differ"):
        koza.convert([*folds, random_forest(n_inputs=3)], tmp_path / "bdt.xml", fold_by="n")
    assert not any(tmp_path.iterdir())

    koza.convert(folds, tmp_path / "bdt.xml", fold_by="eventNumber")
    for index, fold in enumerate(folds):
        written = koza.load(tmp_path / f"bdt_fold{index}.xml")
        assert_same_scores(written.predict(X), 2 * fold.predict(X) - 1, 1e-6)


def test_a_graph_that_is_a_forest_for_floats_goes_to_tmva(tmp_path):
    forest = random_forest(missing=Missing.routed(4, learned=False, sentinel=-999))
    graph = prepend((input_row(4) - 0.3) * 3e9, forest, takes_doubles=True)
    assert isinstance(koza.load(graph), koza.Graph)  # no float32 is scaled to -999
    summary = koza.convert(graph, tmp_path / "model.xml", names(4))
    assert isinstance(summary.model, koza.Forest)
    assert koza.validate(graph, summary.path, scorer="builtin").passed
