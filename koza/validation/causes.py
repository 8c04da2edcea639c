"""These tests tell why a file fails, where the numbers show it. Each gives a sentence, or None."""

from itertools import combinations

import numpy as np

from koza.model import Forest, Model
from koza.model.arrays import Events, Flags, Floats, step_down, to_float32
from koza.model.switch import Switch
from koza.validation.comparison import Comparison, own_scorer, scores_in
from koza.validation.limits import MAX_RETRIED_EVENTS, MAX_SWAPPED_INPUTS, MAX_SWAPS
from koza.validation.scorer_pair import ScorerPair

_NEAR = 1e-4  # relative; covers a cut that was printed with five digits
_N_TRIED = 48  # events on which an order of the variables is tried
_ROUNDING_STEPS = 30  # that the roundings in all layers may add up to


def likely_cause(pair: ScorerPair, found: Comparison) -> str | None:
    tests = _only_missing, _rounding, _changed_scale, _other_outputs, _other_order, _only_on_cuts
    with np.errstate(invalid="ignore", over="ignore"):
        return next(filter(None, (test(pair, found) for test in tests)), None)


def _is_missing(pair: ScorerPair, events: Events) -> Flags:
    return np.isnan(pair.model.missing.as_nan(events))


def _only_missing(pair: ScorerPair, found: Comparison) -> str | None:
    has_missing = np.asarray(_is_missing(pair, found.events).any(axis=1))
    if has_missing.all() or not has_missing[found.is_wrong].all():
        return None
    advice = "convert with missing= (--missing), and put that number in place of NaN"
    has_nan = np.isnan(found.events[found.is_wrong]).any()
    return "only events with a missing value differ" + (
        f"; {pair.format.name} files cannot take NaN, so {advice}"
        if has_nan and not pair.format.keeps_nan and pair.kind == "file"
        else f": the {pair.kind} treats them in another way than the source does"
    )


def _rounding(pair: ScorerPair, found: Comparison) -> str | None:
    """Test whether a float32 step in each input moves a network's scores about as far."""
    model = pair.model
    if _has_trees(model):  # then a step across a cut would be taken for rounding
        return None
    rows = some_of(found.is_wrong, MAX_RETRIED_EVENTS)
    events = found.events[rows]
    scores, reach = model.predict(events), np.zeros(len(events))
    for index, is_missing in enumerate(_is_missing(pair, events).T):
        moved = events.copy()
        moved[~is_missing, index] = step_down(events[~is_missing, index])
        reach += np.abs(model.predict(moved) - scores).max(axis=1)
    if not (found.differences[rows] <= _ROUNDING_STEPS * reach).all():
        return None
    return (
        f"float32 rounding, in the source or in the {pair.kind}: the network magnifies one float32 "
        "step of its inputs about as much, as it does when they are large and not scaled"
    )


def _has_trees(model: Model) -> bool:
    return any(
        any(map(_has_trees, node.branches)) if isinstance(node, Switch) else node.kind == "trees"
        for node in model.nodes
    )


def _changed_scale(pair: ScorerPair, found: Comparison) -> str | None:
    is_scored = np.isfinite(found.expected).all(axis=1)
    expected, actual = found.expected[is_scored], found.actual[is_scored]
    if not np.isfinite(actual).all() or found.is_wrong.sum() <= len(expected) / 2:
        return None
    slack = 2 * found.allowed
    if (np.ptp(shifts := actual - expected, axis=0) <= slack).all():
        by = ", ".join(f"{shift:+.4g}" for shift in shifts.mean(axis=0))
        return f"every score is shifted by {by}: the ROC is the same, but every cut has moved"
    if expected.shape[1] > 1:
        return None
    x, y = expected[:, 0], actual[:, 0]
    if np.ptp(y) <= slack < np.ptp(x):
        return f"the {pair.kind} gives every event the same score, {y[0]:.6g}"
    if len(np.unique(x)) < 4:
        return None
    y_by_x = y[np.argsort(x)]
    if (y_by_x - np.minimum.accumulate(y_by_x)).max() <= slack:
        falls = f"the {pair.kind}'s score falls as the source's rises"
        return f"{falls}: signal and background are swapped"
    if (np.maximum.accumulate(y_by_x) - y_by_x).max() > slack:
        return None
    slope = np.cov(x, y)[0, 1] / np.var(x, ddof=1)
    if np.ptp(rest := y - slope * x) <= slack * max(slope, 1):
        change = f"{slope:.4g} times the right one {rest.mean().round(7) + 0:+.4g}"
    else:
        change = "a monotone function of the right one, as from another offset or link"
    return f"the {pair.kind}'s score is {change}: the ROC is the same, but every cut has moved"


