"""Forests are written to TMVA, and held to the real Reader."""

import re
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
    assert "make up for" not in str(assert_as_in_the_reader(forest, tmp_path / "bdt.xml"))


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
    growth, advice, _ = koza.convert(forest, tmp_path / "bdt.xml", missing=-999).notes
    assert f"{len(koza.load(tmp_path / 'bdt.xml').trees.child):,} nodes" in growth
    assert "give it -999" in advice


@pytest.mark.parametrize("changes", [{"n_trees": 40}, {"n_outputs": 3, "leaf_width": 3}, SENTINEL])
def test_a_file_too_large_to_use_is_refused_with_its_size(changes, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_NODES_WRITTEN", 300)
    with pytest.raises(koza.KozaError, match=r"\d nodes.*300"):
        koza.convert(random_forest(**changes), tmp_path / "bdt.xml")


@pytest.mark.parametrize(
    ("changes", "atlas", "cms"),
    [
        ({"n_inputs": 128}, "call GetGradBoostMVA", "call GetGradBoostClassifier"),
        ({"score": ScoreKind.ADABOOST}, "call GetClassification", "call GetAdaBoostClassifier"),
        ({"score": ScoreKind.REGRESSION, **LINEAR}, "call GetResponse", "call GetResponse"),
        ({"n_outputs": 3}, r"call GetMultiResponse\(x, 3\)", "no call.*multiclass"),
        ({"n_inputs": 129}, "no call.*128", "call"),
        ({"n_inputs": 257}, "no call.*128", "no call.*256"),
        ({"n_trees": 1, "depth": 15, "split_chance": 1}, "no call.*32,767", "call"),
        ({"trees": chain(95)}, "call", "call"),
        ({"trees": chain(96)}, "call", "no call.*depth 96.*crashes"),
    ],
)
def test_the_summary_and_the_lines_of_cpp_name_the_call_in_atlas_and_cms(
    changes, atlas, cms, tmp_path
):
    summary = koza.convert(random_forest(**changes), tmp_path / "bdt.xml", check=False)
    for text in summary.notes[-1], FORMAT.usage(summary.model, summary.path):
        assert re.search(f"MVAUtils, {atlas}", text) and re.search(f"GBRForest, {cms}", text)


def test_each_variables_range_holds_its_cuts_and_is_not_much_wider(tmp_path):
    forest = random_forest(n_trees=20, missing=Missing.routed(4, learned=True, sentinel=-999))
    path = koza.convert(forest, tmp_path / "bdt.xml", check=False).path
    for index, variable in enumerate(etree.parse(path).findall("Variables/Variable")):
        low, high = float(variable.get("Min")), float(variable.get("Max"))
        cuts = forest.trees.cut[forest.trees.feature == index]
        assert low < cuts.min() < cuts.max() < high < low + 2 * np.ptp(cuts)


def test_only_a_classifier_is_written_unasked_if_it_may_have_learned_from_nan(tmp_path):
    doubt = {"missing": replace(Missing.routed(4, learned=False), may_have_learned=True)}
    assert "answers -999" in str(koza.convert(random_forest(**doubt), tmp_path / "bdt.xml"))
    with pytest.raises(koza.KozaError, match="may have learned"):
        koza.convert(random_forest(n_outputs=3, **doubt), tmp_path / "classes.xml")


def test_the_file_records_its_origin_and_score_and_is_reproducible(tmp_path):
    forest = random_forest(origin=Origin("a <framework>", "", 'a "class"'))
    first, second = (koza.convert(forest, tmp_path / name).path for name in ("a.xml", "b.xml"))
    assert first.read_bytes() == second.read_bytes()
    assert koza.load(first).origin == forest.origin
    assert "2p - 1" in koza.load(first).notes[0]
    assert koza.__version__ in first.read_text()
