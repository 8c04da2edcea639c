from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koza.errors import KozaError
from koza.model import Missing
from koza.model.arrays import step_down, step_up
from koza.model.rewrites.sentinels import cut_out_sentinels
from tests.support import random_forest

RANGES = [(-999, -999), (0, 0), (-1e-35, 1e-35), (-0.5, 0.5), (0.5, 0.5), (np.nan, np.nan)]


def with_round_cuts(forest):
    """So that cuts meet each other and the ends of the ranges, with a few that are infinite."""
    cut = np.round(2 * forest.trees.cut) / 2
    cut = np.where(np.abs(cut) == 1.5, np.copysign(np.inf, cut), cut)
    return replace(forest, trees=replace(forest.trees, cut=cut))


@given(st.integers(0, 999), st.lists(st.sampled_from(RANGES), min_size=1, max_size=3))
def test_every_number_keeps_its_score(seed, ranges):
    missing = Missing(np.ones(len(ranges), bool), *np.transpose(ranges), learned=True)
    forest = with_round_cuts(random_forest(seed, n_inputs=len(ranges), missing=missing))
    edges = np.unique([*forest.trees.cut, *np.nan_to_num(np.ravel(RANGES))]).astype(np.float32)
    values = np.concatenate([step_down(edges), edges, step_up(edges)])
    events = np.random.default_rng(seed).choice(values, (5000, len(ranges)))
    plain = cut_out_sentinels(forest, 100_000)
    assert not plain.missing.has_sentinel
    np.testing.assert_array_equal(plain.predict(events), forest.predict(events))
    events[np.random.default_rng(seed).random(events.shape) < 0.3] = np.nan
    routing = cut_out_sentinels(forest, 100_000, keeps_nan=True)
    assert not routing.missing.has_sentinel
    np.testing.assert_array_equal(routing.predict(events), forest.predict(events))


def test_a_sentinel_on_its_own_side_adds_no_node():
    forest = random_forest(missing=Missing.routed(4, learned=True, sentinel=-999))
    forest = replace(forest, trees=replace(forest.trees, nan_left=~forest.trees.is_leaf))
    assert len(cut_out_sentinels(forest, 1000).trees.child) <= len(forest.trees.child)


def test_what_cannot_be_reached_is_pruned():
    missing = Missing.routed(1, learned=True, sentinel=-999)
    forest = random_forest(n_trees=1, depth=10, n_inputs=1, split_chance=1, missing=missing)
    cuts = cut_out_sentinels(forest, 10_000).trees.cut
    assert 0 < len(cuts[cuts != 0]) == len(np.unique(cuts[cuts != 0]))


def test_too_much_growth_is_refused_with_the_size():
    missing = Missing.routed(50, learned=True, sentinel=-999)
    forest = random_forest(n_trees=1, depth=12, n_inputs=50, split_chance=1, missing=missing)
    with pytest.raises(KozaError, match=r"8,191 nodes.* 20,000 .*e\+0"):
        cut_out_sentinels(forest, 20_000)
