"""A graph reduces to a forest if its trees follow monotone steps, and precede linear ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import LARGEST, Events, Flags, Floats, step_down, to_float32
from koza.model.base import Model
from koza.model.building import clip, input_row
from koza.model.forest import Forest
from koza.model.functions import FUNCTIONS
from koza.model.graph import Graph, described
from koza.model.missing import Missing
from koza.model.operators import Apply, Bin, Constant, Input, Node, Rearrange, SumTrees
from koza.model.rewrites.chains import Chain, as_chain
from koza.model.rewrites.cuts import find_boundaries, recut
from koza.model.traversal import evaluate, ordered, rewrite
from koza.model.trees import Trees

Positions = NDArray[Any]


class _Gap(NamedTuple):
    """A function makes NaN of a range of numbers, on the way to some of the trees' columns."""

    node: Apply
    elements: Positions  # of the node, flattened
    columns: Positions


def to_forest(graph: Graph) -> Forest | None:
    ensembles = [node for node in graph.nodes if isinstance(node, SumTrees)]
    if len(ensembles) != 1:
        return None
    [sums] = ensembles
    if isinstance(chain := _chain_after(sums, graph), Node):
        return None
    layer, *others = chain.layers
    if others or chain.fill is not None or layer.activation.takes_alpha:
        return None
    if (raw := on_raw_inputs(sums, graph)) is None:
        return None
    trees, missing = raw
    mixing = layer.weights * chain.scale
    return Forest(
        **{**described(graph), "missing": missing},
        trees=_with_mixed_leaves(trees, mixing),
        offset=layer.bias - mixing @ chain.shift,
        link=layer.activation,
    )


def obstacle(graph: Model) -> Node:
    """Find a node that keeps a graph from being a forest or a chain of dense layers."""
    ensembles = [node for node in graph.nodes if isinstance(node, SumTrees)]
    if len(ensembles) > 1:
        return ensembles[1]
    if not ensembles:
        found = as_chain(graph.nodes)
    else:
        stops = _trace(ensembles[0].operands[0])[2]
        found = stops[0] if stops else _chain_after(ensembles[0], graph)
    return found if isinstance(found, Node) else graph.nodes[-1]


def raw_inputs_of(columns: Node) -> Positions:
    """Find the input of which each column is a monotone function, or -1 if there is none."""
    return _trace(columns)[0]


def _chain_after(sums: SumTrees, graph: Model) -> Chain | Node:
    row = input_row(sums.size)
    after = ordered(rewrite(graph.nodes, lambda old, new: row if old is sums else new))
    return after[-1] if sum(isinstance(node, Input) for node in after) > 1 else as_chain(after)


def on_raw_inputs(sums: SumTrees, graph: Model) -> tuple[Trees, Missing] | None:
    """Fold the steps before some trees into their cuts, so that every number keeps its side."""
    trees, [columns] = sums.trees, sums.operands
    splits = np.flatnonzero(~trees.is_leaf)
    column, cut = trees.feature[splits], trees.cuts_for(np.float64)[splits].astype(float)
    source, gaps, _ = _trace(columns)
    if (source[column] < 0).any():
        return None
    if (missing := _with_sentinels(graph, columns, source, gaps)) is None:
        return None

    def compared(values: Floats) -> Events:
        return to_float32(values) if trees.double_cut is None else values

    of_nan = compared(evaluate(ordered(columns), np.full((1, graph.n_inputs), np.nan))[0])[column]
    feature, nan_left = trees.feature.copy(), trees.nan_left.copy()
    feature[splits] = source[column]
    nan_left[splits] = np.where(np.isnan(of_nan), nan_left[splits], of_nan < cut)

    _, first, same = np.unique(column + 1j * np.unique(cut, return_inverse=True)[1], True, True)
    prepared = each_from_its_input(columns, column[first], source[column[first]], graph.n_inputs)
    dtype: DTypeLike = np.float64 if graph.takes_doubles else np.float32
    boundary, lowest_goes_right = find_boundaries(
        lambda x: compared(prepared(x)) >= cut[first], len(first), dtype
    )
    # A cut that sends all finite numbers one way may still tell an infinity from them.
    ends = compared(np.array([prepared(np.full(len(first), end)) for end in (-np.inf, np.inf)]))
    is_apart = np.isinf(boundary) & ~np.isnan(ends) & ((ends >= cut[first]) != lowest_goes_right)
    boundary[is_apart[0]] = np.finfo(boundary.dtype).min
    lowest_goes_right = lowest_goes_right ^ is_apart[0]
    moved = replace(trees, feature=feature, nan_left=nan_left)
    return recut(moved, boundary[same], lowest_goes_right[same], is_apart[1][same]), missing


