import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from koza.model import Layer, Missing
from koza.model.arrays import step_down
from koza.validation.probes import make_probes
from tests.support import random_forest, random_network


def arrivals(trees, events):
    """For each node, which events reach it."""
    reached = np.zeros((len(trees.child), len(events)), bool)
    reached[trees.roots] = True
    for node in np.flatnonzero(~trees.is_leaf):
        x = events[:, trees.feature[node]]
        goes_left = np.where(np.isnan(x), trees.nan_left[node], x < trees.cut[node])
        reached[trees.child[node]] = reached[node] & goes_left
        reached[trees.child[node] + 1] = reached[node] & ~goes_left
    return reached


@given(seed=st.integers(0, 1000), routes_nan=st.booleans())
def test_probes_reach_every_node_that_random_events_do_and_sit_on_its_cut(seed, routes_nan):
    missing = Missing.routed(3, learned=True) if routes_nan else Missing.refused(3)
    forest = random_forest(seed, 4, 6, 3, missing=missing)
    trees, probes = forest.trees, make_probes(forest, with_nan=routes_nan, n_spread=1)
    random = np.random.default_rng(seed)
    others = random.normal(0, 1.5, (5000, 3)).astype(np.float32)
    others[(random.random(others.shape) < 0.2) & routes_nan] = np.nan
    by_probes = arrivals(trees, probes.events)
    assert not (arrivals(trees, others).any(axis=1) & ~by_probes.any(axis=1)).any()

    n_both_sides = 0
    for node in np.flatnonzero(~trees.is_leaf):
        values = probes.events[by_probes[node], trees.feature[node]]
        n_both_sides += trees.cut[node] in values and step_down(trees.cut[node]) in values
    assert n_both_sides == probes.coverage.probed == probes.coverage.cuts


def test_a_huge_forest_gets_a_seeded_sample_that_says_so():
    forest = random_forest(n_trees=100)
    first, second = (make_probes(forest, max_cuts=50) for _ in range(2))
    np.testing.assert_array_equal(first.events, second.events)
    assert 0 < first.coverage.share < 0.1


def test_network_probes_find_the_range_of_unscaled_inputs():
    first = Layer([[1e-4, 0], [0, 50.0]], [-5, 0])
    layers = (first, Layer([[1.0, 1.0]], [0]))
    network = random_network(widths=(2, 1), layers=layers, shift=[0, 0], scale=[1, 1])
    sums = make_probes(network, with_nan=False).events @ first.weights.T + first.bias
    assert (np.abs(sums.mean(axis=0)) < 0.5).all()
    assert ((sums.std(axis=0) > 0.5) & (sums.std(axis=0) < 2)).all()
