"""No change to a file that can alter a score may pass."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import koza
from koza.demo import generated_jets
from koza.model import Activation, Layer, Tree, Trees
from koza.model.arrays import step_up, to_float32
from koza.validation import probes
from tests.support import names, random_forest, random_network, toy_events
from tests.validation.mutations import (
    every_small_mutation,
    inputs_reordered,
    leaves_changed,
    tree_dropped,
)

X, LABELS = toy_events()
CLASSIFIERS = {
    # Most of its cuts lie between leaves that cast the same vote.
    "adaboost": AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), n_estimators=5),
    "gradient": GradientBoostingClassifier(n_estimators=4),
    "forest": RandomForestClassifier(2, max_depth=5),
}


def fitted(kind):
    return CLASSIFIERS[kind].set_params(random_state=0).fit(X, LABELS)


@pytest.fixture(scope="module", params=[*CLASSIFIERS, 0, 1])
def forest(request):
    if request.param in CLASSIFIERS:
        return koza.load(fitted(request.param), variables=names(4))
    return random_forest(request.param, n_trees=4, n_inputs=3, n_outputs=1 + request.param)


def test_every_moved_cut_and_changed_leaf_fails(forest, stand_in):
    # The file cannot be read here, so the source's probe events must do alone.
    assert koza.validate(forest, stand_in(forest.predict)).passed
    mutations = dict(every_small_mutation(forest))
    assert len(mutations) > 40
    passing = [
        name
        for name, wrong in mutations.items()
        if koza.validate(forest, stand_in(wrong.predict)).passed
    ]
    assert not passing


def test_cuts_where_the_sigmoid_is_flat(stand_in):
    events, labels = generated_jets(3000)
    events[:, 2] += 2 * labels
    bdt = GradientBoostingClassifier(n_estimators=60, learning_rate=0.5, random_state=0)
    model = koza.load(bdt.fit(events, labels))
    report = koza.validate(model, stand_in(model.predict), events)
    found = report.results.probes
    assert (np.minimum(report.results.own, 1 - report.results.own) < 1e-3).mean() > 0.3
    for name, wrong in every_small_mutation(model):
        if np.abs(wrong.predict(found.events) - found.expected).max() <= found.allowed:
            # Then no other event may show it either, even one that is moved onto the cut.
            moved, is_moved = events.copy(), wrong.trees.cut != model.trees.cut
            cuts = np.minimum(wrong.trees.cut, model.trees.cut)
            moved[:, model.trees.feature[is_moved]] = cuts[is_moved]
            assert np.abs(wrong.predict(moved) - model.predict(moved)).max() <= found.allowed, name


def test_a_moved_cut_fails_although_no_sample_holds_it(written, monkeypatch):
    monkeypatch.setattr(probes, "MAX_PROBE_VALUES", 4 * 10)
    forest = random_forest(n_trees=200)
    cut = forest.trees.cut.copy()
    root = forest.trees.roots[np.flatnonzero(~forest.trees.is_leaf[forest.trees.roots])[-1]]
    cut[root] = step_up(cut[root])
    wrong = replace(forest, trees=replace(forest.trees, cut=cut))
    report = koza.validate(forest, written(wrong), scorer="builtin")
    assert report.results.coverage.share < 0.02
    assert not report.passed


def test_every_dropped_or_reweighted_tree_fails(forest, written):
    assert koza.validate(forest, written(forest), scorer="builtin").passed
    for tree in range(len(forest.trees)):
        reweighted = leaves_changed(forest, forest.trees.owner == tree, factor=1.01)
        for wrong in (tree_dropped(forest, tree), reweighted):
            assert not koza.validate(forest, written(wrong), scorer="builtin").passed


def test_swapped_variables_fail(forest, written):
    swapped = inputs_reordered(forest, [1, 0, *range(2, forest.n_inputs)])
    renamed = replace(forest, inputs=(*forest.inputs[1::-1], *forest.inputs[2:]))
    for wrong in (swapped, renamed):
        report = koza.validate(forest, written(wrong), scorer="builtin")
        assert "takes x1 in place of x0, x0 in place of x1" in report.cause


def test_a_cut_that_only_the_file_has_is_probed(written):
    forest = random_forest(n_trees=3)
    bump = Tree(
        feature=np.array([0, 0, 0, 0, 0]),
        threshold=to_float32([0.25, 0, step_up(to_float32(0.25)), 0, 0]),
        left=np.array([1, -1, 3, -1, -1]),
        right=np.array([2, -1, 4, -1, -1]),
        nan_left=np.zeros(5, bool),
        value=np.array([0, 0, 0, 0.5, 0]),
    )
    flat = bump._replace(threshold=to_float32([1, 0, 2, 0, 0]), value=np.zeros(5))
    source, file = (replace(forest, trees=Trees.join([tree], left_if="<")) for tree in (flat, bump))
    report = koza.validate(source, written(file), scorer="builtin")
    assert not report.passed
    assert report.worst_events[0].inputs[0] == 0.25


@pytest.mark.parametrize("hidden", [Activation.RELU, Activation.TANH])
def test_every_changed_weight_of_a_network_fails(hidden, stand_in):
    network = random_network(widths=(4, 5, 3, 1), hidden=hidden, shift=np.zeros(4))
    events = np.random.default_rng(0).normal(0, 2, (500, 4))
    n_tried = 0
    for depth, layer in enumerate(network.layers):
        for cell in np.ndindex(layer.weights.shape):
            weights = layer.weights.copy()
            weights[cell] += 0.01
            layers = list(network.layers)
            layers[depth] = Layer(weights, layer.bias, layer.activation)
            wrong = replace(network, layers=tuple(layers))
            # A unit that is never on has weights without effect.
            if np.abs(wrong.predict(events) - network.predict(events)).max() > 1e-4:
                n_tried += 1
                assert not koza.validate(network, stand_in(wrong.predict)).passed
    assert n_tried > 25


def _root_cut_moved(text):
    def moved(match):
        return f'Cut="{step_up(to_float32(float(match[1]))):.9e}"'

    return re.sub(r'Cut="([^"]+)"', moved, text, count=1)


def _last_tree_dropped(text):
    start, end = text.rindex("<BinaryTree"), text.rindex("</Weights>")
    fewer = re.sub(r'NTrees="(\d+)"', lambda n: f'NTrees="{int(n[1]) - 1}"', text[:start])
    return fewer + text[end:]


@pytest.mark.parametrize(
    ("kind", "edit", "cause"),
    [
        ("adaboost", str, None),
        ("adaboost", _root_cut_moved, "only events that sit on a cut"),
        ("gradient", _last_tree_dropped, ""),
        (
            "gradient",
            lambda text: re.sub(r'"x([01])"', lambda m: f'"x{1 - int(m[1])}"', text),
            "another order",
        ),
    ],
)
def test_edited_files_in_real_tmva(kind, edit, cause, written):
    path = written(model := fitted(kind), variables=names(4))
    path.write_text(edit(path.read_text()))
    report = koza.validate(model, path, scorer="native", variables=names(4))
    assert report.native
    assert "TMVA::Reader" in report.scorer
    assert report.passed == (cause is None), report
    assert not cause or cause in report.cause
