"""A forest's operators."""

from dataclasses import replace

import numpy as np

from koza.formats.onnx.writer.activations import activate
from koza.formats.onnx.writer.graph import Graph, Value
from koza.model import Activation, Forest

DOMAIN = "ai.onnx.ml"


def add_forest(graph: Graph, events: Value, forest: Forest) -> Value:
    """TreeEnsembleRegressor adds up in double if it is given doubles, but returns float32.

    That one rounding is harmless in a result or before a sigmoid. A softmax or exp would make a
    large margin's rounding visible, so for other links each margin comes out in two parts.
    """
    events = graph.cast(events, np.float64)
    if forest.link is Activation.LINEAR:
        return _sum_leaves(graph, events, forest)
    if forest.link is Activation.SIGMOID:
        margins = graph.cast(_sum_leaves(graph, events, forest), np.float64)
    else:
        parts = graph.cast(_sum_leaves(graph, events, _in_two_parts(forest)), np.float64)
        pairs = np.repeat(np.eye(forest.n_outputs), 2, axis=0)
        margins = graph.apply("Add", graph.apply("MatMul", parts, pairs), forest.offset)
    return activate(graph, margins, forest.link)


def _in_two_parts(forest: Forest) -> Forest:
    """Two outputs for each: a sum so coarse that it is a float32, and the small remainder."""
    trees = forest.trees
    grain = np.ldexp(1.0, np.frexp(trees.largest_sum)[1] - 23)
    coarse = np.round(trees.value / grain) * grain
    value = np.stack([coarse, trees.value - coarse], axis=2).reshape(len(coarse), -1)
    return replace(
        forest,
        trees=replace(trees, value=value, output=2 * trees.output),
        offset=np.zeros(2 * forest.n_outputs),
        output_names=(),
    )


def _sum_leaves(graph: Graph, events: Value, forest: Forest) -> Value:
    trees, missing = forest.trees, forest.missing
    is_leaf, owner, root = trees.is_leaf, trees.owner, trees.roots[trees.owner]
    ids = np.arange(len(owner)) - root
    leaves, width = np.flatnonzero(is_leaf), trees.leaf_width
    # Routes that no event takes are left out, since ONNX Runtime is faster without any.
    meets_nan = missing.takes_nan | ~np.isnan(missing.sentinel)
    sums = graph.apply(
        "TreeEnsembleRegressor",
        events,
        gives=np.float32,
        n_targets=forest.n_outputs,
        base_values_as_tensor=forest.offset,
        nodes_treeids=owner,
        nodes_nodeids=ids,
        nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LT"),
        nodes_featureids=np.maximum(trees.feature, 0),
        nodes_values=trees.cut,
        nodes_truenodeids=np.where(is_leaf, 0, trees.child - root),
        nodes_falsenodeids=np.where(is_leaf, 0, trees.child - root + 1),
        nodes_missing_value_tracks_true=(trees.nan_left & meets_nan[trees.feature]).astype(int),
        target_treeids=np.repeat(owner[leaves], width),
        target_nodeids=np.repeat(ids[leaves], width),
        target_ids=(trees.output[owner[leaves], None] + np.arange(width)).ravel(),
        target_weights_as_tensor=trees.value[leaves].ravel(),
    )
    graph.proto.node[-1].domain = DOMAIN
    return sums
