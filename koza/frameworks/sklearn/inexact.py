"""Some steps round in ways that koza cannot repeat: numpy's own log, or a sum in BLAS.

Trees get cuts that are searched for with the step's own code. All else gets the step's formula.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model import Graph, Missing, Trees
from koza.model.arrays import LARGEST, Floats, Shape, step_down, step_up, to_float32
from koza.model.building import concatenate, reshape, split_row, sum_trees, take
from koza.model.operators import Constant, Node, SumTrees, apply
from koza.model.rewrites.forests import on_raw_inputs
from koza.model.switch import Switch
from koza.model.traversal import evaluate, ordered, rewrite

_WOBBLE = 4  # numpy's functions are within this many steps of the true value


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
        largest = float(np.finfo(self.dtype).max)
        within = x.clip(max(self.domain_start, -largest), largest)
        return np.asarray(self.transform(within.astype(self.dtype)), np.float64)


def resolve_inexact(graph: Graph) -> Graph:
    # Otherwise the source has no score for log(-1), and no cut needs to tell that from log(0).
    scores_nan = graph.missing.learned or bool(graph.missing.takes_nan.any())

    def into_cuts(_: Node, node: Node) -> Node:
        if not isinstance(node, SumTrees | Switch) or not (steps := _inexact_in(node)):
            return node
        if isinstance(node, SumTrees) and (moved := _with_moved_cuts(node, scores_nan)):
            return moved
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

    def into_formula(old: Node, node: Node) -> Node:
        if not isinstance(node, Inexact):
            return node
        if node.has_jumps and (earlier := _inexact_in(old.operands[0])):
            raise KozaError(
                f"the last digit of {earlier[-1].name} cannot be reproduced, and {node.name} "
                "magnifies it; leave out one of the two"
            )
        return node.formula(*node.operands)

    output = rewrite(ordered(rewrite(graph.nodes, into_cuts)), into_formula)
    return replace(graph, nodes=ordered(output))


def _inexact_in(node: Node) -> list[Inexact]:
    return [each for each in ordered(node) if isinstance(each, Inexact)]


def _with_moved_cuts(sums: SumTrees, scores_nan: bool) -> Node | None:
    """Make the trees cut on the last values that are exact, if monotone steps follow those."""
    nodes, exact = ordered(sums), _last_exact_values(sums)
    parts = split_row({str(index): node.shape for index, node in enumerate(exact)})
    stand_ins = dict(zip(exact, parts.values(), strict=True))

    def traceable(old: Node, node: Node) -> Node:
        if not (isinstance(node, Inexact) and node.is_monotone):
            return stand_ins.get(old, node)
        [x] = node.operands
        if scores_nan and np.isfinite(node.domain_start):
            x = apply("mask", x, -np.inf, step_down(to_float32(node.domain_start)))
        return apply("monotone_in", replace(node, operands=(x,)), x)

    row, alone = concatenate([reshape(node, -1) for node in exact]), rewrite(nodes, traceable)
    assert isinstance(alone, SumTrees)
    missing = Missing.routed(row.size, learned=False)
    graph = Graph.of(alone, origin=None, missing=missing, takes_doubles=True)
    if (found := on_raw_inputs(alone, graph)) is None:
        return None
    trees, missing = found
    _require_one_crossing(alone, trees, row.size)
    used = (
        np.unique(trees.feature[~trees.is_leaf]) if trees.feature.max() >= 0 else np.zeros(1, int)
    )
    feature = np.where(trees.is_leaf, -1, np.searchsorted(used, trees.feature))
    x = take(row, used)
    if missing.has_sentinel:
        x = apply("mask", x, missing.sentinel[used], missing.sentinel_end[used])
    return sum_trees(x, replace(trees, feature=feature), sums.n_outputs)


def _last_exact_values(output: Node) -> list[Node]:
    inexact: set[Node] = set()
    exact: dict[Node, None] = {}
    for node in ordered(output):
        if isinstance(node, Inexact) or inexact.intersection(node.operands):
            inexact.add(node)
            exact |= dict.fromkeys(x for x in node.operands if x not in inexact)
    return [node for node in exact if not isinstance(node, Constant)]


def _require_one_crossing(sums: SumTrees, moved: Trees, n_inputs: int) -> None:
    """Rounding can make a rising function dip, and so cross a cut three times."""
    before, steps = sums.trees, ordered(sums.operands[0])
    for dtype in (np.float32, np.float64):
        cuts = [np.unique(moved.cuts_for(dtype)[moved.feature == i]) for i in range(n_inputs)]
        length = max(1, *map(len, cuts))
        table = np.column_stack([np.resize(each, length) for each in cuts])
        near = [table.clip(-LARGEST, LARGEST).astype(dtype)]
        for _ in range(_WOBBLE):
            near = [step_down(near[0]), *near, step_up(near[-1])]
        values = evaluate(steps, np.vstack(near)).reshape(len(near), length, -1)
        compared = to_float32(values) if before.double_cut is None else values
        for column in np.unique(before.feature[~before.is_leaf]):
            own = np.unique(before.cuts_for(np.float64)[before.feature == column])
            bins = np.searchsorted(own, compared[:, :, column], side="right")
            moves = np.where(np.isnan(compared[:-1, :, column]), 0, np.diff(bins, axis=0))
            if ((moves > 0).any(axis=0) & (moves < 0).any(axis=0)).any():
                raise KozaError(
                    f"{_inexact_in(sums)[-1].name} rounds so that it crosses a cut several times; "
                    "train without it, since trees gain nothing from a monotone step"
                )
