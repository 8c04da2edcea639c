"""A categorical split is a cut on an is-in-set column, which may grow into ranges of plain cuts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model import building
from koza.model.arrays import Flags, Floats, round_up
from koza.model.base import Model
from koza.model.forest import Forest
from koza.model.graph import Graph
from koza.model.limits import MAX_WEIGHTS
from koza.model.operators import (
    Apply,
    Bin,
    Constant,
    Input,
    Lookup,
    Node,
    Rearrange,
    SumTrees,
    apply,
    as_node,
)
from koza.model.rewrites.forests import to_forest
from koza.model.rewrites.growth import Boundaries, grow
from koza.model.traversal import evaluate, ordered, rewrite

# Trees stay a `Forest` if plain cuts make them no larger than either of these.
_SMALL_GROWTH, _FEW_NODES = 4, 50_000
_CHAINS_TRIED = 1000  # for each set, which keeps the search linear

Positions = NDArray[Any]


class CategoricalSplits:
    """A reader builds a forest whose categorical splits have `add(codes)` for their threshold.

    Such a split sends those codes right, other categories left, and NaN as `nan_left` says.
    `model` then gives the splits that meaning.
    """

    def __init__(self) -> None:
        self._sets: dict[tuple[int, ...], int] = {}

    def add(self, codes: Iterable[int]) -> int:
        return self._sets.setdefault(tuple(sorted(set(codes))), len(self._sets))

    def model(
        self, forest: Forest, categories: Mapping[int, Floats | None], zero_from: float = 0.0
    ) -> Model:
        """Make the model, for `simplify` to reduce where it can.

        All splits on the inputs that `categories` names must be categorical. Each such input has
        the values that its codes 0, 1, ... stand for; any other number counts as NaN.
        With None, a number's whole part is its code, and code 0 begins at `zero_from`.
        """
        trees, sets = forest.trees, list(self._sets)
        is_categorical = np.isin(trees.feature, list(categories))
        if not is_categorical.any():
            return forest
        feature, cut = trees.feature.copy(), trees.cuts_for(np.float64).astype(np.float64)
        parts = [x := building.input_row(forest.n_inputs)]
        for index in np.unique(trees.feature[is_categorical]).tolist():
            splits = np.flatnonzero(trees.feature == index)
            numbers, own = np.unique(cut[splits].round().astype(int), return_inverse=True)
            columns, column, threshold = _in_sets(
                building.take(x, index), [sets[n] for n in numbers], categories[index], zero_from
            )
            feature[splits] = sum(part.size for part in parts) + column[own]
            cut[splits] = threshold[own]
            parts.append(columns)
        double_cut = None if trees.double_cut is None else cut
        trees = replace(trees, feature=feature, cut=round_up(cut), double_cut=double_cut)
        sums = building.sum_trees(building.concatenate(parts), trees, forest.n_outputs)
        # A double that only rounds to a category's value is not that category.
        needs_doubles = any(values is not None for values in categories.values())
        return Graph.like(
            forest,
            forest.link.build(sums + forest.offset),
            takes_doubles=forest.takes_doubles or needs_doubles,
        )


def _in_sets(
    x: Node, sets: list[tuple[int, ...]], values: Floats | None, zero_from: float
) -> tuple[Node, Positions, Floats]:
    """Make columns, and give each set the column and the cut that only its codes pass.

    Sets that lie one within the next share a column, which counts those that hold a category.
    """
    used = np.unique(np.concatenate([[0], *sets]))
    codes = np.unique([used, used + 1]) if values is None else np.arange(len(values))
    if len(codes) * len(sets) > MAX_WEIGHTS:
        raise KozaError(
            f"{len(sets):,} splits of {len(codes):,} categories are past koza's limit of "
            f"{MAX_WEIGHTS:,} pairs; merge rare categories"
        )
    chains = _nested_chains(list(map(frozenset, sets)))
    rows = np.zeros((len(codes), len(chains)))
    column, cut = np.zeros(len(sets), int), np.zeros(len(sets))
    for position, chain in enumerate(chains):
        rows[:, position] = sum(np.isin(codes, sets[each]) for each in chain)
        column[chain], cut[chain] = position, np.arange(len(chain)) + 0.5
    if values is not None:
        return building.encode(x, values, rows, np.nan), column, cut
    bins = building.bin_number(x, np.where(codes == 0, zero_from, codes))
    return building.lookup(bins, np.pad(rows, [(1, 0), (0, 0)])), column, cut


def _nested_chains(sets: list[frozenset[int]]) -> list[list[int]]:
    """Deal the sets' positions into lists in which each set holds the next."""
    chains: list[list[int]] = []
    for position in sorted(range(len(sets)), key=lambda each: -len(sets[each])):
        fitting = (chain for chain in chains[-_CHAINS_TRIED:] if sets[position] < sets[chain[-1]])
        if chain := next(fitting, None):
            chain.append(position)
        else:
            chains.append([position])
    return chains


