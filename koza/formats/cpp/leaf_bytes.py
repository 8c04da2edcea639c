"""The leaves of small trees become tables of bytes, for kernels/leaf_bytes.hpp."""

import numpy as np

from koza.formats.cpp.source import constant, starts_of, table
from koza.model.arrays import Floats, Indices

_SHUFFLED_LEAVES = 16
_TREES_PER_SUM = 256
_MOST_OUTPUTS = 16  # each takes about 3 KiB of the stack
# These are rough counts of cycles an event.
_LEAF_IN_DOUBLE, _SHUFFLE, _SUM = 0.95, 0.022, 5.0

NO_LEAF_BYTES = [constant("std::size_t", "bytes_per_leaf", 0)]


def leaf_bytes(leaves: Floats, n_leaves: Indices, output: Indices, n_outputs: int) -> list[str]:
    """Give the members for trees with so many of these leaves each, if the bytes pay."""
    n_trees, first = len(n_leaves), starts_of(n_leaves)
    tree = np.repeat(np.arange(n_trees), n_leaves)
    least, quantum = np.minimum.reduceat(leaves, first), _lowest_bit(leaves)
    if np.maximum.reduceat(np.abs(leaves), first).sum() >= 2.0**52 * quantum:
        return NO_LEAF_BYTES  # their sums round
    quanta = ((leaves - least[tree]) / quantum).astype("<u8")
    n_bytes = -(-int(quanta.max()).bit_length() // 8)
    n_shuffles = -(-n_leaves.max() // _SHUFFLED_LEAVES)
    saved = n_trees * (_LEAF_IN_DOUBLE - _SHUFFLE * n_bytes * (n_shuffles + 1))
    is_worthwhile = saved > _SUM * n_outputs * -(-n_trees // _TREES_PER_SUM)
    if not (n_bytes and is_worthwhile and n_outputs <= _MOST_OUTPUTS):
        return NO_LEAF_BYTES

    planes = np.zeros((n_trees, n_bytes, n_shuffles * _SHUFFLED_LEAVES), np.uint8)
    planes[tree, :, np.arange(len(tree)) - first[tree]] = quanta[:, None].view(np.uint8)[
        :, :n_bytes
    ]
    return [
        constant("std::size_t", "bytes_per_leaf", n_bytes),
        constant("std::size_t", "leaves_per_tree", planes.shape[2]),
        constant("double", "quantum", quantum),
        table("double", "least_sums", np.bincount(output, least, n_outputs)),
        # NEON reads two shuffles' worth at a time.
        table(
            "std::uint64_t",
            "leaf_bytes",
            np.append(planes, np.zeros(_SHUFFLED_LEAVES, np.uint8)).view("<u8"),
        ),
    ]


def _lowest_bit(values: Floats) -> float:
    """Find the largest power of 2 of which all values are multiples."""
    fraction, exponent = np.frexp(np.append(values[values != 0], 2.0**1000))
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return float(np.ldexp(digits & -digits, exponent - 53).min())
