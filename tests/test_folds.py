from dataclasses import replace

import numpy as np
import pytest

import koza
from koza import KozaError
from koza.model import Origin
from tests.support import assert_same_scores, names, random_forest, toy_events

FOLDS = [random_forest(seed) for seed in range(3)]
X, _ = toy_events(30)
NUMBERS = np.uint64(2**63) + np.arange(30, dtype=np.uint64)
COLUMNS = {**dict(zip(names(4), X.T, strict=True)), "event": NUMBERS}


def expected(numbers):
    return [FOLDS[int(n) % 3].predict(x)[0] for n, x in zip(numbers, X, strict=True)]


def test_loaded_folds_predict_by_the_exact_event_number():
    model = koza.load(FOLDS, fold_by="event")
    assert isinstance(model, koza.Graph) and model.variables == [*names(4), "event"]
    assert_same_scores(model.predict(COLUMNS), expected(NUMBERS), 0)
    numbers = 10**9 + np.arange(30)
    assert_same_scores(model.predict(np.column_stack([X, numbers])), expected(numbers), 0)
    with pytest.raises(KozaError, match="rounds event numbers"):
        model.predict(np.column_stack([X, numbers]).astype(np.float32))


@pytest.mark.parametrize(("name", "fold_by"), [("n", "n"), ("n", "N"), ("event no", "event no")])
def test_the_event_number_may_be_an_input_too(name, fold_by):
    columns, variables = {**COLUMNS, name: np.arange(30)}, [name, *names(4)[1:]]
    scores = koza.load(FOLDS, fold_by=fold_by, variables=variables).predict(columns)
    events = np.column_stack([np.arange(30), X[:, 1:]])
    assert_same_scores(scores[1::3], FOLDS[1].predict(events)[1::3], 0)


def test_loaded_folds_are_written_and_validated_as_folds(tmp_path):
    model = koza.load(FOLDS, fold_by="event")
    summary = koza.convert(model, tmp_path / "bdt.xml")
    assert [path.name for path in summary.paths] == [f"bdt_fold{i}.xml" for i in range(3)]
    assert koza.validate(model, tmp_path / "bdt.xml", COLUMNS, scorer="builtin").passed
    with pytest.raises(KozaError, match=r"bdt_fold1.xml: is fold 1 of 3.*--fold-by"):
        koza.score(summary.paths[1], COLUMNS, tmp_path / "scores.root")


def test_folds_of_tmvas_cross_validation_need_their_parent_file(tmp_path):
    folds = [replace(fold, origin=Origin("TMVA", "", "BDT", is_tmva_fold=True)) for fold in FOLDS]
    for model, fold_by in (folds, "event"), (folds[0], None):
        with pytest.raises(KozaError, match="CrossValidation"):
            koza.score(model, COLUMNS, tmp_path / "scores.root", fold_by=fold_by)


def test_files_of_all_folds_are_not_described_as_the_first(tmp_path):
    folds = [random_forest(seed, n_trees=1) for seed in range(2)]
    files = koza.convert(folds, tmp_path / "bdt.xml", fold_by="n").paths
    assert "fold 0 of 2" in str(koza.convert(files[0], tmp_path / "one.xml"))
    summary = koza.convert(files, tmp_path / "again.xml", fold_by="n")
    report = koza.validate(files, tmp_path / "again.xml", scorer="builtin", fold_by="n")
    assert "fold 0 of 2" not in f"{summary}{report}"
