"""These functions find where a model's inputs, or a function's operand, pass the trees' cuts."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Flags, Floats, step_down, step_up, to_float32
from koza.model.base import Model
from koza.model.operators import Node, SumTrees, apply
from koza.model.rewrites.cuts import find_boundaries
from koza.model.rewrites.forests import Positions, each_from_its_input, raw_inputs_of
from koza.model.switch import Switch

# Between two of these, each function of one operand only rises or only falls, or is all NaN.
_TURNS = np.sort([-1.0, 1.0, *np.arange(-4, 5) * np.pi / 2])
_NEIGHBOURS = 16  # numpy's float32 log and exp step back now and then, over a few numbers


class Intervals(NamedTuple):
    """From each start up to the next, a function's values pass the same cuts as these bounds."""

    starts: Events
    lowest: Events  # infinite where nothing is known
    highest: Events


def cuts_on_inputs(model: Model) -> tuple[Positions, Floats]:
    """List the inputs, and the doubles at which they pass a cut that can be traced back to them."""
    found: list[tuple[Positions, Events]] = [(np.empty(0, int), np.empty(0))]
    found += [_traced(model, *each) for each in _cuts_on_nodes(model)]
    inputs, cuts = map(np.concatenate, zip(*found, strict=True))
    return inputs[np.isfinite(cuts)], cuts[np.isfinite(cuts)]


def _cuts_on_nodes(model: Model) -> Iterator[tuple[Node, Positions, Floats]]:
    for node in model.nodes:
        if isinstance(node, SumTrees):
            trees, [x] = node.trees, node.operands
            compared = apply("float32", x) if trees.double_cut is None else x
            is_split = ~trees.is_leaf
            yield compared, trees.feature[is_split], trees.cuts_for(np.float64)[is_split]
        elif isinstance(node, Switch):
            yield from ((node.operands[1], *cuts_on_inputs(each)) for each in node.branches)


def _traced(
    model: Model, node: Node, elements: Positions, cuts: Floats
) -> tuple[Positions, Events]:
    source = raw_inputs_of(node)
    pairs = np.unique(np.column_stack([elements, cuts])[source[elements] >= 0], axis=0)
    elements, cuts = pairs[:, 0].astype(int), pairs[:, 1]
    compute = each_from_its_input(node, elements, source[elements], model.n_inputs)

    def passes(x: Events) -> Flags:
        return compute(x if model.takes_doubles else to_float32(x)) >= cuts

    return source[elements], find_boundaries(passes, len(cuts), np.float64)[0]


def intervals_between_cuts(
    function: Callable[[Events], Any], cuts: Events, dtype: DTypeLike, is_periodic: bool
) -> Intervals:
    """Divide the finite numbers where an elementwise function passes one of these sorted cuts.

    A periodic function is followed for one turn in each direction.
    """
    turns, largest = _TURNS.astype(dtype), np.finfo(dtype).max
    edges = turns if is_periodic else np.array([-largest, *turns, largest], dtype)
    with np.errstate(all="ignore"):
        crossings = [
            _crossings(function, cuts, step_up(low), step_down(high))
            for low, high in pairwise(edges)
        ]
        starts = np.unique(np.concatenate([edges, step_up(edges), *crossings]))
        ends = np.array([function(starts), function(step_down(np.roll(starts, -1)))], dtype)
    # Zero has two signs, and the last interval has no end.
    is_known = ~np.isnan(ends).any(axis=0) & (starts != 0) & (starts < starts[-1])
    lowest, highest = np.where(is_known, np.sort(ends, axis=0), [[-np.inf], [np.inf]])
    return Intervals(starts, lowest, highest)


def _crossings(function: Callable[[Events], Any], cuts: Events, low: Any, high: Any) -> Events:
    def n_passed(x: Events) -> NDArray[Any]:
        return np.searchsorted(cuts, function(np.clip(x, low, high)), side="right")

    crossed = np.arange(*np.sort(n_passed(np.array([low, high]))))
    near = [find_boundaries(lambda x: n_passed(x) > crossed, len(crossed), low.dtype)[0]]
    for _ in range(_NEIGHBOURS):
        near = [step_down(near[0]), *near, step_up(near[-1])]
    candidates = np.concatenate(near)
    return candidates[n_passed(candidates) != n_passed(step_down(candidates))]
