"""These functions draw events from the range in which a model works, knowing only the model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from koza.model.arrays import LARGEST, Floats
from koza.model.base import Model
from koza.model.functions import FUNCTIONS
from koza.model.layer import Layer
from koza.model.operators import (
    Apply,
    Bin,
    Constant,
    Dense,
    Input,
    Lookup,
    Node,
    Rearrange,
    SumTrees,
)
from koza.model.switch import Switch
from koza.model.trees import Trees

Random = np.random.Generator
_PADDED_SHARE = 0.3
_WITH_DOMAIN = tuple(name for name, each in FUNCTIONS.items() if np.isfinite(each.domain_start))
# The later kinds of node are choosier.
_KINDS = _WITH_DOMAIN, ("dense",), ("trees", "switch"), ("lookup", "bin"), ("equal",)

# From a function's result v and its constant c: the operand, if that comes first, and if second.
_INVERSES: dict[str, tuple[Callable[[Any, Any], Any], ...]] = {
    "add": (lambda v, c: v - c,) * 2,
    "subtract": (lambda v, c: v + c, lambda v, c: c - v),
    "multiply": (lambda v, c: v / c,) * 2,
    "divide": (lambda v, c: v * c, lambda v, c: c / v),
    "negative": (lambda v, _: -v,),
    "sqrt": (lambda v, _: v * v,),
    "exp": (lambda v, _: np.log(np.abs(v)),),
    "log": (lambda v, _: np.exp(v.clip(-30, 30)),),
    "log1p": (lambda v, _: np.expm1(v.clip(-10, 30)),),
    "log2": (lambda v, _: 2 ** v.clip(-40, 40),),
    "log10": (lambda v, _: 10 ** v.clip(-12, 12),),
}


def typical_events(model: Model, count: int, random: Random, spread: float = 1.0) -> Floats:
    """Draw (count, inputs) numbers that reach the layers, cuts and tables where they respond.

    What a node wants of its operands is carried back to the input. `spread` widens the events that
    dense layers want.
    """
    events = spread * random.standard_normal((count, model.n_inputs))
    for kinds in _KINDS:
        if any(node.kind in kinds for node in model.nodes):
            with np.errstate(all="ignore"):
                wanted = _wanted_inputs(model, kinds, count, random, spread)
            events = np.where(np.abs(wanted) < LARGEST, wanted, events)
    return events


def spread_over_cuts(trees: Trees, n_inputs: int, count: int, random: Random) -> Floats:
    """Draw each input as its cuts lie, which is roughly as the training events did; else NaN."""
    cut = trees.cuts_for(np.float64)
    splits = np.flatnonzero(~trees.is_leaf & (np.abs(cut) < LARGEST / 4))
    splits = splits[np.argsort(trees.feature[splits], kind="stable")]
    first = np.searchsorted(trees.feature[splits], np.arange(n_inputs + 1))
    events = np.full((count, n_inputs), np.nan)
    for index in np.flatnonzero(np.diff(first)):
        events[:, index] = _spread_over(cut[splits[first[index] : first[index + 1]]], count, random)
    return events


def _spread_over(marks: Any, shape: Any, random: Random) -> Floats:
    marks = np.unique(marks).astype(np.float64)
    beyond = (marks[-1] - marks[0]) / len(marks) or abs(marks[0]) or 1.0
    edges = np.concatenate([[marks[0] - beyond], marks, [marks[-1] + beyond]])
    return np.interp(random.uniform(0, len(edges) - 1, shape), np.arange(len(edges)), edges)


def _wanted_inputs(
    model: Model, kinds: tuple[str, ...], count: int, random: Random, spread: float
) -> Floats:
    """NaN stands for no wish. A node nearer to the input overrules a later one."""
    wanted: dict[Node, Floats] = {}
    for node in reversed(model.nodes):
        if isinstance(node, Input):
            return wanted.get(node, np.full((count, node.width), np.nan))
        values = wanted.pop(node, None)
        if node.kind in kinds and (own := _wishes(node, count, random, spread)):
            wishes = own
        else:
            wishes = {} if values is None else _carried_back(node, values)
        for operand, wish in wishes.items():
            wanted[operand] = np.where(np.isnan(wish), wanted.get(operand, np.nan), wish)
    raise AssertionError("a model has an input")


def _wishes(node: Node, count: int, random: Random, spread: float) -> dict[Node, Floats]:
    x = node.operands[0]
    shape = (count, *x.shape)
    match node:
        case Dense():
            centre, width = Layer(node.weights, node.bias).working_range()
            return {x: centre + spread * width * random.standard_normal(shape)}
        case SumTrees():
            return {x: spread_over_cuts(node.trees, x.size, count, random)}
        case Switch():
            taken = random.integers(len(node.branches), size=count)
            rows = np.array([typical_events(each, count, random, spread) for each in node.branches])
            return {x: taken.astype(float), node.operands[1]: rows[taken, np.arange(count)]}
        case Lookup():
            return {x: random.integers(len(node.table), size=shape).astype(float)}
        case Bin() if len(edges := node.edges[np.abs(node.edges) < LARGEST]):
            are_categories = (
                len(edges) % 2 == 0 and (np.nextafter(edges[::2], np.inf) == edges[1::2]).all()
            )
            return {
                x: random.choice(edges[::2], shape)
                if are_categories
                else _spread_over(edges, shape, random)
            }
        case Apply(function="equal", operands=(_, Constant(values=marker))) if (
            x.shape == node.shape
        ):
            # Whole objects are padded, as a mask expects.
            is_marked = random.random(shape[:2] + (1,) * (len(shape) - 2)) < _PADDED_SHARE
            return {x: np.where(is_marked, marker, np.full(shape, np.nan))}
        case Apply() if node.function in _WITH_DOMAIN:
            return {x: FUNCTIONS[node.function].domain_start + random.lognormal(0, spread, shape)}
    return {}


def _carried_back(node: Node, values: Floats) -> dict[Node, Floats]:
    varying = [each for each in node.operands if not isinstance(each, Constant)]
    match node:
        case Rearrange():
            sizes = [each.size for each in node.operands]
            joined = np.full((len(values), sum(sizes)), np.nan)
            joined[:, node.index.ravel()] = values.reshape(len(values), -1)
            parts = np.split(joined, np.cumsum(sizes)[:-1], axis=1)
            return {
                x: part.reshape(-1, *x.shape) for x, part in zip(node.operands, parts, strict=True)
            }
        case Dense() if node.operands[0].shape == node.shape:  # such as a decorrelation
            return {
                varying[0]: (np.nan_to_num(values) - node.bias) @ np.linalg.pinv(node.weights).T
            }
        case Apply() if node.function in _INVERSES and len(varying) == 1:
            position = node.operands.index(varying[0])
            constants = [each.values for each in node.operands if isinstance(each, Constant)]
            values = _INVERSES[node.function][position](values, constants and constants[0])
        case Apply(function="where"):
            varying = [each for each in varying if each is not node.operands[0]]
    return {x: values for x in varying if isinstance(node, Apply) and x.shape == node.shape}
