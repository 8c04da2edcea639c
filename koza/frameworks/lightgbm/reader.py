"""LightGBM's boosters, scikit-learn wrappers and saved files, all read from the saved text."""

import re
from dataclasses import replace
from functools import partial
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.common import optional
from koza.common.files import read_bytes
from koza.errors import KozaError, ScorerUnavailable
from koza.frameworks import boosters
from koza.model import Activation, Forest, Missing, Origin, Scorer, Source, Tree, Trees, Variable
from koza.model.arrays import Flags
from koza.model.description import DOUBLE_TOLERANCE
from koza.spec.fields import Field
from koza.spec.json_values import require_known
from koza.spec.options import Options

_END = "\nend of trees"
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
}


def read(model: Any, options: Options) -> Source:
    import lightgbm

    kind = type(model).__name__
    is_wrapper = isinstance(model, lightgbm.LGBMModel)
    if not is_wrapper and not isinstance(model, lightgbm.Booster):
        raise KozaError(f"LightGBM's {kind} is not a model")
    if is_wrapper and not model.__sklearn_is_fitted__():
        raise KozaError(f"the {kind} is not fitted")
    if is_wrapper and model.get_params().get("pred_early_stop"):
        raise KozaError("koza does not convert pred_early_stop, which skips trees for some events")
    booster = model.booster_ if is_wrapper else model
    # Like predict, this stops at the best iteration.
    text = booster.model_to_string()
    forest = _forest(text, Origin("LightGBM", lightgbm.__version__, kind), options)
    if booster.best_iteration > 0:
        note = f"early stopping: took {len(forest.trees):,} trees, up to the best iteration"
        forest = replace(forest, notes=(f"{note}, {booster.best_iteration}",))
    score = booster.predict
    if is_wrapper:
        forest = boosters.with_classes(forest, model)
        if forest.n_outputs != 2:  # LightGBM 3's predict_proba garbles a softmax of two
            score = partial(boosters.wrapper_scores, model, forest.n_outputs)
    scorer = Scorer(str(forest.origin), score, takes_infinity=True)
    return Source(forest, lambda: scorer)


def read_file(path: Path, options: Options) -> Source:
    try:
        text = TextIOWrapper(BytesIO(read_bytes(path)), "utf-8-sig").read().lstrip()
    except UnicodeDecodeError as error:
        raise KozaError(f"is not UTF-8 text: {error}") from error

    def original() -> Scorer:
        lightgbm = optional.require("lightgbm", "lightgbm", error=ScorerUnavailable)
        # Given the trees' sizes in bytes, LightGBM aborts the process if an editor changed one.
        unsized = re.sub(r"\ntree_sizes=.*", "", text.partition(_END)[0] + _END + "\n")
        try:
            booster = lightgbm.Booster(model_str=unsized)
        except lightgbm.basic.LightGBMError as error:
            raise ScorerUnavailable(f"LightGBM cannot load {path}: {error}") from error
        name = f"LightGBM {lightgbm.__version__} Booster"
        return Scorer(name, booster.predict, takes_infinity=True)

    return Source(_forest(text, Origin("LightGBM", "", "Booster"), options), original)


class _Splits(NamedTuple):
    """What the splits say about missing values."""

    feature: NDArray[Any]
    decision_type: NDArray[Any]
    parts_nan_from_zero: Flags


def _forest(text: str, origin: Origin, options: Options) -> Forest:
    body, end, trailer = text.partition(_END)
    if not end:
        raise KozaError("the file is cut short: it has no line 'end of trees'")
    head, *blocks = re.split(r"\n(?=Tree=)", body)
    header = _entries(head, "the header")
    require_known(header, _HEADER_ENTRIES)
    if (version := header["version"].text()) not in ("v2", "v3", "v4"):
        raise KozaError(f"koza reads versions v2 to v4 of LightGBM's text, not {version!r}")
    if re.search(r"\npandas_categorical:\[\s*\[", trailer):
        raise KozaError(f"the model has categorical pandas columns: {boosters.CATEGORICAL}")
    n_inputs, n_outputs = header["max_feature_idx"].count() + 1, header["num_class"].count()
    boosters.require_sane_shape(n_inputs, n_outputs)
    n_declared = len(header["tree_sizes"].text().split()) if "tree_sizes" in header else len(blocks)
    if len(blocks) != n_declared:
        raise KozaError(f"the header declares {n_declared} trees, but {len(blocks)} follow")
    if not blocks:
        raise KozaError("the model has no trees")
    if header["num_tree_per_iteration"].count() != n_outputs or len(blocks) % n_outputs:
        raise KozaError(f"the {len(blocks)} trees are not one an iteration for {n_outputs} classes")

    link, factor = _link(header)
    if "average_output" in header:  # a random forest
        factor /= len(blocks) // n_outputs
    trees, splits = [], []
    for index, block in enumerate(blocks):
        tree, its_splits = _tree(_entries(block, f"tree {index}"), index % n_outputs, factor)
        trees.append(tree)
        splits.append(its_splits)
    return Forest(
        trees=Trees.join(trees, left_if="<=", in_double=True),
        offset=np.zeros(n_outputs),
        link=link,
        score=boosters.score_after(link, n_outputs),
        origin=origin,
        missing=_missing(_Splits(*map(np.concatenate, zip(*splits, strict=True))), n_inputs),
        inputs=_inputs(header["feature_names"].text().strip(" ").split(" "), options),
        tolerance=DOUBLE_TOLERANCE,
    )


def _entries(block: str, place: str) -> Field:
    lines = (line.strip(" \t").partition("=") for line in block.split("\n"))
    return Field({key: value for key, _, value in lines if key}, place)


def _link(header: Field) -> tuple[Activation, float]:
    """The final function, and the factor on the sum, from a line such as "binary sigmoid:0.7"."""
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


def _tree(tree: Field, output: int, factor: float) -> tuple[Tree, _Splits]:
    if tree["num_cat"].count():
        raise KozaError(boosters.CATEGORICAL)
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
    if ((decision_type & _CATEGORICAL > 0) | (decision_type < 0) | (decision_type > 10)).any():
        tree["decision_type"].refuse("holds a kind of split that koza does not know")
    for key, children in ("left_child", left), ("right_child", right):
        if (children >= n_splits).any():
            tree[key].refuse("names a split that the tree does not have")

    # The values that count as 0 all go where 0 goes.
    threshold[(threshold >= 0) & (threshold < _ZERO)] = _ZERO
    threshold[(threshold >= -_ZERO) & (threshold < 0)] = np.nextafter(-_ZERO, -1)
    zero_left = threshold >= 0
    has_default = decision_type & (_ZERO_IS_MISSING | _NAN_IS_MISSING) > 0
    nan_left = np.where(has_default, decision_type & _DEFAULT_LEFT > 0, zero_left)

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
    with_sentinel = splits.feature[splits.decision_type & _ZERO_IS_MISSING > 0]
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
    spellings = {}
    for entry in options.variables if np.iterable(options.variables) else ():
        match entry:
            case (str() as name) | (str() as name, _):
                spellings[name.replace(" ", "_")] = name
    inputs = boosters.real_inputs(names, "Column_", "")
    return tuple(Variable(spellings.get(name, name)) for name, _ in inputs)
