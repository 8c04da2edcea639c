"""These rewrites put together what an exporter spelled out in pieces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.model.activations import Activation
from koza.model.arrays import Floats
from koza.model.functions import FUNCTIONS
from koza.model.operators import Apply, Constant, Dense, Node, apply
from koza.model.traversal import count_users, rewrite

_MAGNITUDES = np.concatenate([[1.0], np.geomspace(1e-12, 1e38, 150), np.linspace(0.05, 9, 90)])
_GRID = np.concatenate([-_MAGNITUDES, [0.0, np.nan], _MAGNITUDES])
# The pieces' constants were rounded to float32. An epsilon that lifts a tail must still show.
_SLACK = 1e-7 * np.minimum(np.abs(_GRID), np.exp(-np.abs(_GRID)))
_PIECES = (
    "add",
    "subtract",
    "multiply",
    "divide",
    "negative",
    "abs",
    "square",
    "maximum",
    "minimum",
    "exp",
    "expm1",
    "log",
    "log1p",
    "erf",
    "tanh",
    "sigmoid",
    "relu",
    "where",
)
_CANDIDATES = [each for each in Activation if each.name.lower() in FUNCTIONS]


def join_activations(nodes: Sequence[Node]) -> Node:
    """Replace each group of functions of one value that comes to a known activation."""
    # Each node that is one function of all elements of an origin: that, and the function on a grid.
    known: dict[Node, tuple[Node, Floats]] = {}

    def rule(_: Node, node: Node) -> Node:
        if not (isinstance(node, Apply) and _is_piece(node)):
            return node
        origins, samples = set(), []
        for each in node.operands:
            if isinstance(each, Constant) and each.size == 1:
                samples.append(each.values.reshape(()))
            else:
                origin, values = known.get(each, (each, _GRID))
                origins.add(origin)
                samples.append(values)
        if len(origins) > 1 or (origin := origins.pop()).shape != node.shape:
            return node
        with np.errstate(all="ignore"):
            curve = FUNCTIONS[node.function].numpy(*samples).astype(np.float64)
            if any(each in known for each in node.operands) or node.function == "maximum":
                node = _activation_like(curve, origin) or node
        known[node] = origin, curve
        return node

    return rewrite(nodes, rule)


def _is_piece(node: Apply) -> bool:
    """Any other function could change the value at a point between those of the grid."""
    constants = [each.values for each in node.operands if isinstance(each, Constant)]
    tests_sign = node.function in ("less", "less_equal") and constants and not constants[0].any()
    return node.function in _PIECES or bool(tests_sign)


def _activation_like(curve: Floats, x: Node) -> Node | None:
    for activation in _CANDIDATES:
        # The grid starts at -1.
        alphas = {Activation.LEAKY_RELU: -curve[0], Activation.ELU: curve[0] / np.expm1(-1)}
        alpha = [float(alphas.get(activation, 1.0))] * activation.takes_alpha
        expected = FUNCTIONS[activation.name.lower()].numpy(_GRID, *alpha)
        is_idle = activation is Activation.LEAKY_RELU and abs(alpha[0] - 1) < 1e-6
        is_close = np.abs(curve - expected) <= 1e-7 * np.abs(expected) + _SLACK
        if not is_idle and (is_close | (np.isnan(curve) & np.isnan(expected))).all():
            return activation.build(x, *alpha)
    return None


def fold_into_dense(nodes: Sequence[Node]) -> Node:
    """Move a bias or a batch normalisation into the dense node that nothing else uses."""
    users, is_private = count_users(nodes), set()

    def rule(old: Node, node: Node) -> Node:
        match node:
            case Apply(operands=(Constant() as c, Dense() as x), function="add" | "multiply"):
                node = _into_dense(node, x, c) if x in is_private else node
            case Apply(operands=(Dense() as x, Constant() as c)) if x in is_private:
                node = _into_dense(node, x, c)
        if users[old] == 1:
            is_private.add(node)
        return node

    return rewrite(nodes, rule)


def _into_dense(node: Apply, x: Dense, constant: Constant) -> Node:
    if node.shape != x.shape or constant.size != (constant.shape or (1,))[-1]:
        return node
    c = constant.values.ravel()
    with np.errstate(all="ignore"):
        steps: dict[str, tuple[Any, Any]] = {
            "add": (1, c),
            "subtract": (1, -c),
            "multiply": (c, 0),
            "divide": (1 / c, 0),
        }
    if node.function not in steps or not np.isfinite(np.append(*steps[node.function])).all():
        return node
    factor, shift = steps[node.function]
    return replace(x, weights=np.reshape(factor, (-1, 1)) * x.weights, bias=factor * x.bias + shift)


def round_before_decisions(nodes: Sequence[Node]) -> Node:
    """For a source that computes in float32: round the arithmetic that a cut or a test looks at.

    Elsewhere its rounding is noise within the tolerance, but there it picks the leaf or the row.
    """
    decisive: set[Node] = set()
    for node in reversed(nodes):
        if node.kind in _DECISIONS or (node in decisive and not isinstance(node, Dense)):
            decisive.update(node.operands)

    def rule(old: Node, node: Node) -> Node:
        is_inexact = node.kind not in (*_DECISIONS, *_EXACT)
        return apply("float32", node) if old in decisive and is_inexact else node

    return rewrite(nodes, rule)


_DECISIONS = (
    "trees",
    "lookup",
    "bin",
    "less",
    "less_equal",
    "equal",
    "floor",
    "ceil",
    "trunc",
    "round",
)
_EXACT = (
    "input",
    "constant",
    "rearrange",
    "join",
    "float32",
    "abs",
    "negative",
    "relu",
    "maximum",
    "minimum",
    "where",
    "fill",
    "isnan",
    "max",
    "min",
    "logical_not",
    "logical_and",
    "logical_or",
)
