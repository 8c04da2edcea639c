import json
import operator

import numpy as np
import pytest

import koza
from koza.model import ScoreKind
from tests.formats.root_files import edge_events, leaves_of, nested_trees
from tests.support import assert_same_scores

TREES = nested_trees()
KEYS = ("feature", "threshold", "value", "children_left", "children_right")


def rows(node, at=0):
    if not isinstance(node, tuple):
        return [(-2, -2.0, node, -1, -1)]
    first = rows(node[3], at + 1)
    second = rows(node[4], at + 1 + len(first))
    # Thresholds are short decimals, and a split's value is junk.
    return [(node[0], round(node[1], 4), 1e30, at + 1, at + 1 + len(first)), *first, *second]


def document(n_classes=2, with_weights=False, **changes):
    trees = [dict(zip(KEYS, zip(*rows(tree), strict=True), strict=True)) for tree in TREES]
    for tree in trees if with_weights else ():
        tree["weight"] = [[int(i == feature) for i in range(4)] for feature in tree["feature"]]
    width = n_classes if n_classes > 2 else 1
    return {
        "n_classes": n_classes,
        "n_features": 4,
        "n_trees": len(trees) // width,
        "init_predict": [0.5, -1, 2][:n_classes],
        "norm": 0.25,
        "trees": [trees[first : first + width] for first in range(0, len(trees), width)],
        **changes,
    }


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "my_prj.json").write_text(json.dumps(content))
        return koza.load(tmp_path / "my_prj.json", **options)

    return load


@pytest.mark.parametrize(("n_classes", "n_outputs"), [(1, 1), (2, 1), (3, 3)])
@pytest.mark.parametrize(
    ("convention", "test"), [(None, operator.le), ("<=", operator.le), ("<", operator.lt)]
)
def test_scores(load, n_classes, n_outputs, convention, test):
    content = document(n_classes, **({"splitting_convention": convention} if convention else {}))
    model, events = load(content), edge_events(4)
    leaves = leaves_of(TREES, events, lambda x, cut, _: test(x, cut))
    sums = leaves.reshape(len(events), -1, n_outputs).sum(axis=1) + [0.5, -1, 2][:n_outputs]
    assert_same_scores(model.predict(events), sums / 4, 1e-12)
    assert model.score is (ScoreKind.REGRESSION if n_classes == 1 else ScoreKind.MARGIN)


def test_weights_that_pick_one_input_change_only_nan(load):
    events = edge_events(4, [np.nan])
    expected = np.where(np.isnan(events).any(axis=1), np.nan, load(document()).predict(events).T)
    np.testing.assert_array_equal(load(document(with_weights=True)).predict(events), expected.T)


@pytest.mark.parametrize("weights", [[0.5, 0.5, 0, 0], [2, 0, 0, 0], [1, 1, -1, 0], [0, 0, 0, 0]])
def test_oblique_splits_are_refused(load, weights):
    content = document(with_weights=True)
    content["trees"][2][0]["weight"][0] = weights
    with pytest.raises(koza.KozaError, match=r"trees\[2\]\[0\] has oblique splits"):
        load(content)


def test_names_come_from_the_feature_map(load):
    assert load(document(feature_map={"d": 3, "a": 0, "c": 2, "b": 1})).variables == list("abcd")
    assert load(document(feature_map={f"feat_{i}": i for i in range(4)})).variables == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_trees": 5}, "n_trees contradicts the 6 rounds"),
        ({"n_features": 2}, "variable index 2"),
        ({"n_features": 10**12}, "n_features must be a whole number"),
        ({"n_classes": 3}, "trees must hold 3 for each round"),
        ({"init_predict": []}, "init_predict must hold 1"),
        ({"norm": [1, 2]}, "norm must be one number"),
        ({"norm": float("inf")}, "not finite"),
        ({"splitting_convention": ">"}, "splitting_convention must be"),
        ({"trees": [[{"feature": [0]}]], "n_trees": 1}, "has no 'children_left'"),
        ({"trees": [[dict.fromkeys(KEYS, (0,))]], "n_trees": 1}, "one node in several ways"),
    ],
)
def test_refusals(load, changes, message):
    with pytest.raises(koza.KozaError, match=message):
        load({**document(), **changes})
