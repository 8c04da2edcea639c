"""The promise holds from the user's own columns on: doubles, integers, masks and expressions."""

import awkward
import numpy as np
import pandas
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import koza
from koza.data import read_events, read_matrix, write_events
from koza.model import Origin
from tests.support import assert_same_scores, random_network

RANDOM = np.random.default_rng(0)
COUNT = 1500
# Neighbours in these columns are closer together than float32 can tell.
EVENTS = pandas.DataFrame(
    {
        "mass": 91 + 1e-4 * RANDOM.normal(size=COUNT),
        "time": 1_700_000_000_000 + RANDOM.integers(10**6, size=COUNT),
        "pt": np.float32(RANDOM.exponential(30, COUNT)),
    }
)
LABELS = (EVENTS["mass"] > 91) ^ (EVENTS["time"] % 10**6 > 400_000) ^ (RANDOM.random(COUNT) < 0.1)


def xgboost():
    return XGBClassifier(n_estimators=10, n_jobs=1)


def histogram():
    return HistGradientBoostingClassifier(max_iter=10)


SOURCES = {
    "histogram": (histogram, {}),
    "lightgbm": (lambda: LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1), {}),
    "pipeline": (lambda: make_pipeline(StandardScaler(), xgboost()), {"dtype": "float64"}),
}


@pytest.mark.parametrize("name", SOURCES)
def test_doubles_and_integers_reach_the_cuts_unrounded(name, tmp_path):
    make, options = SOURCES[name]
    source = make().fit(EVENTS, LABELS)
    expected = source.predict_proba(EVENTS)[:, 1]
    model = koza.load(source, **options)
    assert_same_scores(model.predict(EVENTS), expected, 1e-6)
    assert_same_scores(model.predict(EVENTS[:5]), expected[:5], 1e-6)
    assert np.abs(model.predict(EVENTS.astype(np.float32))[:, 0] - expected).max() > 0.1

    write_events(tmp_path / "in.csv", EVENTS)
    koza.score(source, tmp_path / "in.csv", tmp_path / "out.parquet", **options)
    assert_same_scores(
        read_matrix(tmp_path / "out.parquet", ["score"], dtype=float), expected, 1e-6
    )

    koza.convert(source, tmp_path / "bdt.h", check=False, **options)
    report = koza.validate(source, tmp_path / "bdt.h", tmp_path / "in.csv", **options)
    assert report.passed and report.results.rounding is None
    assert_same_scores(report.results.events.actual, expected, 1e-6)


def test_a_format_of_floats_reports_the_events_that_change(tmp_path):
    source = histogram().fit(EVENTS, LABELS)
    exact, rounded = (source.predict_proba(EVENTS.astype(t))[:, 1] for t in (float, np.float32))
    changed = np.flatnonzero(np.abs(exact - rounded) > 1e-6)
    koza.convert(source, tmp_path / "bdt.xml")
    report = koza.validate(source, tmp_path / "bdt.xml", EVENTS, scorer="builtin")
    assert report.results.rounding.rows == changed[:1000].tolist()
    assert f"rounding to it changes {len(changed):,} of yours" in report.verdict


def test_a_model_from_python_gets_numpys_expressions(tmp_path):
    m, pt = np.float32(RANDOM.exponential(3, (2, COUNT)))
    m[::3], m[1::7] = np.nan, 0
    with np.errstate(divide="ignore"):
        derived = pandas.DataFrame({"log(m)": np.log(m), "pt/m": pt / m})
    labels = np.isnan(m) ^ (pt > 2)
    source = SOURCES["lightgbm"][0]().fit(derived, labels)
    expected, stored = source.predict_proba(derived)[:, 1], {"M": m, "pt": pt}
    np.testing.assert_array_equal(
        read_events(stored, ["log(m)"])["log(m)"], derived["log(m)"], strict=True
    )
    assert_same_scores(koza.load(source).predict(stored), expected, 1e-6)
    koza.score(source, stored, tmp_path / "out.root")
    assert_same_scores(read_matrix(tmp_path / "out.root", ["score"], dtype=float), expected, 1e-6)


@pytest.mark.parametrize("is_from_tmva", [False, True])
def test_the_rules_for_expressions_survive_a_conversion(is_from_tmva, tmp_path):
    origin = Origin("tests", "1", "random", trained_in_root=is_from_tmva)
    network, names = random_network(origin=origin), ["log(a)", "b/a", "c", "d"]
    again = koza.load(koza.convert(network, tmp_path / "network.json", names).path)
    scores = again.predict({"a": [-1.0], "b": [0.0], "c": [1.0], "d": [2.0]})
    assert_same_scores(scores, network.predict([0 if is_from_tmva else np.nan, 0, 1, 2]), 1e-6)


def test_what_is_masked_is_missing():
    X = np.float32(RANDOM.normal(size=(COUNT, 2)))
    is_hidden = RANDOM.random(X.shape) < 0.3
    with_nan = pandas.DataFrame(np.where(is_hidden, np.nan, X), columns=["a", "b"])
    source = histogram().fit(with_nan, is_hidden[:, 0] ^ (X[:, 1] > 0))
    masked = np.ma.array(X, mask=is_hidden)
    columns = {"a": masked[:, 0], "b": masked[:, 1]}
    model = koza.load(source)
    for table in masked, list(masked), columns, awkward.Array(columns), with_nan.astype("Float32"):
        assert_same_scores(model.predict(table), source.predict_proba(with_nan)[:, 1], 1e-6)
