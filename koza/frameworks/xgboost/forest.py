"""From XGBoost's saved form, parsed from JSON or UBJSON, to a forest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.model import Activation, Forest, Missing, Origin, ScoreKind, Tree, Trees
from koza.model.arrays import Floats, to_float32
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
    document: Field, kind: str, best_iteration: int | None, sentinel: float | None
) -> Forest:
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

    trees, notes = _trees(learner, n_outputs, best_iteration)
    # Without missing values in training, every split has the same default direction.
    learned = len(np.unique(trees.nan_left[~trees.is_leaf])) > 1
    missing = Missing.routed(n_inputs, learned=learned, unknown=learned)
    if sentinel is not None:
        missing = Missing.routed(n_inputs, learned=learned, sentinel=sentinel)
    names = learner["feature_names"].names() if "feature_names" in learner else ()
    return Forest(
        trees=trees,
        offset=_offset(parameters["base_score"], link, n_outputs, version),
        link=link,
        score=score,
        origin=Origin("XGBoost", ".".join(map(str, version)), kind),
        missing=missing,
        inputs=boosters.real_inputs(names, "f", ""),
        notes=notes,
    )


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
        if version < [1, 4]:
            raise KozaError("the base_score of 'binary:logitraw' is ambiguous before XGBoost 1.4")
        return link, ScoreKind.MARGIN
    if objective == "reg:logistic":
        return link, ScoreKind.REGRESSION
    return link, boosters.score_after(link, n_outputs)


def _offset(base_score: Field, link: Activation, n_outputs: int, version: list[int]) -> Floats:
    """From "5E-1" or "[5E-1,...]", which is a score but for softmax, where it is a margin."""
    base = to_float32(Field(base_score.text().strip("[]").split(","), base_score.place).numbers())
    # In float32, as XGBoost has it: near 1 that shows.
    with np.errstate(all="ignore"):
        if link is Activation.SIGMOID:
            if version >= [3, 2]:
                base = base.clip(_SMALLEST_BASE, 1 - _SMALLEST_BASE)
            base = -np.log(1 / base - 1)
        elif link is Activation.EXP:
            base = np.log(base)
    if len(base) not in (1, n_outputs) or not np.isfinite(base).all():
        base_score.refuse(f"is {base_score.value!r:.80}, which does not fit the objective")
    return np.broadcast_to(base, n_outputs).astype(np.float64)


def _trees(
    learner: Field, n_outputs: int, best_iteration: int | None
) -> tuple[Trees, tuple[str, ...]]:
    booster = learner["gradient_booster"]
    if (name := booster["name"].text()) not in ("gbtree", "dart"):
        raise KozaError(f"koza converts XGBoost's trees, not the booster {name!r}")
    require_known(booster, {"name", "model", "gbtree", "weight_drop"})
    ensemble = (booster["gbtree"] if name == "dart" else booster)["model"]
    require_known(ensemble, _ENSEMBLE_ENTRIES)

    trees = ensemble["trees"].items(most=1_000_000)
    outputs = vector(ensemble["tree_info"], whole=True)
    weights = np.ones(len(trees))
    for holder in booster, ensemble:  # DART's weights have moved between releases
        if "weight_drop" in holder:
            weights = vector(holder["weight_drop"])
    n_declared = ensemble["gbtree_model_param"]["num_trees"].count()
    if not len(trees) == len(outputs) == len(weights) == n_declared:
        ensemble.refuse(
            f"declares {n_declared} trees, but holds {len(trees)}, with outputs for "
            f"{len(outputs)} and weights for {len(weights)}"
        )
    if ((outputs < 0) | (outputs >= n_outputs)).any():
        ensemble["tree_info"].refuse(f"names an output beyond the model's {n_outputs}")

    n_taken, notes = len(trees), []
    if best_iteration is not None:
        n_taken = _n_trees_up_to(best_iteration, ensemble, n_outputs)
    attributes = learner.block("attributes")
    if n_taken < len(trees):
        notes.append(
            f"early stopping: took {n_taken:,} of {len(trees):,} trees, up to the best "
            f"iteration, {best_iteration}"
        )
    elif "best_score" in attributes:
        reason = ", as a Booster's own predict does" if best_iteration is None else ""
        notes.append(f"early stopping: took all {n_taken:,} trees{reason}")
    taken = list(map(_tree, trees[:n_taken], outputs.tolist(), weights))
    return Trees.join(taken, left_if="<"), tuple(notes)


def _n_trees_up_to(iteration: int, ensemble: Field, n_outputs: int) -> int:
    parameters = ensemble["gbtree_model_param"]
    n_trees = parameters["num_trees"].count()
    if "iteration_indptr" in ensemble:
        ends = vector(ensemble["iteration_indptr"], whole=True)[1:]
    else:
        step = n_outputs
        if "num_parallel_tree" in parameters:
            step *= max(parameters["num_parallel_tree"].count(), 1)
        elif n_trees >= 2 * (iteration + 1) * n_outputs:  # enough for two trees an iteration
            raise KozaError(
                "files from before XGBoost 1.6 do not say how many trees an iteration has; save "
                "the booster cut at its best iteration, booster[: booster.best_iteration + 1]"
            )
        ends = np.arange(step, n_trees + 1, step)
    if iteration >= len(ends) or not 0 < ends[iteration] <= n_trees:
        raise KozaError(f"the best iteration, {iteration}, is none of the model's {len(ends)}")
    return int(ends[iteration])


def _tree(tree: Field, output: int, weight: float) -> Tree:
    if tree["tree_param"]["size_leaf_vector"].count() > 1:
        raise KozaError(
            "koza does not convert vector leaves; train with multi_strategy='one_output_per_tree'"
        )
    require_known(tree, _TREE_ENTRIES)
    left, right = _children(tree)
    if "categories_nodes" in tree and len(vector(tree["categories_nodes"])):
        raise KozaError(boosters.CATEGORICAL)
    conditions = to_float32(vector(tree["split_conditions"]))  # a split's cut, or a leaf's value
    with np.errstate(invalid="ignore", over="ignore"):
        value = conditions.astype(np.float64) * weight
    return Tree(
        feature=vector(tree["split_indices"], whole=True),
        threshold=conditions,
        left=left,
        right=right,
        nan_left=vector(tree["default_left"], whole=True),
        value=value,
        output=output,
    )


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
