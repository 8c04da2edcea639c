"""Histogram gradient boosting compares in double, and may split on categories."""

from typing import Any

import numpy as np

from koza.frameworks.sklearn import members
from koza.frameworks.sklearn.boosting import boosted
from koza.frameworks.sklearn.encoders import as_numbers
from koza.model import Missing, Model, Tree, Trees
from koza.model.arrays import Floats
from koza.model.rewrites.categories import CategoricalSplits


def read(estimator: Any) -> Model:
    inputs, categories = _columns(estimator)
    trees, splits, learned = [], CategoricalSplits(), False
    for stage in estimator._predictors:
        for output, predictor in enumerate(stage):
            nodes = predictor.nodes
            tree = Tree(
                inputs[nodes["feature_idx"]],
                nodes["num_threshold"].copy(),
                np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int64)),
                nodes["right"].astype(np.int64),
                nodes["missing_go_to_left"].copy(),
                nodes["value"],
                output,
            )
            learned = learned or members.has_learned_nan(tree, nodes["count"])
            _mark_categorical(tree, predictor, estimator._bin_mapper.bin_thresholds_, splits)
            trees.append(tree)
    forest = boosted(
        estimator,
        Trees.join(trees, left_if="<=", in_double=True),
        np.ravel(estimator._baseline_prediction),
        Missing.routed(estimator.n_features_in_, learned=learned),
    )
    return splits.model(forest, categories)


def _columns(estimator: Any) -> tuple[Any, dict[int, Floats | None]]:
    """Give the input behind each of the trees' columns, and the categories of those with any."""
    inputs = np.arange(estimator.n_features_in_)
    if (is_categorical := estimator.is_categorical_) is None:
        return inputs, {}
    categorical = inputs[is_categorical].tolist()
    # Release 1.3 takes the codes themselves. Later ones encode, and put those columns first.
    if not hasattr(estimator, "_preprocessor"):
        return inputs, dict.fromkeys(categorical)
    encoder = estimator._preprocessor.named_transformers_["encoder"]
    values = [each[~np.isnan(each)] for each in map(as_numbers, encoder.categories_)]
    return np.argsort(~is_categorical, kind="stable"), dict(zip(categorical, values, strict=True))


def _mark_categorical(tree: Tree, predictor: Any, known: Any, splits: CategoricalSplits) -> None:
    """Turn each such split so that NaN goes left, and with it the unseen categories."""
    nodes = predictor.nodes
    for index in np.flatnonzero(nodes["is_categorical"]):
        codes = known[nodes["feature_idx"][index]].astype(int)
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][index]]
        goes_left = (words[codes // 32] >> codes % 32) % 2 == 1
        tree.threshold[index] = splits.add(codes[goes_left != tree.nan_left[index]].tolist())
        if not tree.nan_left[index]:
            tree.left[index], tree.right[index] = tree.right[index], tree.left[index]
            tree.nan_left[index] = True
