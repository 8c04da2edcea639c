"""XGBoost's saved form, in the layout of its JSON, becomes a forest."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Categories, Reading, Rounds
from koza.frameworks.xgboost.categories import categorical_inputs, codes_by_node
from koza.frameworks.xgboost.spec import MAX_TREES
from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Tree, Trees
from koza.model.arrays import Floats, to_float32
from koza.model.rewrites.categories import CategoricalSplits
from koza.spec.fields import Field
from koza.spec.json_values import require_known, vector

_LINKS = {
    **dict.fromkeys(["binary:logistic", "reg:logistic"], Activation.SIGMOID),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], Activation.SOFTMAX),
    **dict.fromkeys(
        ["count:poisson", "reg:gamma", "reg:tweedie", "survival:aft", "survival:cox"],
        Activation.EXP,
    ),
    **dict.fromkeys(
        [
            *("binary:logitraw", "rank:map", "rank:ndcg", "rank:pairwise"),
            *("reg:absoluteerror", "reg:expectileerror", "reg:linear", "reg:pseudohubererror"),
            *("reg:quantileerror", "reg:squarederror", "reg:squaredlogerror"),
        ],
        Activation.LINEAR,
    ),
}

_SMALLEST_BASE = np.float32(1e-6)  # recent releases keep a probability this far from 0 and 1

_LEARNER_ENTRIES = {
    *("attributes", "feature_names", "feature_types"),
    *("gradient_booster", "learner_model_param", "objective"),
}
_PARAMETERS = {"base_score", "boost_from_average", "num_class", "num_feature", "num_target"}
_ENSEMBLE_ENTRIES = {
    *("cats", "gbtree_model_param", "iteration_indptr", "tree_info", "trees", "weight_drop")
}
_TREE_ENTRIES = {
    *("default_left", "left_children", "right_children", "split_conditions", "split_indices"),
    *("categories", "categories_nodes", "categories_segments", "categories_sizes", "split_type"),
    *("base_weights", "id", "leaf_child_counts", "loss_changes", "parents", "sum_hessian"),
    "tree_param",
}


def to_forest(
    document: Field, kind: str, trees: str | int | None, sentinel: float | None
) -> Reading:
    """`sentinel` is None where the source does not keep the number that stood for missing."""
    learner = document["learner"]
    if "generic_param" in learner:
        raise KozaError("holds XGBoost's settings, but no trees; save it with save_model")
    require_known(learner, _LEARNER_ENTRIES)
    require_known(parameters := learner["learner_model_param"], _PARAMETERS)
    n_inputs = parameters["num_feature"].count()
    n_outputs = max(
        1, *(parameters[k].count() for k in ("num_class", "num_target") if k in parameters)
    )
    boosters.require_sane_shape(n_inputs, n_outputs)
    version = vector(document["version"], whole=True).tolist()
    link, score = _meaning(objective_of(learner), n_outputs, version)

    ensemble, weights = _ensemble(learner["gradient_booster"], n_outputs)
    categories, splits = categorical_inputs(learner, ensemble, n_inputs), CategoricalSplits()
    rounds, n_taken = _rounds(learner, ensemble, n_outputs, trees)
    items = ensemble["trees"].items(most=MAX_TREES)[:n_taken]
    outputs = vector(ensemble["tree_info"], whole=True).tolist()
    taken = [
        _tree(*each, categories, splits) for each in zip(items, outputs, weights, strict=False)
    ]
    joined = Trees.join(taken, left_if="<")
    names = learner["feature_names"].names() if "feature_names" in learner else ()
    forest = Forest(
        trees=joined,
        offset=_offset(parameters["base_score"], link, n_outputs, version),
        link=link,
        score=score,
        origin=Origin("XGBoost", ".".join(map(str, version)) if any(version) else "", kind),
        missing=missing_values(joined, n_inputs, categories, sentinel),
        inputs=boosters.real_inputs(names, "f", ""),
    )
    return Reading(forest, rounds, categories, splits)


def missing_values(
    trees: Trees, n_inputs: int, categories: Categories, sentinel: float | None
) -> Missing:
    """Default directions that differ betray missing values. Those that agree prove nothing."""
    is_numeric = ~trees.is_leaf & ~np.isin(trees.feature, list(categories))
    missing = Missing.routed(
        n_inputs,
        learned=len(np.unique(trees.nan_left[is_numeric])) > 1,
        sentinel=np.nan if sentinel is None else sentinel,
        unknown=sentinel is None,
    )
    return replace(missing, may_have_learned=True)


def objective_of(learner: Field) -> str:
    return learner["objective"]["name"].text()


def _meaning(objective: str, n_outputs: int, version: list[int]) -> tuple[Activation, ScoreKind]:
    if objective not in _LINKS:
        raise KozaError(f"koza does not convert the objective {objective!r}")
    if objective in ("reg:quantileerror", "reg:expectileerror") and n_outputs > 1:
        raise KozaError(
            f"koza does not convert {objective!r} with several outputs, which XGBoost may put "
            "in order after the sum; train one model for each alpha"
        )
    link = _LINKS[objective]
    if objective == "binary:logitraw" and n_outputs == 1:
        if [1] <= version < [1, 4]:
            raise KozaError("the base_score of 'binary:logitraw' is ambiguous before XGBoost 1.4")
        return link, ScoreKind.MARGIN
    if objective == "reg:logistic":
        return link, ScoreKind.REGRESSION
    return link, boosters.score_after(link, n_outputs)


def _offset(base_score: Field, link: Activation, n_outputs: int, version: list[int]) -> Floats:
    """Read "5E-1" or "[5E-1,...]": a score, but a margin for softmax and before XGBoost 1."""
    base = to_float32(Field(base_score.text().strip("[]").split(","), base_score.place).numbers())
    # In float32, as XGBoost has it: near 1 that shows.
    with np.errstate(all="ignore"):
        if link is Activation.SIGMOID and version >= [1]:
            if version >= [3, 2]:
                base = base.clip(_SMALLEST_BASE, 1 - _SMALLEST_BASE)
            base = -np.log(1 / base - 1)
        elif link is Activation.EXP and version >= [1]:
            base = np.log(base)
    if len(base) not in (1, n_outputs) or not np.isfinite(base).all():
        base_score.refuse(f"is {base_score.value!r:.80}, which does not fit the objective")
    return np.broadcast_to(base, n_outputs).astype(np.float64)


def _ensemble(booster: Field, n_outputs: int) -> tuple[Field, Floats]:
    """Find the part that holds the trees, and give a weight for each."""
    if (name := booster["name"].text()) not in ("gbtree", "dart"):
        raise KozaError(f"koza converts XGBoost's trees, not the booster {name!r}")
    require_known(booster, {"name", "model", "gbtree", "weight_drop"})
    ensemble = (booster["gbtree"] if name == "dart" else booster)["model"]
    require_known(ensemble, _ENSEMBLE_ENTRIES)

    n_trees = len(ensemble["trees"].items(most=MAX_TREES))
    outputs = vector(ensemble["tree_info"], whole=True)
    weights = np.ones(n_trees)
    for holder in booster, ensemble:  # DART's weights have moved between releases
        if "weight_drop" in holder:
            weights = vector(holder["weight_drop"])
    n_declared = ensemble["gbtree_model_param"]["num_trees"].count()
    if not n_trees == len(outputs) == len(weights) == n_declared:
        ensemble.refuse(
            f"declares {n_declared} trees, but holds {n_trees}, with outputs for "
            f"{len(outputs)} and weights for {len(weights)}"
        )
    if not n_trees:
        raise KozaError("the model has no trees")
    if ((outputs < 0) | (outputs >= n_outputs)).any():
        ensemble["tree_info"].refuse(f"names an output beyond the model's {n_outputs}")
    return ensemble, weights


def _rounds(
    learner: Field, ensemble: Field, n_outputs: int, trees: str | int | None
) -> tuple[Rounds, int]:
    """Choose the rounds, and count their trees."""
    attributes, parameters = learner.block("attributes"), ensemble["gbtree_model_param"]
    best = attributes["best_iteration"].count() + 1 if "best_iteration" in attributes else None
    n_trees, step = parameters["num_trees"].count(), n_outputs
    if "num_parallel_tree" in parameters:
        step *= max(parameters["num_parallel_tree"].count(), 1)
    elif trees == "best" and best and n_trees >= 2 * best * n_outputs:
        raise KozaError(
            "files from before XGBoost 1.6 do not say how many trees an iteration has; give "
            f"trees={best}, or that times num_parallel_tree if training set it (--trees)"
        )
    ends = np.arange(step, n_trees + 1, step)
    if "iteration_indptr" in ensemble:
        ends = vector(ensemble["iteration_indptr"], whole=True)[1:]
    if not len(ends) or ends[-1] != n_trees or (np.diff(ends, prepend=0) <= 0).any():
        ensemble.refuse(f"holds {n_trees} trees, which do not make whole rounds")
    # A slice of a booster may keep the best iteration of the whole.
    if trees not in (None, "best") and best and best > len(ends):
        best = None
    rounds = Rounds.choose(trees, len(ends), best)
    return rounds, int(ends[rounds.taken - 1])


def _tree(
    tree: Field, output: int, weight: float, categories: Categories, splits: CategoricalSplits
) -> Tree:
    if tree["tree_param"]["size_leaf_vector"].count() > 1:
        raise KozaError(
            "koza does not convert vector leaves; train with multi_strategy='one_output_per_tree'"
        )
    require_known(tree, _TREE_ENTRIES)
    left, right = _children(tree)
    feature = vector(tree["split_indices"], whole=True)
    conditions = to_float32(vector(tree["split_conditions"]))  # a split's cut, or a leaf's value
    with np.errstate(invalid="ignore", over="ignore"):
        value = conditions.astype(np.float64) * weight
    codes = codes_by_node(tree)
    if codes or categories:
        if not len(feature) == len(conditions) == len(left):
            tree.refuse("has arrays that differ in length")
        nodes = np.flatnonzero((left >= 0) & np.isin(feature, list(categories))).tolist()
        if set(nodes) != codes.keys() - set(np.flatnonzero(left < 0).tolist()):
            tree.refuse("has categorical splits that do not agree with the feature_types")
        conditions[nodes] = [splits.add(codes[node]) for node in nodes]
    nan_left = vector(tree["default_left"], whole=True)
    return Tree(feature, conditions, left, right, nan_left, value, output)


def _children(tree: Field) -> tuple[NDArray[Any], NDArray[Any]]:
    """XGBoost trusts these links blindly, and would crash on a file that breaks its rules."""
    n_nodes = tree["tree_param"]["num_nodes"].count()
    left, right, parent = links = [
        vector(tree[key], whole=True) for key in ("left_children", "right_children", "parents")
    ]
    if any(len(each) != n_nodes for each in links):
        tree.refuse(f"declares {n_nodes} nodes, but its links are not as many")
    is_bad = (left < -1) | ((left >= 0) & (right != left + 1))
    is_bad[1:] |= (parent[1:] < 0) | (parent[1:] >= n_nodes)
    if is_bad.any():
        tree.refuse(f"has impossible links at node {is_bad.argmax()}")
    return left, right