def within_domain(_: Node, node: Node) -> Node:
    """This rule for `rewrite` makes a function such as log take all numbers, by clipping them."""
    if isinstance(node, Apply) and np.isfinite(start := FUNCTIONS[node.function].domain_start):
        return replace(node, operands=(clip(node.operands[0], start, None),))
    return node


def _without_gaps(old: Node, node: Node) -> Node:
    return node.operands[0] if node.kind == "mask" else within_domain(old, node)


def _trace(output: Node) -> tuple[Positions, list[_Gap], list[Node]]:
    """Follow each element back to its input. List the gaps on the way, and where a trace stops."""
    source, gaps = np.full(output.size, -1), []
    stops: list[Node] = []
    pending: list[tuple[Node, Positions, Positions]] = [
        (output, np.arange(output.size), np.arange(output.size))
    ]
    while pending:
        node, elements, columns = pending.pop()
        match node:
            case Input():
                source[columns] = elements
            case Constant():
                source[columns] = 0
            case Bin(operands=(x,)):
                pending.append((x, elements, columns))
            case Rearrange():
                index = node.index.ravel()[elements]
                for x in node.operands:
                    if (is_own := (index >= 0) & (index < x.size)).any():
                        pending.append((x, index[is_own], columns[is_own]))
                    index = index - x.size
            case Apply() if varying := _monotone_operand(node):
                if (is_lost := _makes_nan(node, elements)).any():
                    stops.append(node)
                    elements, columns = elements[~is_lost], columns[~is_lost]
                if node.function == "mask" or np.isfinite(FUNCTIONS[node.function].domain_start):
                    gaps.append(_Gap(node, elements, columns))
                numbers = np.arange(varying.size).reshape(varying.shape)
                pending.append((varying, _elements(numbers, node, elements), columns))
            case _:
                stops.append(node)
    return source, gaps, stops


def _monotone_operand(node: Apply) -> Node | None:
    if node.function == "monotone_in":
        return node.operands[1]
    varying = [i for i, each in enumerate(node.operands) if not isinstance(each, Constant)]
    is_monotone = len(varying) == 1 and "xyz"[varying[0]] in FUNCTIONS[node.function].monotone
    return node.operands[varying[0]] if is_monotone else None


def _makes_nan(node: Apply, elements: Positions) -> Flags:
    """Tell where a constant makes NaN of a single number, as in 0 / 0 and in 0 * inf."""
    if node.function not in ("multiply", "divide"):
        return np.zeros(len(elements), bool)
    [constant] = [each.values for each in node.operands if isinstance(each, Constant)]
    return _elements((constant == 0) | np.isinf(constant), node, elements)


def _elements(values: NDArray[Any], node: Node, elements: Positions) -> NDArray[Any]:
    return np.broadcast_to(values, node.shape).ravel()[elements]


def each_from_its_input(
    node: Node, elements: Positions, inputs: Positions, n_inputs: int
) -> Callable[[Events], Floats]:
    """Make a function that gives each element its own raw number, all in one evaluation."""
    nodes, order = ordered(rewrite(ordered(node), _without_gaps)), np.argsort(inputs, kind="stable")
    row = np.empty(len(inputs), int)
    row[order] = np.arange(len(inputs)) - np.searchsorted(inputs[order], inputs[order])

    def compute(raw: Events) -> Floats:
        events = np.zeros((row.max(initial=0) + 1, n_inputs))
        events[row, inputs] = raw
        return evaluate(nodes, events).reshape(len(events), -1)[row, elements]

    return compute


