"""The operators of `ai.onnx.ml` do what ONNX Runtime does, down to the leaf."""

import itertools

import numpy as np
import pytest
from onnx import helper, numpy_helper

import koza
from koza import Forest, KozaError
from koza.formats.onnx.reader import read_proto
from koza.spec.options import Options
from tests.formats.onnx.support import assert_holds, in_runtime, parsed, saved
from tests.support import assert_same_scores

MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"]
CUTS = [-np.inf, -1.0, 0.0, 0.1, 2.0, 3.0, np.inf]


def random_cuts(random, modes):
    """A category must be finite."""
    return np.array([random.choice(CUTS[1:-1] if "EQ" in mode else CUTS) for mode in modes])


def model_of(operator, n_outputs, dtype=np.float32, **attributes):
    takes = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    is_new, outputs = operator == "TreeEnsemble", ["label"] * ("Classifier" in operator) + ["y"]
    graph = helper.make_graph(
        [helper.make_node(operator, ["x"], outputs, domain="ai.onnx.ml", **attributes)],
        "g",
        [helper.make_tensor_value_info("x", takes, [None, 2])],
        [helper.make_tensor_value_info("y", takes if is_new else 1, [None, n_outputs])],
    )
    opsets = [helper.make_opsetid("ai.onnx.ml", 5 if is_new else 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def around_cuts(dtype):
    cuts = np.array(CUTS, dtype)
    values = [*cuts, *np.nextafter(cuts[1:-1], -np.inf), *np.nextafter(cuts[1:-1], np.inf), np.nan]
    return np.array(list(itertools.product(values, repeat=2)), dtype)


def old_trees(random, modes, dtype):
    """Three full trees of depth 2, whose nodes are numbered with gaps."""
    ids, is_leaf = np.tile(np.arange(7) * 3, 3), np.tile(np.arange(7) > 2, 3)
    chosen = ["LEAF" if leaf else f"BRANCH_{random.choice(modes)}" for leaf in is_leaf]
    trees, cuts = np.arange(3).repeat(7) + 5, random_cuts(random, chosen)
    in_double = {"nodes_values_as_tensor": numpy_helper.from_array(cuts)}
    return model_of(
        "TreeEnsembleRegressor",
        3,
        dtype,
        n_targets=3,
        aggregate_function=str(random.choice(["SUM", "AVERAGE"])),
        post_transform=str(random.choice(["NONE", "LOGISTIC", "SOFTMAX"])),
        base_values=[0.0, 0.2, 0.0],
        nodes_treeids=trees,
        nodes_nodeids=ids,
        nodes_modes=chosen,
        nodes_featureids=random.integers(0, 2, 21),
        nodes_truenodeids=(2 * ids + 6) * ~is_leaf,
        nodes_falsenodeids=(2 * ids + 3) * ~is_leaf,
        nodes_missing_value_tracks_true=random.integers(0, 2, 21),
        target_treeids=trees[is_leaf],
        target_nodeids=ids[is_leaf],
        target_ids=[1] * 4 + [*random.integers(0, 2, 4), *random.integers(1, 3, 4)],
        target_weights=random.normal(size=12),
        **(in_double if dtype is np.float64 else {"nodes_values": cuts}),
    )


def new_trees(random, modes, dtype):
    """Two trees of three splits, which share their leaves."""
    chosen = np.array([MODES.index(random.choice(modes)) for _ in range(6)], np.uint8)
    sets = [[*random.choice([-1, 0, 2, 3, 31], 2, False), np.nan] for mode in chosen if mode == 6]
    tensors = {
        "nodes_splits": random_cuts(random, [MODES[mode] for mode in chosen]),
        "leaf_weights": random.normal(size=4),
        **({"membership_values": np.ravel(sets)} if sets else {}),
    }
    return model_of(
        "TreeEnsemble",
        2,
        dtype,
        n_targets=2,
        aggregate_function=int(random.integers(2)),
        tree_roots=[0, 3],
        nodes_modes=numpy_helper.from_array(chosen),
        nodes_featureids=random.integers(0, 2, 6),
        nodes_truenodeids=[1, 0, 2, 4, 3, 1],
        nodes_falsenodeids=[2, 1, 3, 5, 0, 2],
        nodes_trueleafs=[0, 1, 1] * 2,
        nodes_falseleafs=[0, 1, 1] * 2,
        nodes_missing_value_tracks_true=random.integers(0, 2, 6),
        leaf_targetids=random.integers(0, 2, 4),
        **{name: numpy_helper.from_array(x.astype(dtype)) for name, x in tensors.items()},
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("make", "modes"),
    [(old_trees, MODES[:4]), (old_trees, MODES[:6]), (new_trees, MODES[:4]), (new_trees, MODES)],
)
def test_every_branch_mode_reaches_the_same_leaf(make, modes, dtype, tmp_path):
    for seed in range(6):
        proto, events = make(np.random.default_rng(seed), modes, dtype), around_cuts(dtype)
        path = saved(proto, tmp_path)
        scores = read_proto(proto, Options()).predict(events)
        assert_same_scores(scores, in_runtime(path, events), 1e-5)
        model = assert_holds(path, events)
        assert model.takes_doubles == (dtype is np.float64)
        assert isinstance(model, Forest) or "EQ" in modes


def test_what_releases_of_the_runtime_may_score_otherwise_is_refused(tmp_path):
    linked = new_trees(np.random.default_rng(0), MODES, np.float32)
    linked.graph.node[0].attribute.append(helper.make_attribute("post_transform", 1))
    with pytest.raises(KozaError, match="its post_transform is 1"):
        koza.load(saved(linked, tmp_path))
    sparse = old_trees(np.random.default_rng(0), MODES[:4], np.float32)
    next(each for each in sparse.graph.node[0].attribute if each.name == "base_values").floats[
        0
    ] = 1
    with pytest.raises(KozaError, match="some leaves lack a weight"):
        koza.load(saved(sparse, tmp_path))


def stump(class_ids=(0,), weights=(0.3, 0.6), **changes):
    attributes = {
        "classlabels_int64s": [0, 1],
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LT", "LEAF", "LEAF"],
        "nodes_featureids": [0, 0, 0],
        "nodes_values": [0.0, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        "class_treeids": [0, 0] * len(class_ids),
        "class_nodeids": [1, 2] * len(class_ids),
        "class_ids": np.repeat(class_ids, 2),
        "class_weights": [weight * (1 + index) for index in class_ids for weight in weights],
    }
    return model_of("TreeEnsembleClassifier", 2, **attributes | changes)


@pytest.mark.parametrize("link", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("weights", [(0.3, 0.6), (-0.3, 0.6)])
def test_each_way_to_store_two_classes(link, weights, tmp_path):
    for ids, base in itertools.product([(0,), (1,), (0, 1)], [None, [0.1], [0.1, 0.25]]):
        path = saved(stump(ids, weights, post_transform=link, base_values=base), tmp_path)
        if (ids == (1,) and base) or (ids == (0,) and base and len(base) == 2):
            with pytest.raises(KozaError, match="a way that ONNX leaves open"):
                koza.load(path)
        else:
            assert type(assert_holds(path)) is Forest


def test_a_chain_of_tests_that_share_a_subtree_is_one_set(tmp_path):
    chain = stump(
        nodes_treeids=[0] * 5,
        nodes_nodeids=[0, 3, 4, 1, 2],
        nodes_modes=["BRANCH_EQ"] * 3 + ["LEAF"] * 2,
        nodes_featureids=[0] * 5,
        nodes_values=[2.0, 0.0, 3.0, 0.0, 0.0],
        nodes_truenodeids=[1, 1, 1, 0, 0],
        nodes_falsenodeids=[3, 4, 2, 0, 0],
    )
    assert_holds(saved(chain, tmp_path), around_cuts(np.float32))
    model = read_proto(chain, Options())
    assert [len(node.trees.child) for node in model.nodes if node.kind == "trees"] == [3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "deeper than koza's limit"),
        ({"nodes_truenodeids": [7, 0, 0]}, "a node that it lacks"),
        ({"nodes_featureids": [2, 0, 0]}, "beyond the 2 inputs"),
        ({"nodes_featureids": [-1, 0, 0]}, "negative variable index"),
        ({"nodes_values": [0.0]}, "may be damaged"),
        ({"post_transform": "PROBIT"}, "its post_transform is PROBIT"),
    ],
)
def test_bad_trees_are_refused(changes, message, tmp_path):
    with pytest.raises(KozaError, match=message):
        koza.load(saved(stump(**changes), tmp_path))


@pytest.mark.parametrize(
    "call",
    [
        "Scaler <offset=[0.1, 2.0], scale=[3.0, 0.7]> (x)",
        "Scaler <offset=[0.1], scale=[3.0]> (x)",
        "Imputer <imputed_value_floats=[5.0, 6.0], replaced_value_float=2.0> (x)",
        'Normalizer <norm="MAX"> (x)',
        'Normalizer <norm="L1"> (x)',
        'Normalizer <norm="L2"> (x)',
        "Binarizer <threshold=0.1> (x)",
        "OneHotEncoder <cats_int64s=[2, 0, -1]> (x)",
        "LabelEncoder <keys_floats=[2.0, 0.1], values_floats=[7.0, 8.0], default_float=4.0> (x)",
        'LinearRegressor <coefficients=[1.0, 2.0], post_transform="LOGISTIC"> (x)',
        "FeatureVectorizer <inputdimensions=[2, 2]> (x, x)",
        'LinearRegressor <coefficients=[1., 2., 3., 5.], targets=2, post_transform="SOFTMAX"> (x)',
    ],
)
def test_steps_of_pipelines(call, tmp_path):
    proto = parsed(f"(float[N, 2] x) => (float[] y) {{ y = ai.onnx.ml.{call} }}")
    events = np.float32(list(itertools.product([-1, 0, 0.1, 2, 2.5], repeat=2)))
    assert_holds(saved(proto, tmp_path), events)


@pytest.mark.parametrize("link", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("n_rows", [1, 2])
def test_linear_classifiers_of_two_classes(link, n_rows, tmp_path):
    proto = model_of(
        "LinearClassifier",
        2,
        classlabels_ints=[0, 1],
        coefficients=[0.5, -1.0, 2.0, 0.3][: 2 * n_rows],
        intercepts=[0.1, 0.2][:n_rows],
        post_transform=link,
    )
    assert assert_holds(saved(proto, tmp_path)).signal == "1"
