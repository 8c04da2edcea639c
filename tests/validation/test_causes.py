from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier

import koza
from koza.demo import generated_jets
from koza.model import Graph, Missing
from koza.model.arrays import step_up, to_float32
from koza.model.operators import apply
from tests.support import names, random_forest, random_network, toy_events
from tests.validation.mutations import inputs_reordered, leaves_changed, tree_dropped, with_trees

FOREST = random_forest()
X, LABELS = toy_events()


@pytest.mark.parametrize("events", [None, X])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p + 0.01, "every score is shifted by +0.01"),
        (lambda p: 2 * p - 1, "2 times the right one -1"),
        (lambda p: p**2, "a monotone function"),
        (lambda p: 1 - p, "signal and background are swapped"),
        (lambda p: 0 * p - 999, "every event the same score, -999"),
    ],
)
def test_changes_of_scale(change, cause, events, stand_in):
    report = koza.validate(FOREST, stand_in(lambda x: change(FOREST.predict(x))), events)
    assert cause in report.cause
    assert report.cause in str(report)


def test_rounding_in_a_network_of_large_inputs(stand_in):
    network = random_network(widths=(4, 1), shift=np.zeros(4), scale=np.ones(4))
    (layer,) = network.layers
    events = 1e5 * X.astype(float)
    events[:, 0] -= events @ layer.weights[0] / layer.weights[0, 0]  # where the sum cancels
    rounded = replace(network, layers=(replace(layer, weights=to_float32(layer.weights)),))
    assert "float32 rounding" in koza.validate(network, stand_in(rounded.predict), events).cause


def test_outputs_are_compared_by_name(tmp_path):
    network = random_network(widths=(4, 2), output_names=("b", "c"))
    (layer,) = network.layers
    renamed = replace(network, output_names=("c", "b"))
    turned = replace(layer, weights=layer.weights[::-1], bias=layer.bias[::-1])
    for model, passes in ((renamed, False), (replace(renamed, layers=(turned,)), True)):
        path = koza.convert(model, tmp_path / "net.json").path
        assert koza.validate(network, path, scorer="builtin").passed == passes


def test_a_shift_fails_though_the_roc_is_the_same(written):
    shifted = replace(FOREST, offset=FOREST.offset + 0.5)
    report = koza.validate(FOREST, written(shifted), X, LABELS, scorer="builtin")
    (found,) = report.assessment.separations
    assert found.source.auc == found.file.auc
    assert not report.passed
    assert all(point.file.events > point.source.events for point in found.working_points)


@pytest.mark.parametrize("model", [random_forest(n_inputs=6), random_network(widths=(6, 8, 1))])
@pytest.mark.parametrize("order", [[0, 4, 2, 3, 1, 5], [5, 4, 3, 2, 1, 0], [1, 2, 0, 3, 4, 5]])
def test_variables_in_another_order(model, order, stand_in):
    cause = koza.validate(model, stand_in(lambda x: model.predict(x[:, order]))).cause
    assert all(f"x{j} in place of x{i}" in cause for i, j in enumerate(order) if i != j)


def test_every_swap_in_a_trained_model_is_named(stand_in):
    events, labels = generated_jets(1000)
    bdt = GradientBoostingClassifier(n_estimators=30, random_state=0).fit(events, labels)
    model = koza.load(bdt, variables=names(5))
    for first, second in combinations(range(5), 2):
        order = list(range(5))
        order[first], order[second] = second, first
        path = stand_in(inputs_reordered(model, order).predict)
        assert f"x{second} in place of x{first}" in koza.validate(model, path, events).cause


def test_outputs_in_another_order(stand_in):
    model = random_forest(n_outputs=3)
    report = koza.validate(model, stand_in(lambda x: model.predict(x)[:, [2, 0, 1]]))
    assert "outputs in another order: 2, 0, 1" in report.cause


@pytest.mark.parametrize("move", [step_up, lambda cuts: to_float32([f"{c:.6g}" for c in cuts])])
def test_only_events_on_cuts(move, written):
    path = written(with_trees(FOREST, cut=move(FOREST.trees.cut)))
    report = koza.validate(FOREST, path, X, scorer="builtin")
    assert "only events that sit on a cut" in report.cause


@pytest.mark.parametrize("sentinel", [np.nan, -999])
def test_only_missing_values(sentinel, stand_in):
    model = random_forest(missing=Missing.routed(4, learned=True, sentinel=sentinel))
    wrong = with_trees(model, nan_left=~model.trees.nan_left & ~model.trees.is_leaf)
    report = koza.validate(model, stand_in(wrong.predict, keeps_nan=True))
    assert "only events with a missing value" in report.cause


def test_no_cause_is_made_up(stand_in):
    leaves = np.flatnonzero(FOREST.trees.is_leaf)[::7]
    changed = [leaves_changed(FOREST, leaf, add=0.1) for leaf in leaves]
    for wrong in (*changed, tree_dropped(FOREST, 3), random_forest(1)):
        assert koza.validate(FOREST, stand_in(wrong.predict)).cause is None


def test_a_moved_cut_in_a_graph_is_not_called_rounding(stand_in):
    def squared(forest):
        return Graph.like(forest, apply("square", forest.nodes[-1]))

    moved = replace(FOREST, trees=replace(FOREST.trees, cut=step_up(FOREST.trees.cut)))
    report = koza.validate(squared(FOREST), stand_in(squared(moved).predict))
    assert not report.passed and "rounding" not in (report.cause or "")
