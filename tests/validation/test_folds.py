"""Folds that score their own training events are pointed out, and honest ones are not."""

from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor

import koza
from tests.support import names, toy_events


@cache
def events(seed=0):
    X, y = toy_events(6000, seed=seed)
    numbers = np.random.default_rng(seed).permutation(len(X))
    return {**dict(zip(names(4), X.T, strict=True)), "y": y, "n": numbers}, X


@cache
def trained(k, left_out, seed=0, n_inputs=4):
    table, X = events(seed)
    rows = (table["n"] % k != left_out) & (table["n"] < 3000)
    X = X * (np.arange(4) < n_inputs).astype(np.float32)
    model = HistGradientBoostingClassifier(max_iter=25, min_samples_leaf=5)
    return koza.load(model.fit(X[rows], table["y"][rows]), variables=names(4))


def flagged(folds, seed=0, selection="n < 3000", label="y"):
    found = koza.report(folds, events(seed)[0], label, fold_by="n", selection=selection)
    return [int(warning.split()[1]) for warning in found.warnings]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("k", [2, 3])
def test_honest_folds_raise_no_alarm(k, seed):
    folds = [trained(k, i, seed) for i in range(k)]
    for selection in "n < 3000", "n >= 3000", "n < 300", "n < 20":
        assert flagged(folds, seed, selection) == []


@pytest.mark.parametrize(
    ("left_out", "expected"),
    [
        ((1, 0), [0, 1]),  # no fold is above the other
        ((1, 0, 2), [0, 1]),
        ((1, 2, 0), [0, 1, 2]),
        ((0, 0), [1]),
        ((0, None, 2), [1]),
    ],
)
def test_folds_that_saw_their_events(left_out, expected):
    assert flagged([trained(len(left_out), each) for each in left_out]) == expected


def test_one_poor_fold_of_three_accuses_no_other():
    assert flagged([trained(3, 0), trained(3, 1, n_inputs=1), trained(3, 2)]) == []


def test_swapped_regressions():
    table, X = events()
    folds = [
        RandomForestRegressor(3, random_state=0).fit(X[rows], table["y"][rows] + 0.5)
        for rows in (table["n"] % 2 != i for i in range(2))
    ]
    folds = [koza.load(each, variables=names(4)) for each in folds]
    assert flagged(folds, label="y + 0.5") == []
    assert flagged(folds[::-1], label="y + 0.5") == [0, 1]


def test_a_validation_passes_but_warns(tmp_path):
    folds, path = [trained(2, 1), trained(2, 0)], tmp_path / "bdt.xml"
    koza.convert(folds, path, fold_by="n", missing="none", check=False)
    options = {"fold_by": "n", "scorer": "builtin", "missing": "none", "selection": "n < 3000"}
    report = koza.validate(folds, path, events()[0], "y", **options)
    assert report.passed
    assert "fold 0 seems to score its own training events" in str(report)
    assert not koza.validate(folds, path, events()[0], **options).warnings
