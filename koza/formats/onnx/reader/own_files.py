"""A file of koza's spells out the rules for missing values, and records names and provenance."""

from dataclasses import replace
from typing import Any

import numpy as np

from koza.formats.onnx.protos import recorded_names
from koza.formats.onnx.reader.meaning import missing_rules
from koza.formats.onnx.reader.operators.elementwise import unrounded
from koza.formats.onnx.spec import OUTPUTS_KEY, VARIABLES_KEY
from koza.model import Graph, Origin, Variable
from koza.model.arrays import Flags
from koza.model.building import sum_trees
from koza.model.operators import Apply, Constant, Dense, Input, Node, SumTrees, apply
from koza.model.traversal import ordered, rewrite
from koza.spec import provenance


def restored(scores: Node, width: int, proto: Any) -> Graph:
    scores, takes_nan = _without_nan_check(scores, width)
    scores = rewrite(ordered(scores), _rejoined)
    scores, sentinels = _without_sentinels(scores, width)
    missing = missing_rules(scores, takes_nan | ~np.isnan(sentinels[0]))
    graph = Graph.of(
        scores,
        origin=Origin("koza", str(proto.producer_version), "ONNX"),
        missing=replace(
            missing, takes_nan=takes_nan, sentinel=sentinels[0], sentinel_end=sentinels[1]
        ),
        inputs=tuple(map(Variable, recorded_names(proto, VARIABLES_KEY))),
    )
    if list(outputs := recorded_names(proto, OUTPUTS_KEY)) != graph.outputs:
        graph = replace(graph, output_names=outputs)
    return provenance.restore(graph, {each.key: str(each.value) for each in proto.metadata_props})


def _without_nan_check(scores: Node, width: int) -> tuple[Node, Flags]:
    """Take off the last step, which counts the NaN among the inputs that do not take it."""
    match scores := unrounded(scores):
        case Apply(function="where", operands=(test, value, Constant(values=filler))):
            match [node for node in ordered(test) if node.kind not in ("constant", "float32")]:
                case [Input(), Apply(function="isnan"), Dense() as count, Apply(function="equal")]:
                    if np.isnan(filler).all() and count.size == 1:
                        return value, count.weights[0] == 0
    return scores, np.ones(width, bool)


def _without_sentinels(scores: Node, width: int) -> tuple[Node, Any]:
    """Take off the first step, which makes NaN of the inputs that lie between two numbers."""
    nodes = ordered(scores)
    match [node for node in nodes if any(isinstance(each, Input) for each in node.operands)]:
        case [
            Apply(function="less_equal", operands=(Constant() as low, row)) as above,
            Apply(function="less_equal", operands=(_, Constant() as high)) as below,
            Apply(function="where", operands=(both, Constant(values=filler), _)) as masked,
        ] if (both.kind, *both.operands) == ("logical_and", above, below) and np.isnan(
            filler
        ).all():
            bounds = [np.broadcast_to(each.values, width) for each in (low, high)]
            return rewrite(nodes, lambda old, new: row if old is masked else new), bounds
    return scores, np.full((2, width), np.nan)


def _rejoined(_: Node, node: Node) -> Node:
    """Undo what the writer does for ONNX Runtime, which has few operators for double."""
    match node:
        case Apply(function="erf", operands=(x,)):
            return apply("erf", unrounded(x))
        case Apply(function="subtract", operands=(Apply(function="exp") as x, y)) if _is_one(y):
            return apply("expm1", *x.operands)
        case Apply(function="log", operands=(Apply(function="add", operands=(x, y)),)) if _is_one(
            y
        ):
            return apply("log1p", x)
        case Apply(function="divide", operands=(x, Apply(function="add", operands=(power, y)))):
            match power.kind, power.operands:
                case "exp", [Apply(function="multiply", operands=(z, Constant() as slope))]:
                    return apply("swish", x, -slope) if z is x and _is_one(y) else node
        # Each sum of leaves comes as a coarse part and a remainder.
        case Dense(operands=(SumTrees(operands=(x,), trees=trees),), weights=weights):
            is_pairing = np.array_equal(weights, np.eye(node.size).repeat(2, axis=1))
            if is_pairing and trees.leaf_width % 2 == 0 and not (trees.output % 2).any():
                value = trees.value[:, ::2] + trees.value[:, 1::2]
                joined = replace(trees, value=value, output=trees.output // 2)
                return sum_trees(x, joined, node.size) + node.bias
    return node


def _is_one(node: Node) -> bool:
    return isinstance(node, Constant) and not node.shape and bool(node.values == 1)
