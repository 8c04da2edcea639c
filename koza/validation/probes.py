"""Probe events are made from a model itself, to meet it where a conversion goes wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model import Forest, Model
from koza.model.arrays import LARGEST, Events, step_down, step_up, to_float32
from koza.model.graph import described
from koza.model.operators import SumTrees
from koza.model.rewrites.forests import on_raw_inputs, raw_inputs_of
from koza.model.sampling import typical_events
from koza.model.switch import Switch
from koza.model.traversal import evaluate, ordered
from koza.validation.cut_probes import Coverage, cut_probes, slopes, splits_as_stumps
from koza.validation.limits import (
    MAX_PROBE_VALUES,
    MAX_PROBED_CUTS,
    MAX_PROBED_ENSEMBLES,
    MAX_SUSPECT_CUTS,
)

_PAIRS_FOR_A_SUSPECT = 128
_SPREADS = (0.3, 1.0, 2.0)
_WORK_FOR_SPREAD = 1 << 27  # events times the values in all nodes


@dataclass(frozen=True, eq=False)
class Probes:
    events: Events
    coverage: Coverage | None = None  # for a model with trees


def make_probes(
    model: Model,
    *,
    with_nan: bool = True,
    max_cuts: int = MAX_PROBED_CUTS,
    n_spread: int = 1000,
    splits: NDArray[Any] | None = None,
    dtype: DTypeLike = np.float32,
    unreduced: Model | None = None,
) -> Probes:
    """Spread events over the working range, give some missing values, and put a pair at each cut.

    They are the same at every call. A forest with more than `max_cuts` cuts gets a sample of them.
    `splits` are the nodes to probe, if not all; one that is repeated gets several pairs.
    The source's `unreduced` graph, if given, tells for which events the source has a score.
    """
    random = np.random.default_rng(0)
    guide = unreduced or model
    n_spread = min(n_spread, max(_WORK_FOR_SPREAD // sum(node.size for node in guide.nodes), 30))
    spreads = [typical_events(guide, -(-n_spread // 3), random, spread) for spread in _SPREADS]
    spread = random.permutation(np.concatenate(spreads))[:n_spread].astype(dtype)
    max_cuts = min(max_cuts, max(MAX_PROBE_VALUES // model.n_inputs, 1))
    if isinstance(model, Forest):
        at_cuts = [_at_cuts(model, splits, spread, with_nan, max_cuts, random)]
    else:
        at_cuts = list(_at_cuts_of_graph(model, spread, with_nan, max_cuts, random))
    missing = _with_missing(model, spread, with_nan, random)
    events = np.concatenate([*(each.events for each in at_cuts), spread, missing], dtype=dtype)
    return Probes(_clear_of_sentinels(events, model), Coverage.total(e.coverage for e in at_cuts))


def probes_of_file(file: Forest, source: Model, order: Sequence[int]) -> Events:
    """Make a file's own probes, and many more at each cut that its source does not have.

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
            suspects = np.repeat(splits[~is_known][:MAX_SUSPECT_CUTS], _PAIRS_FOR_A_SUSPECT)
            closer = make_probes(file, with_nan=False, splits=suspects).events
            events = np.concatenate([events, closer])
    return events[:, np.argsort(order)]