def _other_outputs(pair: ScorerPair, found: Comparison) -> str | None:
    rows = some_of(found.is_wrong, MAX_RETRIED_EVENTS)
    expected, actual = found.expected[rows], found.actual[rows]
    gaps = np.array([np.abs(expected - column[:, None]).max(axis=0) for column in actual.T])
    order = gaps.argmin(axis=1)
    if len(set(order)) < len(order) or not (gaps.min(axis=1) <= found.allowed).all():
        return None
    return f"the {pair.kind} gives the outputs in another order: {', '.join(map(str, order))}"


def _other_order(pair: ScorerPair, found: Comparison) -> str | None:
    """Look for an order of the inputs in which the model gives the file's scores."""
    model, n = pair.model, pair.model.n_inputs
    is_usable = np.asarray(np.isfinite(found.actual).all(1) & np.isfinite(found.events).all(1))
    evaluator = own_scorer(model, "")

    def errors(orders: list[list[int]], rows: Flags) -> Floats:
        events = np.concatenate([found.events[rows][:, order] for order in orders])
        scores = scores_in(pair.convention, evaluator, events)
        return np.abs(scores.reshape(len(orders), -1, model.n_outputs) - found.actual[rows])

    def best(orders: list[list[int]]) -> list[int]:
        return orders[np.sqrt(errors(orders, tried)).sum(axis=(1, 2)).argmin()]

    def improved(order: list[int]) -> list[int]:
        for _ in range(MAX_SWAPS if n <= MAX_SWAPPED_INPUTS else 0):
            swaps = [_swapped(order, *pair) for pair in combinations(range(n), 2)]
            if (better := best([order, *swaps])) is order:
                break
            order = better
        return order

    if not (tried := some_of(is_usable & found.is_wrong, _N_TRIED)).any():
        return None
    names = model.variables or [f"input {index}" for index in range(n)]
    same = list(range(n))
    usual = [pair.file_order, same[::-1], sorted(same, key=names.__getitem__)]
    usual += [np.argsort(each).tolist() for each in usual]
    confirming = tried | some_of(is_usable, MAX_RETRIED_EVENTS)
    for order in map(improved, (same, best(usual))):
        if order != same and (errors([order], confirming) <= 2 * found.allowed).all():
            moved = [f"{names[j]} in place of {names[i]}" for i, j in enumerate(order) if i != j]
            takes = f"the {pair.kind} takes {', '.join(moved)}"
            return f"the variables are in another order: {takes}"
    return None


def _only_on_cuts(pair: ScorerPair, found: Comparison) -> str | None:
    """Score the wrong events again, moved off the source's cuts but within the same leaves."""
    if not isinstance(forest := pair.model, Forest):
        return None
    before = found.events[some_of(found.is_wrong, MAX_RETRIED_EVENTS)]
    events = before.copy()
    for index, values in enumerate(events.T):
        cuts = forest.trees.cut[forest.trees.feature == index]
        edges = np.unique(np.append(cuts, to_float32([-np.inf, np.inf])))
        above = np.searchsorted(edges, values, side="right").clip(1, len(edges) - 1)
        low, high = edges[above - 1], step_down(edges[above])
        room = np.minimum(high / 2 - low / 2, _NEAR * np.maximum(np.abs(values), 1e-20))
        values[:] = np.clip(values, low + room, high - room)
    events = np.where(_is_missing(pair, before) | np.isinf(before), before, events)
    if np.array_equal(events, before, equal_nan=True):
        return None
    if not pair.comparison(events, pair.source_scores(events)[1], pair.file_scores(events)).passed:
        return None
    return "only events that sit on a cut differ: a cut was rounded or moved, or < stands for <="


def _swapped(order: list[int], first: int, second: int) -> list[int]:
    order = order.copy()
    order[first], order[second] = order[second], order[first]
    return order


def some_of(flags: Flags, most: int) -> Flags:
    """Choose at most so many of the flagged events, spread evenly over them."""
    rows = np.flatnonzero(flags)
    chosen = np.zeros(len(flags), bool)
    chosen[rows[:: len(rows) // most + 1]] = True
    return chosen
