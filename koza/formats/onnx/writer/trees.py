"""Trees become one TreeEnsembleRegressor."""

import numpy as np

from koza.formats.onnx.writer.builder import ML_DOMAIN, Builder, Value
from koza.model.arrays import to_float32
from koza.model.operators import SumTrees


def add_trees(builder: Builder, row: Value, node: SumTrees) -> Value:
    """The operator adds up in float32, so each output comes in two parts, joined in double.

    One part is so coarse that all of its sums are exact, and the other so small that its rounding
    does not matter.
    """
    trees = node.trees
    grain = np.ldexp(1.0, np.frexp(trees.largest_sum)[1] - 23)
    leaves = np.flatnonzero(trees.is_leaf)
    coarse = np.round(trees.value[leaves] / grain) * grain
    parts = np.stack([coarse, trees.value[leaves] - coarse], axis=2)

    # Cuts in double need the operator's later version, and ONNX Runtime 1.12.
    in_double = trees.double_cut is not None and row.dtype is np.float64
    cuts = (
        {"nodes_values_as_tensor": trees.double_cut} if in_double else {"nodes_values": trees.cut}
    )
    builder.opsets[ML_DOMAIN] = max(builder.opsets.get(ML_DOMAIN, 1), 3 if in_double else 1)
    is_leaf, owner, root = trees.is_leaf, trees.owner, trees.roots[trees.owner]
    ids, width = np.arange(len(owner)) - root, 2 * trees.leaf_width
    sums = builder.apply(
        "TreeEnsembleRegressor",
        row if in_double else builder.cast(row, np.float32),
        gives=np.float32,
        domain=ML_DOMAIN,
        n_targets=2 * node.n_outputs,
        nodes_treeids=owner,
        nodes_nodeids=ids,
        nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LT"),
        nodes_featureids=np.maximum(trees.feature, 0),
        nodes_truenodeids=np.where(is_leaf, 0, trees.child - root),
        nodes_falsenodeids=np.where(is_leaf, 0, trees.child - root + 1),
        nodes_missing_value_tracks_true=trees.nan_left.astype(int),
        target_treeids=np.repeat(owner[leaves], width),
        target_nodeids=np.repeat(ids[leaves], width),
        target_ids=(2 * trees.output[owner[leaves], None] + np.arange(width)).ravel(),
        target_weights=to_float32(parts).ravel(),
        **cuts,
    )
    pairs = np.repeat(np.eye(node.n_outputs), 2, axis=0)
    return builder.apply("MatMul", builder.cast(sums, np.float64), pairs)
