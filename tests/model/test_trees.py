import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koza import KozaError
from koza.model import Activation, Tree, Trees
from koza.model.arrays import LARGEST, step_down, step_up, to_float32
from koza.model.limits import MAX_TREE_DEPTH
from koza.model.rewrites.cuts import find_boundaries, recut
from koza.validation.probes import make_probes
from tests.support import random_forest


def stump(threshold=0.0, **changes):
    arrays = {
        "feature": [0, -2, -2],
        "threshold": [threshold, 0, 0],
        "left": [1, -1, -1],
        "right": [2, -1, -1],
        "nan_left": [True, False, False],
        "value": [0.0, 0.0, 1.0],
    }
    return Tree(**{name: np.array(values) for name, values in {**arrays, **changes}.items()})


def chain(depth):
    nodes = np.arange(2 * depth + 1)
    left = np.where((nodes % 2 == 0) & (nodes < 2 * depth), nodes + 1, -1)
    return Tree(0 * nodes, nodes / 2, left, left + 1, nodes < 0, nodes * 1.0)


def sums(tree, values, left_if="<"):
    trees = Trees.join([tree], left_if=left_if)
    forest = random_forest(n_inputs=1, trees=trees, offset=[0.0], link=Activation.LINEAR)
    return forest.margin(np.array(values, np.float32)[:, None])[:, 0]


@given(st.floats(allow_nan=False) | st.floats(width=32, allow_nan=False))
def test_a_double_threshold_becomes_the_cut_that_sends_every_float32_the_same_way(threshold):
    near = to_float32(threshold)
    values = np.array([step_down(near), near, step_up(near), 0, -np.inf, np.inf, LARGEST])
    goes_right = values.astype(float) > threshold
    assert list(sums(stump(threshold), [*values, np.nan], "<=")) == [*goes_right, 0]


def test_nodes_may_come_in_any_order_and_unreached_ones_are_dropped():
    tree = Tree(
        *map(np.array, ([0] * 4, [1.0] * 4, [3, -1, -1, -1], [1] * 4, [0] * 4, [0, 5, 6, 7]))
    )
    assert list(sums(tree, [0, 1])) == [7, 5]
    assert len(Trees.join([tree], left_if="<").child) == 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"left": [3, -1, -1]}, "child that is not one of its nodes"),
        ({"left": [0, -1, -1]}, "several ways"),
        ({"right": [1, -1, -1]}, "several ways"),
        ({"value": [0, 1, np.inf]}, "not finite"),
        ({"threshold": np.nan}, "not a number"),
        ({"feature": [-1, 0, 0]}, "negative variable index"),
        ({"feature": [2**32, 0, 0]}, "variable index"),
        ({"feature": [0]}, "differ in length"),
    ],
)
def test_a_broken_tree_is_refused_by_its_number(changes, cause):
    with pytest.raises(KozaError, match=f"tree 1 .*{cause}"):
        random_forest(trees=Trees.join([stump(), stump(**changes)], left_if="<="))


def test_the_limit_of_depth():
    assert sums(chain(MAX_TREE_DEPTH), [1e9]) == [2 * MAX_TREE_DEPTH]
    with pytest.raises(KozaError, match="deeper than"):
        Trees.join([chain(MAX_TREE_DEPTH + 1)], left_if="<")


def test_a_model_keeps_its_own_read_only_arrays():
    offset = np.zeros(1)
    forest = random_forest(offset=offset)
    offset += 1
    assert forest.offset[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        forest.trees.cut[0] = 1


@pytest.mark.parametrize("factor", [3.7e-8, 1.1, -0.3, 0.0, 5e7])
def test_recut_follows_the_rounding_of_a_transformation(factor):
    def transform(x):
        return (x - np.float32(0.7)) * np.float32(factor)

    forest = random_forest()
    cuts = forest.trees.cut[~forest.trees.is_leaf]
    folded = random_forest(
        trees=recut(forest.trees, *find_boundaries(lambda x: transform(x) >= cuts, len(cuts)))
    )
    events = make_probes(folded, with_nan=False).events
    np.testing.assert_array_equal(folded.predict(events), forest.predict(transform(events)))
