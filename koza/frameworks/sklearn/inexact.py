"""Some steps round in ways that koza cannot repeat: numpy's own log, or a sum in BLAS.

Trees get cuts that are searched for with the step's own code. All else gets the step's formula.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model import Graph, Missing, Trees
from koza.model.arrays import LARGEST, Events, Flags, Floats, Shape, step_down, step_up, to_float32
from koza.model.building import concatenate, reshape, split_row, take
from koza.model.ensembles import first_doubles
from koza.model.limits import MAX_GROWN_NODES
from koza.model.operators import Constant, Node, SumTrees, apply
from koza.model.rewrites.cuts import find_boundaries
from koza.model.rewrites.forests import each_from_its_input, on_raw_inputs, raw_inputs_of
from koza.model.rewrites.growth import Boundaries, grow
from koza.model.switch import Switch
from koza.model.traversal import evaluate, ordered, rewrite

_WOBBLE = 32  # steps of its operand, within which a rounded function may dip


@dataclass(frozen=True, eq=False, repr=False)
class Inexact(Node):
    """This node calls a step's own code. `resolve_inexact` takes it out of a graph again."""

    name: str
    transform: Callable[[NDArray[Any]], NDArray[Any]]
    dtype: np.dtype[Any]  # in which it computes
    formula: Callable[[Node], Node]
    is_monotone: bool = True
    domain_start: float = -np.inf  # below this, it gives NaN
    has_jumps: bool = False  # so that the last digit of its operand matters

    def _shape(self, _: Shape) -> Shape:
        return self.formula(self.operands[0]).shape

    def evaluate(self, x: Floats) -> Floats:
        return np.asarray(self.transform(x.clip(self.domain_start).astype(self.dtype)), np.float64)


def resolve_inexact(graph: Graph) -> Graph:
    # Otherwise the source has no score for log(-1), and no cut needs to tell that from log(0).
    scores_nan = graph.missing.learned or bool(graph.missing.takes_nan.any())

    def into_cuts(_: Node, node: Node) -> Node:
        while isinstance(node, SumTrees) and (steps := _inexact_in(node)):
            if (moved := _with_moved_cuts(node, steps[-1], scores_nan)) is None:
                break
            node = moved
        if not isinstance(node, SumTrees | Switch) or not (steps := _inexact_in(node)):
            return node
        # A double's last digit is lost in float32, and lies far from a cut between two events.
        if any(step.dtype == np.float32 for step in steps):
            raise KozaError(
                f"the float32 rounding of {steps[-1].name} cannot be reproduced, and moves events "
                'across cuts; give the pipeline its events in float64, and say dtype="float64"'
            )
        if "HistGradientBoosting" in graph.origin.kind:
            raise KozaError(
                f"the last digit of {steps[-1].name} cannot be reproduced, and histogram boosting "
                "puts its cuts right on events; leave that step out, or use other trees"
            )
        return node

    nodes = ordered(rewrite(graph.nodes, into_cuts))
    for step in _inexact_in(nodes[-1]):
        if step.has_jumps and (earlier := _inexact_in(step.operands[0])):
            raise KozaError(
                f"the last digit of {earlier[-1].name} cannot be reproduced, and {step.name} "
                "magnifies it; leave out one of the two"
            )
    return with_formulas(replace(graph, nodes=nodes))


def with_formulas(graph: Graph) -> Graph:
    def rule(_: Node, node: Node) -> Node:
        return node.formula(*node.operands) if isinstance(node, Inexact) else node

    return replace(graph, nodes=ordered(rewrite(graph.nodes, rule)))


def _inexact_in(node: Node) -> list[Inexact]:
    return [each for each in ordered(node) if isinstance(each, Inexact)]


