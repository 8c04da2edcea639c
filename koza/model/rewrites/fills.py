"""Layers can fill in missing values, for consumers that have no step for it."""

from dataclasses import replace

import numpy as np

from koza.model.activations import Activation
from koza.model.arrays import Floats, Floats32, step_down, step_up, to_float32
from koza.model.layer import Layer
from koza.model.missing import Missing
from koza.model.network import Network
from koza.model.rewrites.layers import compose


def fill_with_layers(network: Network, consumer: str) -> Network:
    """Get the same scores for all numbers from a network that knows nothing of missing values.

    Three relu layers in front swap each sentinel for its fill, exactly if the consumer computes in
    double. No layer can do that for NaN.
    """
    missing = network.missing
    missing.require_sentinels(network.variables, consumer)
    plain = replace(network, missing=Missing.refused(network.n_inputs), fill=None)
    if not missing.has_sentinel:
        return plain
    assert network.fill is not None

    has_sentinel = ~np.isnan(missing.sentinel)
    # These inputs come in raw, since scaling could round a sentinel and its neighbour together.
    shift = np.where(has_sentinel, network.shift, 0.0)
    scale = np.where(has_sentinel, network.scale, 1.0)
    pick = np.eye(network.n_inputs)[has_sentinel]
    finders = _finders(pick, missing.sentinel[has_sentinel], missing.sentinel_end[has_sentinel])
    scaling = np.diag(scale)
    filled = Layer(
        np.hstack([scaling, -scaling, pick.T * (network.fill * scale)[:, None]]), -shift * scale
    )
    first, *others = network.layers
    return replace(
        plain,
        layers=(*finders, compose(filled, first), *others),
        shift=network.shift - shift,
        scale=np.where(has_sentinel, 1.0, network.scale),
    )


def _finders(pick: Floats, lowest: Floats32, highest: Floats32) -> list[Layer]:
    """Make layers from x to relu(x), relu(-x) and a flag for each picked input.

    At a sentinel the flag is 1 and both parts of x are 0; elsewhere the flag is 0.
    """
    n_picked, n_inputs = pick.shape
    low, high = _last_double(lowest, step_down(lowest)), _last_double(highest, step_up(highest))
    below, above = low - np.nextafter(low, -np.inf), np.nextafter(high, np.inf) - high
    identity = np.eye(n_inputs)
    distances = Layer(
        np.vstack([identity, -identity, -pick, pick]),
        np.concatenate([np.zeros(2 * n_inputs), low, -high]),
        Activation.RELU,
    )

    parts, flags = slice(2 * n_inputs), slice(2 * n_inputs, None)
    width = 2 * n_inputs + n_picked
    # The flag is relu(1 - distance / gap), and every other double is a gap away or more.
    weights, bias = np.eye(width, width + n_picked), np.zeros(width)
    weights[flags, flags] = -np.hstack([np.diag(1 / below), np.diag(1 / above)])
    bias[flags] = 1
    flagged = Layer(weights, bias, Activation.RELU)

    # Adding fill - sentinel instead would lose the fill beside a huge sentinel.
    weights = np.eye(width)
    weights[parts, flags] = -2 * np.vstack([pick.T, pick.T]) * np.maximum(-lowest, highest)
    return [distances, flagged, Layer(weights, np.zeros(width), Activation.RELU)]


def _last_double(values: Floats32, neighbours: Floats32) -> Floats:
    """Find the farthest double towards each neighbour that still rounds to the value."""
    # The largest float32 has infinity for a neighbour.
    middle = values + np.clip(neighbours.astype(np.float64) - values, -(2.0**104), 2.0**104) / 2
    return np.where(to_float32(middle) == values, middle, np.nextafter(middle, values))
