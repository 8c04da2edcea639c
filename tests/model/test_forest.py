import os
import pickle
import shutil
import subprocess
import sys
from unittest.mock import patch

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from koza.model import Missing, Tree, Trees
from koza.model.evaluator import compiling
from koza.model.evaluator.budget import Budget
from koza.validation.probes import make_probes
from tests.support import random_forest, random_tree


def by_definition(forest, events):
    trees, sums = forest.trees, np.zeros((len(events), forest.n_outputs))
    cuts = trees.cuts_for(events.dtype)
    for root, output in zip(trees.roots, trees.output, strict=True):
        nodes = np.full(len(events), root)
        while (trees.child[nodes] >= 0).any():
            x = events[np.arange(len(events)), trees.feature[nodes]]
            goes_left = np.where(np.isnan(x), trees.nan_left[nodes], x < cuts[nodes])
            nodes = np.where(trees.child[nodes] < 0, nodes, trees.child[nodes] + ~goes_left)
        sums[:, output : output + trees.leaf_width] += trees.value[nodes]
    return sums + forest.offset


def assert_every_kernel_gives_the_defined_sum(forest, events):
    expected = by_definition(forest, events)
    for seconds_in_numpy in (np.inf, 0):
        with patch("koza.model.evaluator.forest.NUMPY_BUDGET", Budget(seconds_in_numpy)):
            np.testing.assert_array_equal(forest.margin(events), expected)
            np.testing.assert_array_equal(forest.margin(events[:9]), expected[:9])


@given(
    seed=st.integers(0, 1000),
    depth=st.integers(0, 11),
    n_trees=st.integers(1, 40),
    n_inputs=st.integers(1, 6),
    shape=st.sampled_from([(1, 1), (3, 1), (3, 3)]),
)
def test_all_kernels_give_the_defined_sum_to_the_last_bit(seed, depth, n_trees, n_inputs, shape):
    missing = Missing.routed(n_inputs, learned=True)
    forest = random_forest(seed, n_trees, depth, n_inputs, *shape, missing=missing)
    infinite = np.full((2, n_inputs), [[np.inf], [-np.inf]], np.float32)
    events = np.concatenate([infinite, make_probes(forest, max_cuts=1000).events])
    assert_every_kernel_gives_the_defined_sum(forest, events)


@pytest.mark.parametrize("n_trees", [24, 25, 31, 32, 254, 255, 256, 391, 392, 510, 511, 528, 1100])
def test_ranks_stay_exact_where_an_input_has_more_cuts_than_a_byte_counts(n_trees):
    forest = random_forest(
        0, n_trees, 1, 1, split_chance=1, missing=Missing.routed(1, learned=True)
    )
    assert_every_kernel_gives_the_defined_sum(forest, make_probes(forest).events)


@pytest.mark.parametrize(("n_outputs", "leaf_width"), [(5, 5), (30, 19)])
def test_wide_leaves_of_small_and_large_trees_add_to_their_own_outputs(n_outputs, leaf_width):
    for n_trees, depth in (30, 3), (3, 11):
        forest = random_forest(0, n_trees, depth, 4, n_outputs, leaf_width, split_chance=0.98)
        events = np.random.default_rng(0).normal(size=(1101, 4)).astype(np.float32)
        assert_every_kernel_gives_the_defined_sum(forest, events)


def symmetric_tree(random, depth):
    nodes = np.arange(2 ** (depth + 1) - 1)
    level = np.log2(nodes + 1).astype(int)
    left = np.where(level < depth, 2 * nodes + 1, -1)
    feature, cut, side = random.integers(5, size=12), random.normal(size=12), random.random(12)
    values = random.normal(size=(len(nodes), 1))
    return Tree(feature[level], cut[level], left, left + 1, side[level] < 0.5, values)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_trees_of_every_size_and_form_share_a_forest(dtype):
    random = np.random.default_rng(0)
    trees = [symmetric_tree(random, depth) for depth in range(11)]
    trees += [random_tree(random, 5, depth, split_chance=1) for depth in range(11)]
    trees += [random_tree(random, 5, 20, split_chance=0.7) for _ in range(10)]
    trees += [random_tree(random, 5, 10, split_chance=0.95) for _ in range(10)]
    for field in "feature", "threshold", "nan_left":  # one node breaks the symmetry
        trees.append(symmetric_tree(random, 4))
        changed = getattr(trees[-1], field)
        changed[13] = not changed[13]
    trees.append(random_tree(random, 5, 10, split_chance=1))
    trees[-1].feature[511:] = 5  # an input that only the deepest level reads
    joined = Trees.join(trees, left_if="<", in_double=True)
    forest = random_forest(n_inputs=6, trees=joined, missing=Missing.routed(6, learned=True))

    events = random.choice(joined.cuts_for(dtype)[~joined.is_leaf], (3100, 6))
    events[1500:1600, 5] = np.nan
    events[2500:][random.random((600, 6)) < 0.2] = np.nan
    assert_every_kernel_gives_the_defined_sum(forest, events)
    assert_every_kernel_gives_the_defined_sum(forest, events[::-1])


