"""Events made from a model itself, to meet it where a conversion goes wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.model import Forest, Model, Network
from koza.model.arrays import LARGEST, Events, step_down, step_up, to_float32
from koza.validation.cut_probes import Coverage, cut_probes, slopes, spread_over_cuts

MAX_CUTS = 100_000
_MAX_VALUES = 1 << 22  # cuts times inputs, which bounds the memory
_MAX_SUSPECTS, _PAIRS_FOR_A_SUSPECT = 32, 128


@dataclass(frozen=True, eq=False)
class Probes:
    events: Events
    coverage: Coverage | None = None  # for a forest


def make_probes(
    model: Model,
    *,
    with_nan: bool = True,
    max_cuts: int = MAX_CUTS,
    n_spread: int = 1000,
    splits: NDArray[Any] | None = None,
) -> Probes:
    """Events spread over the working range, some with missing values, and a pair at each cut.

    They are the same at every call. A forest with more than `max_cuts` cuts gets a sample of them.
    `splits` are the nodes to probe, if not all; one that is repeated gets several pairs.
    """
    random = np.random.default_rng(0)
    if isinstance(model, Network):
        spread = _spread_over_inputs(model, n_spread, random)
        return Probes(np.concatenate([spread, _with_missing(model, spread, with_nan, random)]))
    assert isinstance(model, Forest)
    spread = spread_over_cuts(model, n_spread, random)
    max_cuts = min(max_cuts, max(_MAX_VALUES // model.n_inputs, 1))
    if splits is None:
        splits = np.flatnonzero(~model.trees.is_leaf)
    background = _unsaturated(model, spread)
    at_cuts, coverage = cut_probes(model, splits, background, with_nan, max_cuts, random)
    missing = _with_missing(model, spread, with_nan, random)
    return Probes(np.concatenate([at_cuts, spread, missing]), coverage)


def probes_of_file(file: Forest, source: Model, order: Sequence[int]) -> Events:
    """A file's own probes, and many more at each cut that its source does not have.

    Those few are the suspects, which neither a sample nor a flat link may hide. The file's input i
    is the source's `order[i]`; the events come in the source's order.
    """
    events = make_probes(file, with_nan=False).events
    if isinstance(source, Forest):
        trees, known = file.trees, source.trees
        splits = np.flatnonzero(~trees.is_leaf)
        # An input and a cut, as one number.
        own = np.take(order, trees.feature[splits]) + 1j * trees.cut[splits].clip(-LARGEST, LARGEST)
        is_known = np.isin(own, known.feature + 1j * known.cut.clip(-LARGEST, LARGEST))
        if not is_known.all():
            suspects = np.repeat(splits[~is_known][:_MAX_SUSPECTS], _PAIRS_FOR_A_SUSPECT)
            closer = make_probes(file, with_nan=False, splits=suspects).events
            events = np.concatenate([events, closer])
    return events[:, np.argsort(order)]


def _spread_over_inputs(network: Network, count: int, random: np.random.Generator) -> Events:
    centre, width = network.working_range()
    radius = random.choice([0.3, 1.0, 2.0], size=(count, 1))
    scaled = centre + width * radius * random.standard_normal((count, network.n_inputs))
    return to_float32(network.shift + scaled / np.where(network.scale == 0, 1.0, network.scale))


def _unsaturated(forest: Forest, events: Events) -> Events:
    """The quarter of the events where the link flattens a wrong leaf least."""
    steepest_first = np.argsort(-slopes(forest, events).round(6), kind="stable")
    return events[steepest_first[: len(events) // 4 + 1]]


def _with_missing(
    model: Model, spread: Events, with_nan: bool, random: np.random.Generator
) -> Events:
    """NaN, and each sentinel and its float32 neighbours, in about two inputs an event."""
    missing = model.missing
    tokens = [np.full(model.n_inputs, np.nan, np.float32)] if with_nan else []
    base = spread[: len(spread) // 8 + 1]
    if missing.has_sentinel:
        # Beside a sentinel, a network is far outside its working range.
        beside = step_down(missing.sentinel), step_up(missing.sentinel_end)
        for token in (missing.sentinel, *(beside if isinstance(model, Forest) else ())):
            tokens.append(np.where(np.isnan(token), base, token))
    chance = 2 / (model.n_inputs + 2)
    parts = [np.where(random.random(base.shape) < chance, token, base) for token in tokens]
    return np.concatenate([spread[:0], *parts])
