"""These functions find the nodes that may be computed in float32, and for which events."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from koza.model.arrays import Flags, Floats, to_float32
from koza.model.base import Model
from koza.model.layer import Layer
from koza.model.operators import Constant, Dense, Input, Lookup, Node, Rearrange
from koza.model.sampling import typical_events

_MOST_TRIALS, _FEWEST_TRIALS = 2000, 30
_PRODUCTS_IN_TRIALS, _VALUES_IN_TRIALS = 600_000_000, 8_000_000  # at each spread
_SPREADS = (1, 1.5, 2, 3, 4, 6, 8, 16, 32, 64, 256, 1024)  # in widths of the working range
_FEW_SPREADS = (1, 2, 4, 8)  # for a graph whose trials are slow
_SHARE_OUTSIDE = 0.07  # of the trials that vouch for a range
_ROUNDING = 2.0**-25  # the typical relative error of one operation
_SMALLEST = 2.0**-90  # an exponential may stop here
_LARGEST = 1e15  # below this, neither overflow nor underflow matters

# These nodes jump where an operand passes some value.
_DECISIONS = {"trees", "switch", "lookup", "bin", "less", "less_equal", "equal", "mask", "sign"}
_DECISIONS |= {"floor", "ceil", "trunc", "round", "fmod", "remainder", "integer_remainder"}
_DECISIONS |= {"logical_not", "logical_and", "logical_or", "bitwise_and", "bitwise_or"}
_DECISIONS |= {"isnan", "isinf", "copysign"}

# These keep finite numbers finite. Each is given with its error, in roundings of the result.
FLOAT32_NODES = {
    **dict.fromkeys(["rearrange", "join", "float32", "negative", "abs", "relu", "where"], 0),
    **dict.fromkeys(["minimum", "maximum", "min", "max"], 0),
    **dict.fromkeys(["add", "subtract", "multiply", "divide", "square", "sum", "leaky_relu"], 1),
    **dict.fromkeys(["elu", "selu", "gelu", "swish", "softplus", "softsign", "sigmoid"], 2),
    **dict.fromkeys(["hard_sigmoid", "tanh", "gauss"], 2),
}
# With only these, errors grow in step with the scores.
_PROPORTIONAL = {"dense", "rearrange", "join", "float32", "negative", "abs", "relu", "leaky_relu"}
_PROPORTIONAL |= {"add", "subtract", "multiply", "sum"}


class Ellipsoid(NamedTuple):
    """Inside, the squares of `(value - centre) / radius` add up to at most 1."""

    centre: Floats  # along the last axis
    radius: Floats


NO_OVERFLOW = Ellipsoid(np.zeros(1), np.full(1, _LARGEST))


class Range(NamedTuple):
    """Float32 is accurate enough for an event that lies inside all of the ellipsoids."""

    nodes: set[Node]  # to compute in float32
    ellipsoids: dict[Node, Ellipsoid]  # for the values in double that those nodes take
    spread: float  # of the trials that vouch for it, in widths of the working range


def decisive_nodes(nodes: Sequence[Node]) -> set[Node]:
    """Find the nodes whose last bit can decide a cut, a comparison, a bin or a row of a table."""
    decisive: set[Node] = set()
    for node in reversed(nodes):
        if node in decisive or node.kind in _DECISIONS:
            decisive.update(node.operands)
        elif node.kind == "where":
            decisive.add(node.operands[0])
    return decisive


def float32_range(
    model: Model, enough: float = np.inf, nodes: Sequence[Node] | None = None
) -> Range | None:
    """Find the widest range in which rounding stays well within the model's tolerance.

    The trials end early once they have reached a spread that is `enough`. `nodes` may give the
    model's own nodes in another form.
    """
    nodes = nodes or model.nodes
    if not (chosen := _float32_nodes(nodes)):
        return None
    trials = _Trials(model, nodes, chosen)
    can_saturate = any(node.kind not in _PROPORTIONAL for node in trials.rounded)
    ellipsoids = dict.fromkeys(trials.entries, NO_OVERFLOW)
    typical: dict[Node, Ellipsoid] = {}
    found, largest_score = None, None
    for spread in trials.spreads:
        scores, errors, *entries = trials.run(spread)
        if len(scores) < trials.count / 10:
            break
        largest_score = largest_score or np.abs(scores).max(initial=1.0)
        allowed = model.tolerance * np.maximum(np.abs(scores), largest_score)
        # Far out, units saturate, and few trials meet the places where errors are largest.
        safety = max(2.0, spread**0.5 * can_saturate)
        if not (errors * safety <= allowed).all():
            break
        for node, values in zip(trials.ranged, entries, strict=True):
            rows = values.reshape(len(values), -1, (node.shape or (1,))[-1])
            centre, width = typical.setdefault(node, _centre_and_width(rows))
            squares = (((rows - centre) / width) ** 2).sum(axis=(1, 2))
            reach = np.quantile(squares, 1 - _SHARE_OUTSIDE / len(entries))
            ellipsoids[node] = Ellipsoid(centre, width * max(reach, 1.01 * node.size) ** 0.5)
        found = Range(chosen, dict(ellipsoids), spread)
        if spread >= enough:
            break
    return found


def scales_in_float32(shift: Floats, scale: Floats) -> bool:
    """Tell whether float32 computes `(x - shift) * scale` of a float32 with a single rounding.

    That gives what double would be rounded to, so the trials hold for either.
    """
    mantissa, exponent = np.frexp(np.abs(scale))
    is_power = (scale == 0) | ((mantissa == 0.5) & (np.abs(exponent) < np.log2(_LARGEST)))
    return bool(is_power.all()) and np.array_equal(to_float32(shift), shift)


class _Trials:
    """Seeded noise stands in for rounding, so that every machine comes to the same range."""

    def __init__(self, model: Model, nodes: Sequence[Node], chosen: set[Node]) -> None:
        self.model, self.nodes, self.chosen = model, nodes, chosen
        self.random = np.random.default_rng(0)
        taken = {operand for node in chosen for operand in node.operands} - chosen
        self.entries = [node for node in nodes if node in taken and not isinstance(node, Constant)]
        # Only what leads from the inputs to a layer has a known range. The rest must be finite.
        self.rounded = _after(nodes, chosen)
        leading = _before_layers(nodes) - self.rounded
        # A table's rows need no range, since the trials draw from all of them.
        self.embeddings = {node for node in self.entries if isinstance(node, Lookup)}
        self.ranged = [
            node for node in self.entries if node in leading and node not in self.embeddings
        ]
        layers = [node for node in nodes if isinstance(node, Dense)]
        self.working_ranges = {
            layer.operands[0]: Layer(layer.weights, layer.bias).working_range()
            for layer in layers
            if layer.operands[0] in self.ranged
        }

        values = sum(node.size for node in nodes if not isinstance(node, Constant))
        products = sum(layer.size * layer.weights.shape[1] for layer in layers)
        self.at_a_time = max(_VALUES_IN_TRIALS // values, 1)
        affordable = min(_PRODUCTS_IN_TRIALS // products, self.at_a_time)
        self.count = min(max(affordable, _FEWEST_TRIALS), _MOST_TRIALS)
        self.spreads = _SPREADS if affordable >= _FEWEST_TRIALS else _FEW_SPREADS

    def run(self, spread: float) -> list[Floats]:
        """Give the scores, their errors and the ranged values, of the trials that stay finite."""
        with np.errstate(all="ignore"):
            events = typical_events(self.model, self.count, self.random, spread)
            # Not all steps can be undone, so every other trial starts at the layers themselves.
            skips = np.arange(self.count) % 2 == 0
            parts = [
                self._run(events[first:][: self.at_a_time], skips[first:][: self.at_a_time], spread)
                for first in range(0, self.count, self.at_a_time)
            ]
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def _run(self, events: Floats, skips: Flags, spread: float) -> list[Floats]:
        exact: dict[Node, Floats] = {}
        noisy: dict[Node, Floats] = {}
        for node in self.nodes:
            given = [events] if isinstance(node, Input) else [exact[each] for each in node.operands]
            values = node.evaluate(*given)
            if node in self.working_ranges or node in self.embeddings:
                values = values.copy()
                values[skips] = self._draw(node, skips.sum(), spread)
            exact[node] = values
            operands = [noisy[each] for each in node.operands]
            if any(noisy[each] is not exact[each] for each in node.operands):
                values = node.evaluate(*operands)
            if node in self.chosen and (isinstance(node, Dense) or FLOAT32_NODES[node.kind]):
                noise = self.random.standard_normal(values.shape, np.float32)
                values = values + noise * _error(node, operands, values)
            noisy[node] = values
        output = self.nodes[-1]
        errors = np.abs(noisy[output] - exact[output])
        in_float32 = [*self.chosen, *self.entries]
        errors[~_are_small([noisy[each] for each in in_float32])] = np.inf
        given = [exact[each] for each in self.entries if each not in self.rounded]
        is_usable = _are_small([*given, exact[output]])
        results = exact[output], errors, *(exact[each] for each in self.ranged)
        return [each[is_usable] for each in results]

    def _draw(self, node: Node, count: int, spread: float) -> Floats:
        if isinstance(node, Lookup):
            return self.random.choice(node.table, (count, *node.operands[0].shape))
        centre, width = self.working_ranges[node]
        return centre + spread * width * self.random.standard_normal((count, *node.shape))


def _float32_nodes(nodes: Sequence[Node]) -> set[Node]:
    """Choose the dense nodes, and what follows them as far as float32 is safe."""
    layers = {node for node in nodes if isinstance(node, Dense)}
    is_mixed = any(node.kind in ("trees", "switch") for node in nodes)
    if is_mixed or layers & decisive_nodes(nodes):
        return set()
    chosen, before_layers = set[Node](layers), _before_layers(nodes)
    for node in nodes:
        is_mere_join = isinstance(node, Rearrange) and node not in before_layers
        follows = all if is_mere_join else any
        varying = [each for each in node.operands if not isinstance(each, Constant)]
        if _is_safe(node) and follows(each in chosen for each in varying):
            chosen.add(node)
    # The windows of a convolution repeat values, which are rounded once and not for each window.
    windows = {each for each in nodes if isinstance(each, Rearrange) and len(each.operands) == 1}
    windows -= {operand for node in nodes if node not in chosen for operand in node.operands}
    return chosen | {each for each in windows - {nodes[-1]} if each.size > each.operands[0].size}


def _is_safe(node: Node) -> bool:
    constants = [each.values for each in node.operands if isinstance(each, Constant)]
    if node.kind == "divide":
        divisor = node.operands[1]
        if not isinstance(divisor, Constant) or (np.abs(divisor.values) < 1 / _LARGEST).any():
            return False
    return node.kind in FLOAT32_NODES and all((np.abs(c) < _LARGEST).all() for c in constants)


def _before_layers(nodes: Sequence[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in reversed(nodes):
        if node in found or isinstance(node, Dense):
            found.update(node.operands)
    return found


def _after(nodes: Sequence[Node], origins: set[Node]) -> set[Node]:
    found = set(origins)
    for node in nodes:
        if not found.isdisjoint(node.operands):
            found.add(node)
    return found


def _are_small(values: Sequence[Floats]) -> Flags:
    """Tell for each event whether none of these values comes near to overflowing."""
    largest = [np.abs(each).reshape(len(each), -1).max(axis=1) for each in values]
    return np.asarray(np.max(largest, axis=0) < _LARGEST)


def _centre_and_width(values: Floats) -> Ellipsoid:
    """A flag is as typical when it is 0 as when it is 1, however rare one was in the trials."""
    centre, width = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
    is_flag = ((values == 0) | (values == 1)).all(axis=(0, 1))
    is_fixed = width <= np.maximum(_ROUNDING * np.abs(centre), 1 / _LARGEST)
    return Ellipsoid(centre, np.where(is_flag | is_fixed, 1.0, width))


def _error(node: Node, operands: list[Floats], z: Floats) -> Floats:
    """Estimate the typical error with which float32 computes `z`."""
    if isinstance(node, Dense):
        # Each partial sum is rounded: they run from the bias to z, and stray as the terms do.
        # So is each weight, and each value that the layer takes.
        [x], weights, bias = operands, node.weights, node.bias
        terms = (x.reshape(-1, x.shape[-1]) ** 2 @ weights.T**2).reshape(z.shape)
        n_sums = np.count_nonzero(x, axis=-1, keepdims=True)  # to add 0 rounds nothing
        partial_sums = n_sums * (terms / 6 + (z * z + z * bias + bias * bias) / 3)
        size = np.sqrt(partial_sums + z * z + 4 * terms)
        return np.where(np.abs(weights).max() < _LARGEST, _ROUNDING * size, np.inf)
    size = FLOAT32_NODES[node.kind] * np.abs(z)
    if node.kind in ("add", "subtract"):  # an operand's own rounding outlasts a cancellation
        size = size + np.abs(node.evaluate(operands[0], 0 * operands[1]))
    return _ROUNDING * size + _SMALLEST