@pytest.mark.parametrize("depth", range(3, 9))
def test_forests_of_one_depth_find_the_leaves_in_every_part_of_their_trees(depth):
    events = np.random.default_rng(0).normal(size=(1101, 30)).astype(np.float32)
    for split_chance in 1, 0.9:
        forest = random_forest(0, 30, depth, 30, 2, split_chance=split_chance)
        assert_every_kernel_gives_the_defined_sum(forest, events)


def test_the_kernels_for_processors_without_avx512_give_the_same_sums(tmp_path):
    code = f"import {__name__} as t; t.test_trees_of_every_size_and_form_share_a_forest('float32')"
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)


def test_a_forest_that_has_scored_can_be_pickled():
    forest, events = random_forest(), np.zeros((100, 4), np.float32)
    assert_every_kernel_gives_the_defined_sum(forest, events)
    assert_every_kernel_gives_the_defined_sum(pickle.loads(pickle.dumps(forest)), events)


def test_threads_change_no_score(monkeypatch):
    forest = random_forest(n_trees=200)
    events = np.random.default_rng(0).normal(size=(20_001, 4)).astype(np.float32)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert_every_kernel_gives_the_defined_sum(forest, events)


def test_threads_still_score_once_the_main_thread_has_returned():
    program = """if True:
        import threading
        import numba
        import numpy as np
        from koza.model.evaluator.forest import NUMPY_BUDGET
        from tests.support import random_forest

        def late():
            threading.main_thread().join()
            print(np.array_equal(forest.predict(events), first))

        numba.config.NUMBA_NUM_THREADS = 3
        NUMPY_BUDGET.covers(np.inf)
        forest = random_forest(n_trees=200)
        events = np.random.default_rng(0).normal(size=(200_000, 4))
        first = forest.predict(events)
        threading.Thread(target=late).start()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr


def test_a_small_job_starts_neither_numba_nor_scipy_but_a_loop_of_them_does():
    program = """if True:
        import sys
        import numpy as np
        from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Tree, Trees

        nodes = [0] * 3, [0.0] * 3, [1, -1, -1], [2] * 3, [0] * 3, [0.0, -0.01, 0.02]
        forest = Forest(
            trees=Trees.join([Tree(*map(np.array, nodes))] * 100, left_if="<"),
            offset=[0.0],
            link=Activation.SIGMOID,
            score=ScoreKind.BOOSTED,
            origin=Origin("test", "1", "stumps"),
            missing=Missing.refused(1),
        )
        events = np.linspace(-1, 1, 5000)[:, None]
        first = forest.predict(events)
        assert not {"numba", "scipy"} & sys.modules.keys()
        for _ in range(15_000):
            forest.predict(events[:1])
        assert "numba" in sys.modules
        assert np.array_equal(forest.predict(events), first)
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_cached_kernel_is_compiled_again_when_only_its_helper_changes(tmp_path):
    shutil.copy(compiling.__file__, tmp_path)
    (tmp_path / "kernel.py").write_text(
        "from compiling import compiled\nfrom helper import release\n"
        "@compiled\ndef kernel(): return release()\n"
        "print(kernel(), kernel.stats.cache_hits.total())"
    )
    for release, n_from_cache in (1, 0), (1, 1), (2, 0):
        (tmp_path / "helper.py").write_text(
            f"from compiling import inlined\n@inlined\ndef release(): return {release}"
        )
        printed = subprocess.check_output([sys.executable, "-B", tmp_path / "kernel.py"], text=True)
        assert printed.split() == [str(release), str(n_from_cache)]


def test_nan_has_no_score_where_the_source_refuses_it():
    scores = random_forest().predict([[0, 0, 0, 0], [0, 0, 0, np.nan]])
    assert np.isnan(scores[:, 0]).tolist() == [False, True]


def test_a_sentinel_takes_the_route_of_nan():
    forest = random_forest(missing=Missing.routed(4, learned=True, sentinel=-999))
    sentinel, nan, beside = forest.predict([[-999] * 4, [np.nan] * 4, [-999.0001] * 4])
    assert sentinel == nan != beside


def test_no_events_give_no_scores():
    assert random_forest(n_outputs=3).predict(np.empty((0, 4))).shape == (0, 3)
