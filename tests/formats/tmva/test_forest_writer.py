"""Forests written to TMVA, held to the real Reader."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import koza
from koza.formats.tmva import FORMAT
from koza.formats.tmva.writer import forest as writer
from koza.model import Activation, Missing, Origin, ScoreKind, Tree, Trees
from koza.validation.probes import make_probes
from tests.support import assert_same_scores, names, random_forest, toy_events

LINEAR = {"link": Activation.LINEAR}
SENTINEL = {"missing": Missing.routed(4, learned=True, sentinel=0.25)}
FORESTS = {
    "boosted": {"depth": 7},
    "lone leaves": {"depth": 0},
    "adaboost with any leaves": {"score": ScoreKind.ADABOOST},
    "summed response": {"score": ScoreKind.RESPONSE, "link": Activation.TANH},
    "averaged response": {"score": ScoreKind.RESPONSE, **LINEAR},
    "two classes": {"n_outputs": 2},
    "uneven classes with wide leaves": {"n_outputs": 5, "leaf_width": 2, "n_trees": 3},
    "margin with a sentinel": {"score": ScoreKind.MARGIN, **LINEAR, **SENTINEL},
    "large offset": {"score": ScoreKind.REGRESSION, "offset": [1e6 / 3], **LINEAR},
}


def assert_as_in_the_reader(model, path):
    summary = koza.convert(model, path)
    events = make_probes(model, with_nan=False).events
    expected = FORMAT.convention(model).from_score(model.predict(events))
    assert_same_scores(FORMAT.native(path).score(events), expected, 1e-6)
    return summary


def option(path, name):
    return etree.parse(path).findtext(f"Options/Option[@name='{name}']")


def chain(depth):
    """One tree, with a split at each of its levels."""
    nodes = np.arange(2 * depth + 1)
    left = np.where((nodes % 2 == 0) & (nodes < 2 * depth), nodes + 1, -1)
    return Trees.join(
        [Tree(nodes * 0, nodes, left, left + 1, left > 0, np.sin(nodes))], left_if="<"
    )


@pytest.mark.parametrize("kind", FORESTS)
def test_the_reader_gives_each_kind_of_forest_its_scores(kind, tmp_path):
    assert_as_in_the_reader(random_forest(**FORESTS[kind]), tmp_path / "bdt.xml")


def test_the_deepest_tree_arrives_with_infinite_and_subnormal_cuts(tmp_path):
    trees = chain(1000)
    cut = trees.cut.copy()
    cut[[0, 2, -3]] = -np.inf, 1e-44, np.inf
    assert_as_in_the_reader(random_forest(trees=replace(trees, cut=cut)), tmp_path / "bdt.xml")


@pytest.mark.parametrize(
    ("estimator", "expected", "boost_type", "yes_no"),
    [
        (
            AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), n_estimators=20),
            lambda bdt, X: bdt.decision_function(X) / 2,
            "AdaBoost",
            "True",
        ),
        (
            GradientBoostingClassifier(n_estimators=20),
            lambda bdt, X: 2 * bdt.predict_proba(X)[:, 1] - 1,
            "Grad",
            "False",
        ),
        (
            RandomForestClassifier(5, min_samples_leaf=5),
            lambda bdt, X: bdt.predict_proba(X)[:, 1],
            "Bagging",
            "False",
        ),
    ],
)
def test_the_reader_gives_the_stated_function_of_scikit_learns_score(
    estimator, expected, boost_type, yes_no, tmp_path
):
    X, y = toy_events()
    bdt, path = estimator.set_params(random_state=0).fit(X, y), tmp_path / "bdt.xml"
    summary = koza.convert(bdt, path, names(4))
    X = np.concatenate([X, make_probes(summary.model, with_nan=False).events])
    assert_same_scores(FORMAT.native(path).score(X), expected(bdt, X), 1e-6)
    assert (option(path, "BoostType"), option(path, "UseYesNoLeaf")) == (boost_type, yes_no)


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_large_leaves_that_cancel_keep_their_digits(n_outputs, tmp_path):
    forest = random_forest(n_outputs=n_outputs)
    trees, far = forest.trees, 1e4 / 3
    value = trees.value + far * trees.is_leaf[:, None]
    offset = forest.offset - far * np.bincount(trees.output)
    forest = replace(forest, trees=replace(trees, value=value), offset=offset)
    assert "make up for" in str(assert_as_in_the_reader(forest, tmp_path / "bdt.xml"))


def test_thousands_of_ordinary_trees_need_no_added_ones(tmp_path):
    forest = random_forest(n_trees=3000, depth=1)
    assert not assert_as_in_the_reader(forest, tmp_path / "bdt.xml").notes


@given(seed=st.integers(0, 999), kind=st.sampled_from(list(FORESTS)), n_trees=st.integers(1, 9))
def test_any_forest_reads_back_with_its_scores(tmp_path, seed, kind, n_trees):
    forest = random_forest(seed, **{**FORESTS[kind], "n_trees": n_trees})
    (check,) = koza.convert(forest, tmp_path / "bdt.xml").checks
    assert check.comparison.passed and "read-back" in check.comparison.actual_by


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"n_outputs": 3, **LINEAR}, "averaged class probabilities"),
        ({"score": ScoreKind.REGRESSION, "link": Activation.EXP}, "log link"),
        ({"score": ScoreKind.REGRESSION}, "sigmoid link"),
        ({"score": ScoreKind.REGRESSION, "n_outputs": 2, **LINEAR}, "several regression targets"),
        ({"missing": Missing.routed(4, learned=True)}, "missing=-999"),
        ({"offset": [1e40]}, "float32"),
        ({"offset": [1e40], "score": ScoreKind.REGRESSION, **LINEAR}, "float32"),
        ({"offset": [1e40], "score": ScoreKind.ADABOOST}, "float32"),
    ],
)
def test_what_tmva_cannot_express_is_refused_by_name(changes, cause, tmp_path):
    with pytest.raises(koza.KozaError, match=cause):
        koza.convert(random_forest(**changes), tmp_path / "bdt.xml", check=False)
    assert not list(tmp_path.iterdir())


def test_nan_as_the_missing_value_is_not_enough(tmp_path):
    forest = random_forest(missing=Missing.routed(4, learned=True, unknown=True))
    with pytest.raises(koza.KozaError, match="cannot take NaN"):
        koza.convert(forest, tmp_path / "bdt.xml", missing=np.nan)
    growth, advice = koza.convert(forest, tmp_path / "bdt.xml", missing=-999).notes
    assert f"{len(koza.load(tmp_path / 'bdt.xml').trees.child):,} nodes" in growth
    assert "give it -999" in advice


@pytest.mark.parametrize("changes", [{"n_trees": 40}, {"n_outputs": 3, "leaf_width": 3}, SENTINEL])
def test_a_file_too_large_to_use_is_refused_with_its_size(changes, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_NODES", 300)
    with pytest.raises(koza.KozaError, match=r"\d nodes.*300"):
        koza.convert(random_forest(**changes), tmp_path / "bdt.xml")


@pytest.mark.parametrize(
    ("changes", "readers"),
    [
        ({"n_inputs": 128}, []),
        ({"n_inputs": 129}, ["ATLAS"]),
        ({"n_inputs": 257}, ["ATLAS", "CMS"]),
        ({"n_outputs": 3}, ["CMS"]),
        ({"n_trees": 1, "depth": 15, "split_chance": 1}, ["ATLAS"]),
    ],
)
def test_the_summary_names_the_readers_whose_limits_are_exceeded(changes, readers, tmp_path):
    summary = koza.convert(random_forest(**changes), tmp_path / "bdt.xml", check=False)
    assert [note.partition("'")[0] for note in summary.notes] == readers


def test_the_file_records_its_origin_and_score_and_is_reproducible(tmp_path):
    forest = random_forest(origin=Origin("a <framework>", "", 'a "class"'))
    first, second = (koza.convert(forest, tmp_path / name).path for name in ("a.xml", "b.xml"))
    assert first.read_bytes() == second.read_bytes()
    assert koza.load(first).origin == forest.origin
    assert "2p - 1" in koza.load(first).notes[0]
    assert koza.__version__ in first.read_text()
