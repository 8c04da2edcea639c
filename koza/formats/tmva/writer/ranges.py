"""A file states a range for each variable, in which ATLAS's converter draws its test events."""

import numpy as np

from koza.model import Forest, Network
from koza.model.arrays import LARGEST, Floats

Ranges = tuple[Floats, Floats]


def around_cuts(forest: Forest) -> Ranges:
    """Reach a little beyond the outermost cuts, so that events fall on both sides of each."""
    trees, n_inputs = forest.trees, forest.n_inputs
    splits = np.flatnonzero(~trees.is_leaf & (np.abs(trees.cut) < LARGEST))
    feature, cut = trees.feature[splits], trees.cut[splits].astype(np.float64)
    low, high = np.full(n_inputs, np.inf), np.full(n_inputs, -np.inf)
    np.minimum.at(low, feature, cut)
    np.maximum.at(high, feature, cut)
    low, high = np.where(low <= high, [low, high], 0.0)
    margin = np.where(low < high, (high - low) / 10, np.maximum(np.abs(low) / 10, 1))
    return _around((low + high) / 2, (high - low) / 2 + margin)


def working_range(network: Network) -> Ranges:
    centre, width = network.working_range()
    scale = np.where(network.scale == 0, 1, network.scale)
    return _around(network.shift + centre / scale, 3 * width / np.abs(scale))


def _around(centre: Floats, radius: Floats) -> Ranges:
    radius = np.maximum(radius, 1e-6 * np.abs(centre))  # so that the ends differ in float32
    low, high = np.clip([centre - radius, centre + radius], -LARGEST, LARGEST)
    return low, high
