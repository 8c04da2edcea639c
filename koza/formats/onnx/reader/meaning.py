"""A foreign file says little about itself, so these functions work out what its scores mean."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from koza.formats.onnx.interface import Interface
from koza.formats.onnx.reader.operators.elementwise import unrounded
from koza.model import Graph, Missing, ScoreKind, Variable
from koza.model.arrays import Flags, Floats
from koza.model.building import dense, head_columns, take
from koza.model.graph import infer_score
from koza.model.operators import Node, Softmax, SumTrees, apply
from koza.model.traversal import evaluate, ordered

_ABSORBING = ("trees", "isnan", "fill", "where")
_ROWS_PER_TRIAL = 256


def describe(scores: Node, sizes: list[int], interface: Interface, **description: Any) -> Graph:
    """Make the graph that ends in `scores`, which join heads of these sizes."""
    scores, inputs, classes = unrounded(scores), interface.inputs, interface.classes
    classes = classes if len(classes) == scores.size > 1 else ()
    kind = _score_kind(scores, interface.width, classes)
    if len(classes) == 2:
        scores = _second_class(scores)
    is_by_column = len(inputs) > 1 and all(math.prod(each.shape) == 1 for each in inputs)
    # A branch cannot bear a name such as dense/Softmax:0.
    heads = [re.sub(r"\W+", "_", head.removesuffix(":0")) for head in interface.heads]
    return Graph.of(
        scores,
        score=kind,
        missing=missing_rules(scores, _takes_nan(scores, interface)),
        inputs=tuple(Variable(each.name) for each in inputs if is_by_column),
        input_shapes=tuple((each.name, each.shape) for each in inputs),
        takes_doubles=interface.takes_doubles,
        output_names=head_columns(heads, sizes) if len(heads) > 1 else (),
        classes=classes,
        **description,
    )


def _trial_events(width: int) -> Floats:
    """Draw a few events. The first has valid indices, and no argument outside a domain."""
    return np.random.default_rng(0).uniform(0.1, 0.9, (4, width)) * [[1], [3], [100], [-1]]


def missing_rules(scores: Node, takes_nan: Flags) -> Missing:
    """No file says whether its training met NaN, but it may have if the graph provides for that."""
    nodes = ordered(scores)
    provides = any(
        len(np.unique(node.trees.nan_left[~node.trees.is_leaf])) > 1
        if isinstance(node, SumTrees)
        else node.kind in ("fill", "isnan")
        for node in nodes
    )
    learned = provides and bool(takes_nan.any())
    return replace(Missing.refused(len(takes_nan)), takes_nan=takes_nan, learned=learned)


def _takes_nan(scores: Node, interface: Interface) -> Flags:
    """Find the inputs whose NaN the graph deals with. ONNX leaves open what a layer makes of it."""
    nodes, width = ordered(scores), interface.width
    if not any(node.kind in _ABSORBING for node in nodes):
        return np.zeros(width, bool)
    is_float = np.repeat(
        [each.dtype.startswith("float") for each in interface.inputs],
        [math.prod(each.shape) for each in interface.inputs],
    )

    def is_scored(is_nan: Flags) -> Flags:
        events = np.where(is_nan, np.nan, _trial_events(width)[0])
        return np.asarray(~np.isnan(evaluate(nodes, events)).any(axis=1))

    if is_scored(is_float[None]).all():
        return is_float
    blocks = np.array_split(np.arange(width), -(-width // _ROWS_PER_TRIAL))
    return is_float & np.concatenate([is_scored(b[:, None] == np.arange(width)) for b in blocks])


def _score_kind(scores: Node, width: int, classes: tuple[str, ...]) -> ScoreKind:
    nodes = ordered(scores)
    kinds = {node.kind for node in nodes}
    if not classes:
        return ScoreKind.REGRESSION if scores.kind == "trees" else infer_score(scores)
    sums = evaluate(nodes, _trial_events(width)).sum(axis=1)
    are_probabilities = np.allclose(np.nan_to_num(sums, nan=1), 1, atol=1e-4)
    if len(classes) > 2:
        return ScoreKind.MULTICLASS if are_probabilities else ScoreKind.MARGIN
    if are_probabilities:
        return ScoreKind.BOOSTED if {"trees", "sigmoid"} <= kinds else ScoreKind.PROBABILITY
    return ScoreKind.MARGIN if np.allclose(np.nan_to_num(sums), 0) else ScoreKind.RESPONSE


def _second_class(scores: Node) -> Node:
    """Choose before the link, so that the result can still be a forest or a network."""
    if isinstance(scores, Softmax):
        return apply("sigmoid", dense(scores.operands[0], [[-1, 1]]))
    if scores.kind == "sigmoid":
        return apply("sigmoid", take(scores.operands[0], [1]))
    return take(scores, [1])
