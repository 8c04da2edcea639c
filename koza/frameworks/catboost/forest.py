"""CatBoost's JSON becomes a forest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.frameworks import boosters
from koza.frameworks.boosters import Reading, Rounds
from koza.frameworks.catboost.features import Features, Split
from koza.frameworks.catboost.limits import MAX_NODES, MAX_TREES
from koza.model import Activation, Forest, Origin, ScoreKind, Tree, Trees
from koza.model.arrays import Floats
from koza.model.description import DOUBLE_TOLERANCE
from koza.model.labels import label_text
from koza.spec.fields import Field
from koza.spec.json_values import numbers, require_known, vector

_LINKS = {
    **dict.fromkeys(["Logloss", "CrossEntropy", "Focal"], Activation.SIGMOID),
    **dict.fromkeys(
        ["MultiClassOneVsAll", "MultiLogloss", "MultiCrossEntropy"], Activation.SIGMOID
    ),
    "MultiClass": Activation.SOFTMAX,
    **dict.fromkeys(["Poisson", "Tweedie"], Activation.EXP),
    **dict.fromkeys(
        [
            *("RMSE", "MAE", "MAPE", "Quantile", "MultiQuantile", "Expectile", "Huber", "Lq"),
            *("LogCosh", "LogLinQuantile", "MultiRMSE", "MultiRMSEWithMissingValues"),
            *("YetiRank", "YetiRankPairwise", "PairLogit", "PairLogitPairwise", "LambdaMart"),
            *("QueryRMSE", "QuerySoftMax", "StochasticRank", "StochasticFilter"),
        ],
        Activation.LINEAR,
    ),
}
_WITH_CLASSES = "Logloss", "Focal", "MultiClass", "MultiClassOneVsAll"
_ENTRIES = {"features_info", "model_info", "oblivious_trees", "trees", "scale_and_bias"}


def to_forest(
    document: Field, origin: Origin, trees: str | int | None, best: int | None
) -> Reading:
    """Only a live model has a `best` number of rounds."""
    features = Features(document["features_info"])
    require_known(document, _ENTRIES)
    scale, bias = _scale_and_bias(document["scale_and_bias"])
    boosters.require_sane_shape(features.count, n_outputs := len(bias))
    is_symmetric = "oblivious_trees" in document
    items = document["oblivious_trees" if is_symmetric else "trees"].items(most=MAX_TREES)
    if best is not None and best > len(items):  # the model was shrunk
        best = None
    rounds = Rounds.choose(trees or "all", len(items), best)
    if is_symmetric and sum(2 << len(_splits(each)) for each in items[: rounds.taken]) > MAX_NODES:
        raise KozaError(
            f"written out in full, the trees are past koza's limit of {MAX_NODES:,} nodes; "
            "train with a smaller depth"
        )
    read_tree = _symmetric_tree if is_symmetric else _nested_tree
    joined = Trees.join(
        [read_tree(each, features.split, n_outputs) for each in items[: rounds.taken]], left_if="<="
    )
    with np.errstate(all="ignore"):
        joined = replace(joined, value=joined.value * scale)

    info = document["model_info"]
    loss = _loss(info)
    link = _LINKS[loss] if loss else Activation.LINEAR
    forest = Forest(
        trees=joined,
        offset=bias,
        link=link,
        score=boosters.score_after(link, n_outputs) if loss else ScoreKind.MARGIN,
        origin=origin,
        missing=features.missing,
        inputs=boosters.real_inputs(features.names, "") if all(features.names) else (),
        classes=_classes(info, n_outputs) if loss in _WITH_CLASSES else (),
        tolerance=DOUBLE_TOLERANCE,
        notes=() if loss else ("the model names no loss, so this is its sum, before any link=",),
    )
    return Reading(forest, rounds, features.categories(), features.sets)


def _scale_and_bias(field: Field) -> tuple[Floats, Floats]:
    parts = [numbers(each) for each in field.items()]
    if len(parts) != 2 or parts[0].ndim or parts[1].ndim > 1:
        field.refuse("must hold a scale and a list of biases")
    return parts[0], np.atleast_1d(parts[1])


def _loss(info: Field) -> str | None:
    if "loss_function" not in info.block("params"):
        return None
    if (loss := info["params"]["loss_function"]["type"].text()).startswith("PythonUserDefined"):
        raise KozaError(boosters.CUSTOM_OBJECTIVE)
    if loss not in _LINKS:
        raise KozaError(f"koza does not convert the loss {loss!r}")
    return loss


def _classes(info: Field, n_outputs: int) -> tuple[str, ...]:
    if not (parameters := info.block("class_params")):
        return ()
    names, labels = (info["class_params"][key].items() for key in ("class_names", "class_to_label"))
    n_declared = parameters["classes_count"].value if "classes_count" in parameters else 0
    if n_declared and n_declared != max(n_outputs, 2):
        raise KozaError(
            f"classes_count is {n_declared}, but training saw {n_outputs} classes; leave it out"
        )
    if len(names or labels) != max(n_outputs, 2):
        return ()
    return tuple(label_text(each.value) for each in names or labels)


def _splits(tree: Field) -> list[Field]:
    return [] if tree["splits"].value is None else tree["splits"].items(most=32)


def _symmetric_tree(tree: Field, read_split: Callable[[Field], Split], n_outputs: int) -> Tree:
    """Split i gives bit i of the leaf's number, so the last one is the root."""
    levels = [*map(read_split, reversed(_splits(tree))), Split(0, 0.0, False)]
    values, n_leaves = vector(tree["leaf_values"]), 1 << (len(levels) - 1)
    if len(values) != n_leaves * n_outputs:
        tree.refuse(f"has {len(values)} values for {n_leaves} leaves and {n_outputs} outputs")
    widths = 1 << np.arange(len(levels))
    feature, border, nan_left = (np.repeat(part, widths) for part in zip(*levels, strict=True))
    left = np.append(2 * np.arange(n_leaves - 1) + 1, np.full(n_leaves, -1))
    value = np.vstack([np.zeros((n_leaves - 1, n_outputs)), values.reshape(n_leaves, n_outputs)])
    return Tree(feature, border, left, left + 1, nan_left, value)


def _nested_tree(root: Field, read_split: Callable[[Field], Split], n_outputs: int) -> Tree:
    nodes, rows = [root], []
    for node in nodes:  # which grows as children are found
        if "split" in node:
            rows.append((*read_split(node["split"]), len(nodes), np.zeros(n_outputs)))
            nodes += [node["left"], node["right"]]
        elif (value := numbers(node["value"]).ravel()).size == n_outputs:
            rows.append((0, 0.0, False, -1, value))
        else:
            node.refuse(f"has {value.size} values for {n_outputs} outputs")
    feature, border, nan_left, left, values = map(np.array, zip(*rows, strict=True))
    return Tree(feature, border, left, left + 1, nan_left, values)