def _with_moved_cuts(sums: SumTrees, step: Inexact, scores_nan: bool) -> SumTrees | None:
    """Make the trees cut on what goes into a step, if it and all after it are monotone."""
    nodes = ordered(sums)
    before = _beside_and_before(step, nodes)
    parts = split_row({str(index): node.shape for index, node in enumerate(before)})
    stand_ins = dict(zip(before, parts.values(), strict=True))

    def traceable(old: Node, node: Node) -> Node:
        if not (old is step and step.is_monotone):
            return stand_ins.get(old, node)
        [x] = node.operands
        if scores_nan and np.isfinite(step.domain_start):
            x = apply("mask", x, -np.inf, step_down(to_float32(step.domain_start)))
        return apply("monotone_in", replace(node, operands=(x,)), x)

    row, alone = concatenate([reshape(node, -1) for node in before]), rewrite(nodes, traceable)
    assert isinstance(alone, SumTrees)
    missing = Missing.routed(row.size, learned=False)
    graph = Graph.of(alone, origin=None, missing=missing, takes_doubles=True)
    if (found := on_raw_inputs(alone, graph)) is None:
        return None
    trees, missing = _with_every_crossing(alone, row.size, step.dtype) or found[0], found[1]
    # A column that no tree looks at must not give its input a second kind of missing value.
    used = np.unique(trees.feature.clip(trees.feature[~trees.is_leaf].min(initial=row.size - 1)))
    feature = np.where(trees.is_leaf, -1, np.searchsorted(used, trees.feature))
    x = take(row, used)
    if missing.has_sentinel:
        x = apply("mask", x, missing.sentinel[used], missing.sentinel_end[used])
    return SumTrees((x,), replace(trees, feature=feature), sums.n_outputs)


def _beside_and_before(step: Node, nodes: Sequence[Node]) -> list[Node]:
    """List the operands of the step and of all nodes after it, less those that depend on it."""
    after = {step: None}
    for node in nodes:
        if any(x in after for x in node.operands):
            after[node] = None
    operands = dict.fromkeys(x for node in after for x in node.operands)
    return [x for x in operands if x not in after and not isinstance(x, Constant)]


def _with_every_crossing(sums: SumTrees, n_inputs: int, dtype: np.dtype[Any]) -> Trees | None:
    """Rounding can make a rising function dip. If it crosses a cut again, cut there too."""
    trees, [columns] = sums.trees, sums.operands
    splits, source = np.flatnonzero(~trees.is_leaf), raw_inputs_of(columns)
    column, cut = trees.feature[splits], trees.cuts_for(np.float64)[splits].astype(np.float64)
    compared = apply("float32", columns) if trees.double_cut is None else columns
    _, first, same = np.unique(column + 1j * cut.clip(-1e308, 1e308), True, True)
    values = each_from_its_input(compared, column[first], source[column[first]], n_inputs)

    def goes_right(x: Events) -> Flags:
        return values(x) >= cut[first]

    found, starts_right = find_boundaries(goes_right, len(first), np.float64)
    near = [found.clip(-LARGEST / 2, LARGEST / 2).astype(dtype)]
    for _ in range(_WOBBLE):
        near = [step_down(near[0]), *near, step_up(near[-1])]
    points = [first_doubles(x) if dtype == np.float32 else x for x in near]
    edges = np.sort([np.full(len(first), -np.inf), found, *points], axis=0)
    sides = np.array([starts_right, *map(goes_right, edges[1:])])
    if not (np.diff(sides, axis=0).sum(axis=0) > 1).any():
        return None

    of_nan = evaluate(ordered(compared), np.full((1, n_inputs), np.nan))[0, column]
    feature, nan_left = trees.feature.copy(), trees.nan_left.copy()
    feature[splits] = source[column]
    nan_left[splits] = np.where(np.isnan(of_nan), nan_left[splits], of_nan < cut)
    edge, split = np.nonzero(np.diff(sides, axis=0, prepend=False)[:, same])
    boundaries = Boundaries(splits[split], edges[edge, same[split]])
    moved = replace(trees, feature=feature, nan_left=nan_left)
    if (grown := grow(moved, boundaries, len(feature) + MAX_GROWN_NODES, keeps_nan=True)) is None:
        raise KozaError("a step's rounding crosses the cuts too often; train the trees without it")
    return grown
