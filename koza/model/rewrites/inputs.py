"""Folding into a model what is done to its inputs, so that it takes the raw ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model.arrays import Flags, Floats, Floats32, Indices, step_down, to_float32
from koza.model.forest import Forest
from koza.model.missing import Missing
from koza.model.network import Layer, Network
from koza.model.rewrites import cuts
from koza.model.rewrites.layers import compose

Transform = Callable[[Floats32], NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Preparation:
    """How each column that a model takes is made from one raw input, by filling and scaling."""

    takes_nan: Flags  # (raw inputs,) whether the preparation itself accepts NaN
    source: Indices  # (columns,) the raw input; one may feed several columns, or none
    sentinel: Floats32  # (columns,) the raw number that is missing; NaN where there is none
    fill: Floats  # (columns,) what the model gets for a missing value; may be NaN
    shift: Floats  # (columns,) but for rounding, a column is (x - shift) * scale
    scale: Floats
    # For a list of columns, the function that prepares one raw value for each, with the rounding
    # of the original. It never falls as a value rises.
    exact: Callable[[Indices], Transform]


def prepared_forest(forest: Forest, preparation: Preparation) -> Forest:
    """The forest on raw inputs, with every float32 on the side where the preparation puts it."""
    trees, own = forest.trees, forest.missing
    cut = trees.cut if trees.double_cut is None else trees.double_cut

    def as_compared(values: NDArray[Any]) -> NDArray[Any]:
        return to_float32(values) if trees.double_cut is None else values.astype(np.float64)

    def compared(columns: Indices) -> Transform:
        exact = preparation.exact(columns)
        return lambda raw: as_compared(exact(raw))

    # A fill that the forest takes for a missing value is as good as none.
    fill = as_compared(preparation.fill)
    fill[(fill >= own.sentinel) & (fill <= own.sentinel_end)] = np.nan
    is_filled = ~np.isnan(fill)
    first, last = _raw_sentinels(own, compared(np.arange(forest.n_inputs, dtype=np.int32)))
    is_replaced = np.isnan(first) | ((first == preparation.sentinel) & (last == first))
    _refuse_two_kinds(preparation, ~is_replaced & (is_filled | ~np.isnan(preparation.sentinel)))
    first, last = (np.where(is_replaced, preparation.sentinel, end) for end in (first, last))

    splits = np.flatnonzero(~trees.is_leaf)
    columns, cut = trees.feature[splits], cut[splits]
    feature, nan_left = trees.feature.copy(), trees.nan_left.copy()
    feature[splits] = preparation.source[columns]
    nan_left[splits] = np.where(is_filled[columns], fill[columns] < cut, nan_left[splits])
    prepare = compared(columns)
    return replace(
        forest,
        trees=recut(
            replace(trees, feature=feature, nan_left=nan_left), lambda x: prepare(x) >= cut
        ),
        missing=_raw_missing(own, preparation, first, last),
        inputs=(),
        reference=None,
    )


def _raw_sentinels(own: Missing, prepare: Transform) -> tuple[Floats32, Floats32]:
    """For each column, the first and last raw number that the model takes as missing, or NaN."""
    if not own.has_sentinel:
        return own.sentinel, own.sentinel_end
    count = len(own.sentinel)
    first = first_float32(lambda x: prepare(x) >= own.sentinel, count)
    last = step_down(first_float32(lambda x: prepare(x) > own.sentinel_end, count))
    is_empty = first > last
    first[is_empty] = last[is_empty] = np.nan
    return first, last


def prepared_network(network: Network, preparation: Preparation) -> Network:
    """The network on raw inputs, with the preparation in its scaling and its first layer."""
    _refuse_own_sentinel(network)
    source, n_inputs = preparation.source, len(preparation.takes_nan)
    missing = _raw_missing(network.missing, preparation, preparation.sentinel, preparation.sentinel)
    column_shift = preparation.shift + network.shift / preparation.scale
    column_scale = preparation.scale * network.scale
    # An input gets the scaling of one of its columns, and the first layer makes any others from it.
    shift, scale = np.zeros(n_inputs), np.ones(n_inputs)
    shift[source], scale[source] = column_shift, np.where(column_scale == 0, 1, column_scale)
    weights = np.zeros((len(source), n_inputs))
    weights[np.arange(len(source)), source] = column_scale / scale[source]
    columns = Layer(weights, (shift[source] - column_shift) * column_scale)

    fill = None
    if missing.takes_nan.any() or missing.has_sentinel:
        fill = _raw_fill(network, preparation, missing)
    first, *others = network.layers
    return replace(
        network,
        layers=(compose(columns, first), *others),
        shift=shift,
        scale=scale,
        fill=fill,
        missing=missing,
        inputs=(),
        reference=None,
    )


def _raw_fill(network: Network, preparation: Preparation, missing: Missing) -> Floats:
    source, wanted = preparation.source, preparation.fill
    if network.fill is not None:
        wanted = np.where(np.isnan(wanted), network.fill, wanted)
    can_be_missing = missing.takes_nan | ~np.isnan(missing.sentinel)
    fill = np.zeros(len(can_be_missing))
    fill[source] = wanted / preparation.scale + preparation.shift
    given = (fill[source] - preparation.shift) * preparation.scale
    _refuse_two_kinds(preparation, can_be_missing[source] & ~np.isclose(given, wanted, 1e-6, 1e-6))
    return np.where(can_be_missing, fill, 0.0)


def projected_network(network: Network, centre: Floats, projection: Floats) -> Network:
    """The network on x, where it took `projection @ (x - centre)`. It has no score for NaN."""
    _refuse_own_sentinel(network)
    scaled = Layer(network.scale[:, None] * projection, -network.shift * network.scale)
    first, *others = network.layers
    return replace(
        network,
        layers=(compose(scaled, first), *others),
        shift=centre,
        scale=np.ones(len(centre)),
        fill=None,
        missing=Missing.refused(len(centre)),
        inputs=(),
        reference=None,
    )


def _raw_missing(
    own: Missing, preparation: Preparation, first: Floats32, last: Floats32
) -> Missing:
    """From each column's range of missing raw numbers. An input without a column has none."""
    source, is_filled = preparation.source, ~np.isnan(preparation.fill)
    takes_nan = preparation.takes_nan.copy()
    takes_nan[source[~(is_filled | own.takes_nan)]] = False
    ranges, column_ranges = np.full((2, len(takes_nan)), np.nan), np.array([first, last])
    ranges[:, source] = column_ranges
    is_same = np.isclose(ranges[:, source], column_ranges, 0, 0, equal_nan=True)
    _refuse_two_kinds(preparation, ~is_same.all(axis=0))
    fills_nan = bool((is_filled & takes_nan[source]).any())
    return Missing(takes_nan, ranges[0], ranges[1], own.learned or fills_nan, own.sentinel_unknown)


def _refuse_two_kinds(preparation: Preparation, is_bad: Any) -> None:
    if is_bad.any():
        raise KozaError(
            f"input {preparation.source[is_bad.argmax()]} has missing values that are treated in "
            "two different ways, and a converted model has one way for each input"
        )


def _refuse_own_sentinel(network: Network) -> None:
    if network.missing.has_sentinel:
        raise KozaError("a number that stands for a missing value must be filled in first of all")


def recut(trees: Any, goes_right: Any) -> Any:
    return cuts.recut(trees, *cuts.find_boundaries(goes_right, int((~trees.is_leaf).sum())))


def first_float32(holds: Any, count: int) -> Any:
    boundary, below = cuts.find_boundaries(holds, count)
    return np.where(below, -np.finfo(np.float32).max, boundary)
