"""Where float32 arithmetic is accurate enough for a network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from koza.model.activations import Activation
from koza.model.arrays import Floats
from koza.model.network import Network
from koza.model.operators import Node

_N_TRIALS = 2000
_SPREADS = (1, 1.5, 2, 3, 4, 8, 16, 64, 256, 1024)  # in widths of the working range
_ROUNDING = 2.0**-25  # the typical relative error of one operation
_LARGEST = 1e15  # below this, neither overflow nor underflow matters
_ONLY_AT_THE_END = (Activation.EXP, Activation.SOFTMAX)


# These nodes jump where an operand passes some value.
_DECISIONS = {"trees", "switch", "lookup", "bin", "less", "less_equal", "equal", "mask", "sign"}
_DECISIONS |= {"floor", "ceil", "trunc", "round", "fmod", "remainder", "integer_remainder"}
_DECISIONS |= {"logical_not", "logical_and", "logical_or", "bitwise_and", "bitwise_or"}
_DECISIONS |= {"isnan", "isinf", "copysign"}


def decisive_nodes(nodes: Sequence[Node]) -> set[Node]:
    """Find the nodes whose last bit can decide a cut, a comparison, a bin or a row of a table."""
    decisive: set[Node] = set()
    for node in reversed(nodes):
        if node in decisive or node.kind in _DECISIONS:
            decisive.update(node.operands)
        elif node.kind == "where":
            decisive.add(node.operands[0])
    return decisive


class Range(NamedTuple):
    """An ellipsoid of scaled inputs."""

    centre: Floats
    radius: Floats
    spread: float  # of the trials that vouch for it, in widths of the working range


def float32_range(network: Network, enough: float = np.inf) -> Range | None:
    """The widest range in which rounding is found to stay well within the model's tolerance.

    The trials end early once they have reached a spread that is `enough`.
    """
    if any(layer.activation in _ONLY_AT_THE_END for layer in network.layers[:-1]):
        return None
    random = np.random.default_rng(0)
    centre, width = network.working_range()
    found, largest_score = None, None
    for spread in _SPREADS:
        values = centre + spread * width * random.standard_normal((_N_TRIALS, network.n_inputs))
        with np.errstate(all="ignore"):
            scores, errors = _scores_and_errors(network, values, random)
            largest_score = largest_score or np.abs(scores).max(initial=1.0)
            allowed = network.tolerance * np.maximum(np.abs(scores), largest_score)
            # Far out, units saturate, and few trials meet the places where errors are largest.
            safety = max(2.0, spread**0.5)
            if not (errors * safety <= allowed).all():
                break
        # About a tenth of the trials lay beyond this.
        found = Range(centre, (network.n_inputs**0.5 + 1) * spread * width, spread)
        if spread >= enough:
            break
    return found


def _scores_and_errors(
    network: Network, values: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Seeded noise stands in for rounding, so that every machine comes to the same range."""
    noisy = values
    for layer in network.layers:
        weights, bias = layer.weights, layer.bias
        z = noisy @ weights.T + bias
        if not all(np.abs(part).max() < _LARGEST for part in (noisy, weights, z)):
            return z, np.full_like(z, np.inf)
        # Each partial sum is rounded: they run from the bias to z, and stray as the terms do.
        # So is each weight, and each value that the last activation gave.
        terms = noisy**2 @ weights.T**2
        partial_sums = layer.n_inputs * (terms / 6 + (z * z + z * bias + bias * bias) / 3)
        z += _ROUNDING * np.sqrt(partial_sums + z * z + 8 * terms) * random.standard_normal(z.shape)
        values, noisy = layer.apply(values), layer.activation.apply(z, layer.alpha)
    return values, np.abs(noisy - values)
