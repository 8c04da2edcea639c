from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koza.errors import KozaError
from koza.model import Forest, Missing, building
from koza.model.graph import Graph
from koza.model.rewrites import categories
from koza.model.rewrites.categories import CategoricalSplits, cut_out_categories
from koza.model.rewrites.composition import prepend, simplify
from tests.model.test_forest import assert_every_kernel_gives_the_defined_sum
from tests.support import random_forest

VALUES = np.array([21, -11, 0, 4, 5, 0.5])
NUMBERS = [*VALUES, *range(8), -1, -0.5, -0.0, 1e-40, 2.5, 3.999, 1e30, np.inf, -np.inf, np.nan]
CATEGORIES = {0: VALUES, 1: None}


def drawn(seed, **shape):
    """Give a forest whose splits on inputs 0 and 1 are categorical, and their sets of codes."""
    random, splits, sets = np.random.default_rng(seed), CategoricalSplits(), {}
    forest = random_forest(seed, n_inputs=3, missing=Missing.routed(3, learned=True), **shape)
    cut = forest.trees.cut.copy()
    for node in np.flatnonzero(np.isin(forest.trees.feature, list(CATEGORIES))):
        sets[node] = np.flatnonzero(random.random(6) < 0.5).tolist()
        cut[node] = splits.add(sets[node])
    return replace(forest, trees=replace(forest.trees, cut=cut)), splits, sets


def some_events(seed, count=150):
    random = np.random.default_rng(seed)
    events = random.choice(NUMBERS, (count, 3))
    events[::2, 2] = random.normal(size=count // 2)
    return events.astype(np.float32)


def walked(forest, sets, event, zero_from):
    code = VALUES.tolist().index(event[0]) if event[0] in VALUES else np.nan
    row = code, -1 if event[1] < zero_from else np.trunc(event[1]), event[2]
    trees, total = forest.trees, forest.offset.copy()
    for node in trees.roots:
        while not trees.is_leaf[node]:
            x = row[trees.feature[node]]
            goes_right = x in sets[node] if node in sets else x >= trees.cut[node]
            node = trees.child[node] + (not trees.nan_left[node] if np.isnan(x) else goes_right)
        total += trees.value[node]
    return total


@given(st.integers(0, 999), st.sampled_from([0.0, np.nextafter(-1, 0)]))
def test_columns_and_ranges_of_cuts_both_follow_the_sets(seed, zero_from):
    forest, splits, sets = drawn(seed, n_trees=3, depth=4, split_chance=0.9)
    graph, events = splits.model(forest, CATEGORIES, zero_from), some_events(seed)
    sums = np.array([walked(forest, sets, event, zero_from) for event in events])
    plain = cut_out_categories(graph, 100_000)
    assert isinstance(graph, Graph) and isinstance(plain, Forest)
    for model in graph, plain:
        np.testing.assert_allclose(model.predict(events), forest.link.apply(sums), atol=1e-12)


def test_small_trees_become_a_forest_and_large_ones_a_graph(monkeypatch):
    forest, splits, _ = drawn(0)
    assert isinstance(simplify(splits.model(forest, CATEGORIES)), Forest)
    monkeypatch.setattr(categories, "_SMALL_GROWTH", 2)
    forest, splits, _ = drawn(0, n_trees=400, depth=5, split_chance=1)
    graph = simplify(splits.model(forest, CATEGORIES))
    assert isinstance(graph, Graph)
    with pytest.raises(KozaError, match=r"categorical splits .* limit of 30,000 nodes"):
        cut_out_categories(graph, 30_000)


def test_a_few_large_trees_among_small_ones_keep_their_sums_to_the_last_bit():
    forest, splits, _ = drawn(3, n_trees=30, depth=6, split_chance=0.85)
    plain, events = simplify(splits.model(forest, CATEGORIES)), some_events(3, 1200)
    assert np.diff(plain.trees.start).max() > 256
    assert_every_kernel_gives_the_defined_sum(plain, events)


def test_categories_that_float32_cannot_tell_apart():
    forest, splits, _ = drawn(1, split_chance=1)
    large, events = 1_000_020_040 + np.arange(6.0), np.zeros((6, 3))
    events[:, 0] = VALUES
    expected = splits.model(forest, CATEGORIES).predict(events)
    events[:, 0] = large
    scores = simplify(splits.model(forest, {0: large, 1: None})).predict(events)
    assert len(np.unique(expected)) > 1
    np.testing.assert_array_equal(scores, expected)


def test_an_encoder_in_front_of_categorical_splits_is_cut_out_too():
    forest, splits, _ = drawn(2, split_chance=1)
    x = building.input_row(3)
    codes = building.encode(building.take(x, [1]), VALUES, np.arange(6), -1)
    columns = building.concatenate([building.take(x, [0]), codes, building.take(x, [2])])
    graph = prepend(columns, splits.model(forest, CATEGORIES), takes_doubles=False)
    plain, events = cut_out_categories(graph, 100_000), some_events(2, 2000)
    assert isinstance(plain, Forest)
    np.testing.assert_array_equal(plain.predict(events), graph.predict(events))


def test_a_graph_without_categories_stays_as_it_is():
    graph = prepend(
        building.dense(building.input_row(2), np.ones((4, 2))), random_forest(), takes_doubles=False
    )
    assert cut_out_categories(graph, 10) is graph
