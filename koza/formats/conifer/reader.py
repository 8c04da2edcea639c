"""The rules here are those of conifer's C++ backend, with float for every type."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from koza.model import Forest, Missing, Origin, ScoreKind, Tree, Trees, Variable
from koza.model.arrays import to_float32
from koza.model.limits import MAX_INPUTS, MAX_OUTPUTS
from koza.spec.fields import Field, read_within_limits
from koza.spec.json_values import numbers, parse, vector

_LEAF = -2
_NOTE = "koza scores in floating point; conifer's firmware and its emulation round to fixed point"


def read(path: Path) -> Forest:
    top = parse(read_within_limits(path))
    n_inputs = _count(top["n_features"], MAX_INPUTS)
    n_classes = _count(top["n_classes"], MAX_OUTPUTS)
    n_outputs = 1 if n_classes == 2 else n_classes
    rounds = [each.items() for each in top["trees"].items()]
    if _count(top["n_trees"], len(rounds)) != len(rounds):
        top["n_trees"].refuse(f"contradicts the {len(rounds):,} rounds of trees")
    if any(len(each) not in (n_outputs, n_classes) for each in rounds):
        top["trees"].refuse(f"must hold {n_outputs} for each round")
    if len(start := vector(top["init_predict"])) not in (n_outputs, n_classes):
        top["init_predict"].refuse(f"must hold {n_outputs} numbers")
    if (norm := numbers(top["norm"])).ndim:
        top["norm"].refuse("must be one number")

    with np.errstate(all="ignore"):  # the model refuses what is not finite
        offset = start[:n_outputs] * norm
        trees = [
            _tree(field, output, n_inputs, float(norm))
            for fields in rounds
            for output, field in enumerate(fields[:n_outputs])
        ]
    # With weights, conifer multiplies every input at every split, so that one NaN spoils them all.
    has_weights = "weight" in rounds[0][0]
    return Forest(
        trees=Trees.join(trees, left_if=_comparison(top)),
        offset=offset,
        score=ScoreKind.REGRESSION if n_classes == 1 else ScoreKind.MARGIN,
        origin=Origin("conifer", "", "BDT"),
        missing=Missing.refused(n_inputs)
        if has_weights
        else Missing.routed(n_inputs, learned=False),
        inputs=_inputs(top, n_inputs),
        notes=(_NOTE,),
    )


def _count(field: Field, most: int) -> int:
    if type(field.value) is not int or not 0 < field.value <= most:
        field.refuse(f"must be a whole number from 1 to {most:,}")
    return field.value


def _comparison(top: Field) -> Literal["<", "<="]:
    if "splitting_convention" not in top or (field := top["splitting_convention"]).value == "<=":
        return "<="
    if field.value != "<":
        field.refuse("must be '<' or '<='")
    return "<"


def _tree(field: Field, output: int, n_inputs: int, norm: float) -> Tree:
    feature, left, right = (
        vector(field[key], whole=True) for key in ("feature", "children_left", "children_right")
    )
    threshold, value = vector(field["threshold"]), vector(field["value"])
    if len({len(array) for array in (feature, left, right, threshold, value)}) > 1:
        field.refuse("has lists of unequal length")
    is_split = feature != _LEAF
    if (left[is_split] < 0).any():
        field.refuse("has a split without children")
    if "weight" in field and is_split.any():
        weights = numbers(field["weight"])
        if weights.shape != (len(feature), n_inputs):
            field["weight"].refuse(f"must hold {n_inputs} numbers for each node")
        feature = weights.argmax(axis=1)
        if (weights != (np.arange(n_inputs) == feature[:, None]))[is_split].any():
            field.refuse("has oblique splits, on weighted sums of inputs, which koza does not read")
    left, nan_left = np.where(is_split, left, -1), np.zeros(len(left), bool)
    return Tree(feature, to_float32(threshold), left, right, nan_left, value * norm, output)


def _inputs(top: Field, n_inputs: int) -> tuple[Variable, ...]:
    """Take the names, unless some are absent or all are stand-ins such as `feat_0`."""
    columns = top.block("feature_map")
    names = {field.value: name for name, field in columns.items() if type(field.value) is int}
    if names.keys() != set(range(n_inputs)):
        return ()
    if all(re.fullmatch(rf"(feat_|feature_|f)?{index}", name) for index, name in names.items()):
        return ()
    return tuple(Variable(names[index]) for index in range(n_inputs))