def as_small_forest(graph: Graph) -> Forest | None:
    """Reduce trees behind categories to a forest, if they stay reasonably small."""
    n_nodes = sum(len(node.trees.child) for node in graph.nodes if isinstance(node, SumTrees))
    plain = _without_lookups(graph, max(_SMALL_GROWTH * n_nodes, _FEW_NODES))
    return None if plain is None or plain is graph else to_forest(plain)


def cut_out_categories(graph: Graph, max_nodes: int) -> Model:
    """Reduce trees behind categories to a forest, for a consumer that takes no graph.

    Any other graph comes back as it is.
    """
    if (plain := _without_lookups(graph, max_nodes)) is None:
        raise KozaError(
            f"as ranges of plain cuts, the categorical splits would take more than the limit of "
            f"{max_nodes:,} nodes; use shallower trees or fewer categories, or write C++ or ONNX"
        )
    return graph if plain is graph else to_forest(plain) or graph


def _without_lookups(graph: Graph, max_nodes: int) -> Graph | None:
    """Let the trees cut on the numbers that are binned and looked up, or give None if too large."""
    ensembles = [node for node in graph.nodes if isinstance(node, SumTrees)]
    if len(ensembles) != 1:
        return graph
    [sums] = ensembles
    trees, [columns] = sums.trees, sums.operands
    feature, nan_left = trees.feature.copy(), trees.nan_left.copy()
    is_plain = ~trees.is_leaf
    parts: list[Node] = []
    boundaries = []
    for bins, element in _binned_columns(columns).items():
        if not len(splits := np.flatnonzero(is_plain & (element[trees.feature] >= 0))):
            continue
        if len(splits) * len(bins.edges) > MAX_WEIGHTS:
            return None
        goes_right = _sides(sums, splits, len(bins.edges) + 1)
        feature[splits] = sum(part.size for part in parts) + element[trees.feature[splits]]
        nan_left[splits], is_plain[splits] = ~goes_right[-1], False
        edge, split = np.nonzero(np.diff(goes_right[:-1], axis=0, prepend=False))
        boundaries.append((splits[split], np.append(-np.inf, bins.edges)[edge]))
        parts.append(building.reshape(bins.operands[0], -1))
    if not parts:
        return graph
    if len(splits := np.flatnonzero(is_plain)):
        kept, position = np.unique(trees.feature[splits], return_inverse=True)
        feature[splits] = sum(part.size for part in parts) + position
        boundaries.append((splits, trees.cuts_for(np.float64)[splits]))
        parts.append(_as_compared(sums, kept))

    grown = grow(
        replace(trees, feature=feature, nan_left=nan_left),
        Boundaries(*map(np.concatenate, zip(*boundaries, strict=True))),
        max_nodes,
        keeps_nan=True,
    )
    if grown is None:
        return None
    plain = building.sum_trees(building.concatenate(parts), grown, sums.n_outputs)
    output = rewrite(graph.nodes, lambda old, new: plain if old is sums else new)
    # What was binned may itself have been looked up, as behind an encoder.
    return _without_lookups(replace(graph, nodes=ordered(output)), max_nodes)


def _as_compared(sums: SumTrees, columns: Positions) -> Node:
    taken = building.take(sums.operands[0], columns)
    return apply("float32", taken) if sums.trees.double_cut is None else taken


def _sides(sums: SumTrees, splits: Positions, n_bins: int) -> Flags:
    """Tell for each bin, and last for NaN, whether it goes right at splits on binned columns."""
    trees, number = sums.trees, building.input_row(1)

    def from_bin_number(old: Node, new: Node) -> Node:
        if isinstance(old, Bin):
            return building.take(number, np.zeros(old.shape, int))
        return as_node(np.zeros(old.shape)) if isinstance(old, Input) else new

    columns, position = np.unique(trees.feature[splits], return_inverse=True)
    nodes = ordered(rewrite(ordered(_as_compared(sums, columns)), from_bin_number))
    values = evaluate(nodes, np.append(np.arange(n_bins), np.nan)[:, None])[:, position]
    cut = trees.cuts_for(np.float64)[splits]
    return np.where(np.isnan(values), ~trees.nan_left[splits], values >= cut)


def _binned_columns(columns: Node) -> dict[Bin, Positions]:
    """Find for each `Bin` the element of it that alone decides each column, or -1."""
    found: dict[Bin, Positions] = {}
    everything = np.arange(columns.size)
    pending: list[tuple[Node, Positions, Positions]] = [(columns, everything, everything)]
    while pending:
        node, elements, reached = pending.pop()
        varying = [each for each in node.operands if not isinstance(each, Constant)]
        match node, varying:
            case Bin(), _:
                found.setdefault(node, np.full(columns.size, -1))[reached] = elements
            case Lookup(), [x]:
                pending.append((x, elements // (node.size // x.size), reached))
            case Apply(), [x]:
                numbers = np.broadcast_to(np.arange(x.size).reshape(x.shape), node.shape)
                pending.append((x, numbers.ravel()[elements], reached))
            case Rearrange(), _:
                index = node.index.ravel()[elements]
                for x in node.operands:
                    if (is_own := (index >= 0) & (index < x.size)).any():
                        pending.append((x, index[is_own], reached[is_own]))
                    index = index - x.size
    return found