def _with_sentinels(
    graph: Model, columns: Node, source: Positions, gaps: list[_Gap]
) -> Missing | None:
    """Declare the numbers that become NaN as sentinels, if they are treated as NaN is."""
    missing, n_inputs, traced = graph.missing, graph.n_inputs, np.flatnonzero(source >= 0)
    own = np.array([missing.sentinel, missing.sentinel_end])
    of_column = own[:, source]
    for node, elements, reached in gaps:
        elements, reached = elements[source[reached] >= 0], reached[source[reached] >= 0]
        search = partial(_raw_range, node, elements, source[reached], n_inputs)
        found = search(np.float32)
        if graph.takes_doubles and (np.isnan(found) != np.isnan(search(np.float64))).any():
            return None  # a sentinel is a float32, and only doubles lie in this gap
        reached, found = reached[~np.isnan(found[0])], found[:, ~np.isnan(found[0])]
        if ((of_column[:, reached] != found) & ~np.isnan(of_column[:, reached])).any():
            return None
        of_column[:, reached] = found
    own[:, source[traced]] = of_column[:, traced]
    if not np.array_equal(own[:, source[traced]], of_column[:, traced], equal_nan=True):
        return None
    # An input without a sentinel has NaN for it, and so agrees with the last row by itself.
    trial = missing.as_nan(np.vstack([own[0], np.full(n_inputs, np.nan)]))
    of_sentinel, of_nan = evaluate(ordered(columns), trial)[:, traced]
    if not np.array_equal(of_sentinel, of_nan, equal_nan=True):
        return None
    return replace(missing, sentinel=own[0], sentinel_end=own[1])


def _raw_range(
    node: Apply, elements: Positions, inputs: Positions, n_inputs: int, dtype: DTypeLike
) -> Floats:
    """Find the first and the last raw number that the node makes NaN of, or NaN if none."""
    given = each_from_its_input(node.operands[0], elements, inputs, n_inputs)
    bounds = [_elements(each.evaluate()[0], node, elements) for each in node.operands[1:]]

    def is_too_low(raw: Events) -> Flags:
        return to_float32(given(raw)) < bounds[0] if bounds else np.zeros(len(raw), bool)

    def is_too_high(raw: Events) -> Flags:
        if bounds:
            return to_float32(given(raw)) > bounds[1]
        return given(raw) >= FUNCTIONS[node.function].domain_start

    turns = np.sort(
        [find_boundaries(f, len(elements), dtype)[0] for f in (is_too_low, is_too_high)], 0
    )
    starts = np.vstack([np.full(len(elements), -LARGEST), turns])
    ends = np.vstack([step_down(turns), np.full(len(elements), LARGEST)])
    is_gap = np.array([~is_too_low(x) & ~is_too_high(x) for x in starts]) & (starts <= ends)
    if bounds:
        is_gap &= ~np.isnan(bounds[0])
    else:  # a function's domain ends on one side only
        starts[0], ends[-1] = -np.inf, np.inf
    return np.array(
        [
            np.fmin.reduce(np.where(is_gap, starts, np.nan)),
            np.fmax.reduce(np.where(is_gap, ends, np.nan)),
        ]
    )


def _with_mixed_leaves(trees: Trees, mixing: Floats) -> Trees:
    """Make the trees add up to `mixing @` their old sums."""
    outputs = trees.output[trees.owner, None] + np.arange(trees.leaf_width)
    if len(mixing) == mixing.shape[1] and np.array_equal(mixing, np.diag(np.diag(mixing))):
        return replace(trees, value=trees.value * np.diag(mixing)[outputs])
    value = np.einsum("nw,nwo->no", trees.value, mixing.T[outputs])
    return replace(trees, value=value, output=np.zeros_like(trees.output))
