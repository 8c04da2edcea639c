"""LightGBM's saved text becomes a forest."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Reading, Rounds
from koza.frameworks.lightgbm.categories import categorical_inputs, codes_of_splits
from koza.model import Activation, Forest, Missing, Origin, Tree, Trees, Variable
from koza.model.arrays import Flags
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.rewrites.categories import CategoricalSplits
from koza.spec.fields import Field
from koza.spec.json_values import require_known
from koza.spec.options import Options

END = "\nend of trees"
_ZERO = float(np.float32(1e-35))  # LightGBM reads every value of at most this size as 0

# The bits of a split's decision_type.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8

_LINKS = {
    **dict.fromkeys(["binary", "cross_entropy", "multiclassova"], Activation.SIGMOID),
    "multiclass": Activation.SOFTMAX,
    "cross_entropy_lambda": Activation.SOFTPLUS,
    **dict.fromkeys(["gamma", "poisson", "tweedie"], Activation.EXP),
    **dict.fromkeys(["regression", "regression_l1", "fair", "huber"], Activation.LINEAR),
    **dict.fromkeys(["mape", "quantile", "lambdarank", "rank_xendcg"], Activation.LINEAR),
}

_HEADER_ENTRIES = {
    *("tree", "version", "num_class", "num_tree_per_iteration", "max_feature_idx", "objective"),
    *("average_output", "feature_names", "feature_infos", "label_index", "monotone_constraints"),
    "tree_sizes",
}
_TREE_ENTRIES = {
    *("Tree", "num_leaves", "split_feature", "threshold", "decision_type", "left_child"),
    *("right_child", "leaf_value", "num_cat", "is_linear", "shrinkage", "split_gain"),
    *("leaf_weight", "leaf_count", "internal_value", "internal_weight", "internal_count"),
    *("cat_boundaries", "cat_threshold"),
}


class _Splits(NamedTuple):
    """The splits say this about missing values."""

    feature: NDArray[Any]
    decision_type: NDArray[Any]
    parts_nan_from_zero: Flags


def to_forest(text: str, origin: Origin, options: Options, best: int | None = None) -> Reading:
    """Only a live model has a `best` number of rounds."""
    body, end, trailer = text.partition(END)
    if not end:
        raise KozaError("the file is cut short: it has no line 'end of trees'")
    head, *blocks = re.split(r"\n(?=Tree=)", body)
    header = _entries(head, "the header")
    require_known(header, _HEADER_ENTRIES)
    if (version := header["version"].text()) not in ("v2", "v3", "v4"):
        raise KozaError(f"koza reads versions v2 to v4 of LightGBM's text, not {version!r}")
    n_inputs, n_outputs = header["max_feature_idx"].count() + 1, header["num_class"].count()
    boosters.require_sane_shape(n_inputs, n_outputs)
    n_declared = len(header["tree_sizes"].text().split()) if "tree_sizes" in header else len(blocks)
    if len(blocks) != n_declared:
        raise KozaError(f"the header declares {n_declared} trees, but {len(blocks)} follow")
    if not blocks:
        raise KozaError("the model has no trees")
    if header["num_tree_per_iteration"].count() != n_outputs or len(blocks) % n_outputs:
        raise KozaError(f"the {len(blocks)} trees are not one an iteration for {n_outputs} classes")

    rounds = Rounds.choose(options.trees or (best and "best"), len(blocks) // n_outputs, best)
    link, factor = _link(header)
    if "average_output" in header:  # a random forest
        factor /= rounds.taken
    names = header["feature_names"].text().strip(" ").split(" ")
    categories, sets = categorical_inputs(header, trailer, names), CategoricalSplits()
    trees, parts = [], []
    for index, block in enumerate(blocks[: rounds.taken * n_outputs]):
        tree, its_splits = _tree(_entries(block, f"tree {index}"), index % n_outputs, factor, sets)
        trees.append(tree)
        parts.append(its_splits)
    splits = _Splits(*map(np.concatenate, zip(*parts, strict=True)))
    is_categorical = splits.decision_type & _CATEGORICAL > 0
    if (is_categorical != np.isin(splits.feature, list(categories))).any():
        raise KozaError("the categorical splits do not agree with the header's feature_infos")
    forest = Forest(
        trees=Trees.join(trees, left_if="<=", in_double=True),
        offset=np.zeros(n_outputs),
        link=link,
        score=boosters.score_after(link, n_outputs),
        origin=origin,
        # Without use_missing, NaN in training counts as 0 and leaves no trace.
        missing=replace(_missing(splits, n_inputs), may_have_learned="[use_missing: 0]" in trailer),
        inputs=_inputs(names, options),
        tolerance=DOUBLE_TOLERANCE,
        rounds_integer_arrays=all(values is None for values in categories.values()),
    )
    return Reading(forest, rounds, categories, sets)


def _entries(block: str, place: str) -> Field:
    lines = (line.strip(" \t").partition("=") for line in block.split("\n"))
    return Field({key: value for key, _, value in lines if key}, place)


def _link(header: Field) -> tuple[Activation, float]:
    """Read the final function, and the factor on the sum, from "binary sigmoid:0.7" or so."""
    name, *settings = (header["objective"].text() if "objective" in header else "custom").split(" ")
    if name == "custom":
        raise KozaError(boosters.CUSTOM_OBJECTIVE)
    if name not in _LINKS:
        raise KozaError(f"koza does not convert the objective {name!r}")
    factor = 1.0
    for key, _, value in (setting.partition(":") for setting in settings):
        if key == "sigmoid" and name in ("binary", "multiclassova"):
            factor = Field(value, "the objective's sigmoid").number()
        elif key != "num_class":
            raise KozaError(f"koza does not convert the objective {name!r} with {key!r}")
    return _LINKS[name], factor


def _tree(tree: Field, output: int, factor: float, sets: CategoricalSplits) -> tuple[Tree, _Splits]:
    if "is_linear" in tree and tree["is_linear"].count():
        raise KozaError("koza does not convert linear trees; train with linear_tree=False")
    require_known(tree, _TREE_ENTRIES)
    n_splits = tree["num_leaves"].count() - 1
    leaf_value = _column(tree["leaf_value"], np.float64, n_splits + 1)
    threshold = _column(tree["threshold"], np.float64, n_splits)
    feature, decision_type, left, right = (
        _column(tree[key], np.int32, n_splits)
        for key in ("split_feature", "decision_type", "left_child", "right_child")
    )
    if ((decision_type < 0) | (decision_type > 11)).any():
        tree["decision_type"].refuse("holds a kind of split that koza does not know")
    for key, children in ("left_child", left), ("right_child", right):
        if (children >= n_splits).any():
            tree[key].refuse("names a split that the tree does not have")

    is_categorical = decision_type & _CATEGORICAL > 0
    numbers = [sets.add(codes) for codes in codes_of_splits(tree, threshold[is_categorical])]

    # The values that count as 0 all go where 0 goes.
    threshold[(threshold >= 0) & (threshold < _ZERO)] = _ZERO
    threshold[(threshold >= -_ZERO) & (threshold < 0)] = np.nextafter(-_ZERO, -1)
    zero_left = threshold >= 0
    has_default = decision_type & (_ZERO_IS_MISSING | _NAN_IS_MISSING) > 0
    nan_left = np.where(has_default, decision_type & _DEFAULT_LEFT > 0, zero_left)
    # LightGBM sends the listed categories left, and all else right, NaN too.
    threshold[is_categorical], nan_left[is_categorical] = numbers, True
    left, right = np.where(is_categorical, [right, left], [left, right])

    def with_leaves(of_splits: NDArray[Any], of_leaves: int = 0) -> NDArray[Any]:
        return np.concatenate([of_splits, np.full(n_splits + 1, of_leaves)])

    # The leaves follow the splits. LightGBM writes leaf i as the child ~i.
    left, right = (np.where(side < 0, n_splits + ~side.astype(int), side) for side in (left, right))
    with np.errstate(over="ignore", invalid="ignore"):
        value = np.concatenate([np.zeros(n_splits), factor * leaf_value])
    nodes = Tree(
        feature=with_leaves(feature),
        threshold=with_leaves(threshold),
        left=with_leaves(left, -1),
        right=with_leaves(right, -1),
        nan_left=with_leaves(nan_left),
        value=value,
        output=output,
    )
    is_parted = (decision_type & _NAN_IS_MISSING > 0) & (nan_left != zero_left)
    return nodes, _Splits(feature, decision_type, is_parted)


def _column(field: Field, dtype: type[np.number[Any]], count: int) -> NDArray[Any]:
    try:
        values = np.array(field.text().split(), dtype)
    except (ValueError, OverflowError) as error:
        field.refuse(f"must hold numbers: {error}")
    if len(values) != count:
        field.refuse(f"holds {len(values)} numbers, where num_leaves calls for {count}")
    return values


def _missing(splits: _Splits, n_inputs: int) -> Missing:
    """With zero_as_missing, 0 is the sentinel of each input that has a split that says so."""
    kind = splits.decision_type & (_ZERO_IS_MISSING | _CATEGORICAL)
    with_sentinel = splits.feature[kind == _ZERO_IS_MISSING]
    if len(both := np.intersect1d(with_sentinel, splits.feature[splits.parts_nan_from_zero])):
        raise KozaError(
            f"some splits on input {both[0]} take 0 for missing and others only NaN; koza does "
            "not convert a model whose training went on with another zero_as_missing"
        )
    end = np.where(np.isin(np.arange(n_inputs), with_sentinel), _ZERO, np.nan).astype(np.float32)
    learned = bool((splits.decision_type & (_ZERO_IS_MISSING | _NAN_IS_MISSING)).any())
    return Missing(np.ones(n_inputs, bool), -end, end, learned)


def _inputs(names: list[str], options: Options) -> tuple[Variable, ...]:
    """LightGBM turns spaces into underscores. The user's spelling lets their order be checked."""
    spellings = {name.replace(" ", "_"): name for name in boosters.listed_names(options.variables)}
    inputs = boosters.real_inputs(names, "Column_", "")
    return tuple(Variable(spellings.get(each.name, each.name)) for each in inputs)
