"""XGBoost's boosters, scikit-learn wrappers and saved files, all read from the saved form."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from koza import optional
from koza.errors import KozaError, ScorerUnavailable
from koza.files import read_bytes
from koza.model import Activation, Forest, Missing, Origin, Score, Scorer, Source, Tree, Trees
from koza.model.arrays import Events, Floats, Scores, to_float32
from koza.options import Options
from koza.readers import boosters, json_values, ubjson
from koza.readers.fields import Field
from koza.readers.json_values import require_known, vector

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


def read(model: Any, options: Options) -> Source:
    import xgboost

    if isinstance(model, xgboost.Booster):
        document = _document_of(model)
        # Unlike the wrappers, a booster predicts with all of its trees after early stopping.
        forest = _forest(document, type(model).__name__, best_iteration=None, sentinel=None)
        return Source(forest, partial(_booster_scorer, model, document, None))
    if not isinstance(model, xgboost.XGBModel):
        raise KozaError(f"XGBoost's {type(model).__name__} is not a model")
    if not model.__sklearn_is_fitted__():
        raise KozaError(f"the {type(model).__name__} is not fitted")
    if callable(model.objective):
        raise KozaError(boosters.CUSTOM_OBJECTIVE)
    forest = _forest(
        _document_of(model.get_booster()),
        type(model).__name__,
        getattr(model, "best_iteration", None),
        np.nan if model.missing is None else model.missing,
    )
    score = partial(boosters.wrapper_scores, model, forest.n_outputs, validate_features=False)
    scorer = Scorer(f"XGBoost {xgboost.__version__} {type(model).__name__}", score)
    return Source(boosters.with_classes(forest, model), lambda: scorer)


def read_file(path: Path, options: Options) -> Source:
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb"\{[iUIlL]", content):
        document = Field(ubjson.parse(content))
    elif content.startswith(b"{"):
        document = json_values.parse(content)
    else:
        raise KozaError(
            "is neither JSON nor UBJSON; if it is in XGBoost's old binary format, load it in "
            'XGBoost 3.0 or earlier, and save it again with save_model("model.json")'
        )
    attributes = document["learner"].block("attributes")
    best = attributes["best_iteration"].count() if "best_iteration" in attributes else None
    sentinel = _saved_sentinel(attributes)
    forest = _forest(document, "Booster", best, sentinel)

    def original() -> Scorer:
        xgboost = optional.require("xgboost", "xgboost", error=ScorerUnavailable)
        # An older release takes a base_score that it cannot parse for 0.5, without a word.
        if _release(xgboost.__version__) < _release(forest.origin.version):
            raise ScorerUnavailable(
                f"{path} is from XGBoost {forest.origin.version}, but {xgboost.__version__} is here"
            )
        try:
            booster = xgboost.Booster(model_file=bytearray(content))
        except ValueError as error:
            cause = str(error).partition("\n")[0]
            raise ScorerUnavailable(f"XGBoost cannot load {path}: {cause}") from error
        return _booster_scorer(booster, document, best, np.nan if sentinel is None else sentinel)

    return Source(forest, original)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", version)[:2]]


def _document_of(booster: Any) -> Field:
    try:
        return Field(ubjson.parse(bytes(booster.save_raw("ubj"))))
    except ValueError as error:
        raise KozaError("the Booster is not trained") from error


def _booster_scorer(
    booster: Any, document: Field, best_iteration: int | None, sentinel: float = np.nan
) -> Scorer:
    import xgboost

    gives_class_index = _objective(document["learner"]) == "multi:softmax"

    def score(events: Events) -> Scores:
        scores = booster.predict(
            xgboost.DMatrix(events, missing=sentinel),
            output_margin=gives_class_index,
            validate_features=False,
            iteration_range=(0, 0 if best_iteration is None else best_iteration + 1),
        )
        return Activation.SOFTMAX.apply(scores) if gives_class_index else scores

    return Scorer(f"XGBoost {xgboost.__version__} Booster", score)


def _saved_sentinel(attributes: dict[str, Field]) -> float | None:
    """The wrappers of XGBoost 1 saved their settings, `missing` among them."""
    if "scikit_learn" in attributes:
        settings = json_values.parse(attributes["scikit_learn"].text()).entries()
        if "missing" in settings and settings["missing"].value is not None:
            number = to_float32(json_values.numbers(settings["missing"]))
            if number.shape == () and np.isfinite(number):
                return float(number)
    return None


def _forest(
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
    link, score = _meaning(_objective(learner), n_outputs, version)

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


def _objective(learner: Field) -> str:
    return learner["objective"]["name"].text()


def _meaning(objective: str, n_outputs: int, version: list[int]) -> tuple[Activation, Score]:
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
        return link, Score.MARGIN
    if objective == "reg:logistic":
        return link, Score.REGRESSION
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
    left = vector(tree["left_children"], whole=True)
    if len(left) != (n_declared := tree["tree_param"]["num_nodes"].count()):
        tree.refuse(f"declares {n_declared} nodes, but holds {len(left)}")
    if "categories_nodes" in tree and len(vector(tree["categories_nodes"])):
        raise KozaError(boosters.CATEGORICAL)
    conditions = to_float32(vector(tree["split_conditions"]))  # a split's cut, or a leaf's value
    with np.errstate(invalid="ignore", over="ignore"):
        value = conditions.astype(np.float64) * weight
    return Tree(
        feature=vector(tree["split_indices"], whole=True),
        threshold=conditions,
        left=left,
        right=vector(tree["right_children"], whole=True),
        nan_left=vector(tree["default_left"], whole=True),
        value=value,
        output=output,
    )