def _at_cuts(
    forest: Forest,
    splits: NDArray[Any] | None,
    spread: Events,
    with_nan: bool,
    max_cuts: int,
    random: np.random.Generator,
) -> Probes:
    splits = np.flatnonzero(~forest.trees.is_leaf) if splits is None else splits
    # The background is the quarter of the events where the link flattens a wrong leaf least.
    steepest_first = np.argsort(-slopes(forest, spread).round(6), kind="stable")
    background = spread[steepest_first[: len(spread) // 4 + 1]]
    return Probes(*cut_probes(forest, splits, background, with_nan, max_cuts, random))


def _at_cuts_of_graph(
    model: Model, spread: Events, with_nan: bool, max_cuts: int, random: np.random.Generator
) -> Iterator[Probes]:
    """Aim at the raw inputs, wherever cuts can be traced back to them."""
    holders = [node for node in model.nodes if isinstance(node, SumTrees | Switch)]
    share = max(max_cuts // min(len(holders) or 1, MAX_PROBED_ENSEMBLES), 1)
    for index, node in enumerate(holders):
        if isinstance(node, Switch):
            yield from _in_branches(node, spread, with_nan, share)
            continue
        n_cuts = int((~node.trees.is_leaf).sum())
        if index >= MAX_PROBED_ENSEMBLES:
            yield Probes(spread[:0], Coverage(0, n_cuts))
            continue
        is_traced = (raw_inputs_of(node.operands[0]) >= 0)[node.trees.feature] | node.trees.is_leaf
        if not is_traced.all():  # the others' cuts are met, though perhaps off the event's path
            node = replace(node, trees=splits_as_stumps(node.trees, is_traced))
        found = Probes(spread[:0])
        if raw := on_raw_inputs(node, model):
            fields = {**described(model), "missing": raw[1], "output_names": ()}
            forest = Forest(**fields, trees=raw[0], offset=np.zeros(node.size))
            found = _at_cuts(forest, None, spread, with_nan, share, random)
        is_aimed = raw and is_traced.all()
        yield found if is_aimed else replace(found, coverage=Coverage(0, n_cuts, untraced=n_cuts))


def _in_branches(switch: Switch, spread: Events, with_nan: bool, max_cuts: int) -> Iterator[Probes]:
    """Put each branch's own probes into events that the switch gives to that branch."""
    number, row = map(ordered, switch.operands)
    source = raw_inputs_of(row[-1])
    for index, branch in enumerate(switch.branches):
        own = make_probes(
            branch, with_nan=with_nan, max_cuts=max_cuts, n_spread=len(spread), dtype=spread.dtype
        )
        hosts = spread[evaluate(number, spread) == index]
        events = np.resize(hosts if len(hosts) else spread, (len(own.events), spread.shape[1]))
        events[:, source[source >= 0]] = own.events[:, source >= 0]
        is_intact = np.array_equal(evaluate(row, events), own.events, equal_nan=True)
        coverage = own.coverage
        if coverage and not (is_intact and (evaluate(number, events) == index).all()):
            coverage = Coverage(0, coverage.cuts, untraced=coverage.cuts)
        yield Probes(events, coverage)


def _with_missing(
    model: Model, spread: Events, with_nan: bool, random: np.random.Generator
) -> Events:
    """Put NaN, and each sentinel and its float32 neighbours, in about two inputs an event."""
    missing = model.missing
    tokens = [np.full(model.n_inputs, np.nan, np.float32)] if with_nan else []
    base = spread[: len(spread) // 8 + 1]
    if missing.has_sentinel:
        # Beside a sentinel, a network is far outside its working range.
        beside = step_down(missing.sentinel), step_up(missing.sentinel_end)
        for token in (missing.sentinel, *(beside if isinstance(model, Forest) else ())):
            tokens.append(np.where(np.isfinite(token), token, base))
    chance = 2 / (model.n_inputs + 2)
    parts = [np.where(random.random(base.shape) < chance, token, base) for token in tokens]
    return np.concatenate([spread[:0], *parts])


def _clear_of_sentinels(events: Events, model: Model) -> Events:
    """A double that only rounds to a sentinel counts as one in koza, but not in every source."""
    if events.dtype == np.float32:
        return events
    # A range of sentinels may also end between two float32, such as LightGBM's behind a scaler.
    missing, rounded = model.missing, to_float32(events)
    is_near = (step_down(missing.sentinel) <= rounded) & (rounded <= step_up(missing.sentinel_end))
    return np.where(is_near, rounded, events)
