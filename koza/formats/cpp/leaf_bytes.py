"""The leaves of small trees become tables of bytes, for kernels/leaf_bytes.hpp."""

import numpy as np

from koza.formats.cpp.source import constant, starts_of, table
from koza.formats.cpp.walk import GROUP_SIZE
from koza.model.arrays import Floats, Indices

_SHUFFLED_LEAVES = 16
_TREES_PER_SUM = 256
_MOST_OUTPUTS = 16  # each takes about 3 KiB of the stack
# These are rough counts of cycles an event. Shuffles are listed by the bytes of a vector.
_LEAF_IN_DOUBLE, _FURTHER_NUMBER, _SUM = 0.95, 0.25, 5.0
_SHUFFLE = {16: 0.022, 64: 0.005}
_NEVER = 128

NO_LEAF_BYTES = [constant("std::size_t", "lanes_for_leaf_bytes", _NEVER)]


def leaf_bytes(leaves: Floats, n_leaves: Indices, output: Indices, n_outputs: int) -> list[str]:
    """Give the members for trees with so many of these leaves each, if the bytes pay."""
    n_trees, first, width = len(n_leaves), starts_of(n_leaves), leaves.shape[1]
    tree = np.repeat(np.arange(n_trees), n_leaves)
    least, quantum = np.minimum.reduceat(leaves, first), _lowest_bit(leaves)
    if np.maximum.reduceat(np.abs(leaves).max(axis=1), first).sum() >= 2.0**52 * quantum:
        return NO_LEAF_BYTES  # their sums round
    quanta = ((leaves - least[tree]) / quantum).astype("<u8", order="C")
    n_bytes = -(-int(quanta.max()).bit_length() // 8)
    n_shuffles = -(-n_leaves.max() // _SHUFFLED_LEAVES)
    saved = n_trees * (_LEAF_IN_DOUBLE + _FURTHER_NUMBER * (width - 1))
    saved -= _SUM * n_outputs * -(-n_trees // _TREES_PER_SUM)
    work = n_trees * width * n_bytes * (n_shuffles + 1)
    paying = [lanes for lanes, cycles in _SHUFFLE.items() if work * cycles < saved]
    if not (n_bytes and paying and n_outputs <= _MOST_OUTPUTS):
        return NO_LEAF_BYTES

    planes = np.zeros((n_trees, width, n_bytes, n_shuffles * _SHUFFLED_LEAVES), np.uint8)
    in_bytes = quanta[..., None].view(np.uint8)[..., :n_bytes]
    planes[tree, ..., np.arange(len(tree)) - first[tree]] = in_bytes
    in_groups = planes.reshape(-1, GROUP_SIZE, width, planes[0, 0].size).swapaxes(1, 2)
    spare = np.zeros(max(_SHUFFLE), np.uint8)  # since tables are read in whole vectors
    outputs = output[:, None] + np.arange(width)
    return [
        constant("std::size_t", "lanes_for_leaf_bytes", min(paying)),
        constant("std::size_t", "bytes_per_leaf", n_bytes),
        constant("std::size_t", "leaves_per_tree", planes.shape[-1]),
        constant("double", "quantum", quantum),
        table("double", "least_sums", np.bincount(outputs.ravel(), least.ravel(), n_outputs)),
        table("std::uint64_t", "leaf_bytes", np.append(in_groups, spare).view("<u8")),
    ]


def _lowest_bit(values: Floats) -> float:
    """Find the largest power of 2 of which all values are multiples."""
    fraction, exponent = np.frexp(np.append(values[values != 0], 2.0**1000))
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return float(np.ldexp(digits & -digits, exponent - 53).min())
