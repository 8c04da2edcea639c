"""A writer asks here whether a forest keeps its scores in a consumer that rounds to float32."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.model import Forest
from koza.model.arrays import LARGEST, Floats
from koza.model.building import input_row, sum_trees
from koza.model.sampling import typical_events

_MAX_LEAVES = 1 << 22  # events times trees, which bounds the memory
_SAFETY = 2  # for events that are worse than any that was tried

Addition = Callable[[Floats, float], NDArray[Any]]
"""This adds an output's leaves, which are (events, trees), and its offset, as a consumer does."""


def require_accuracy(forest: Forest, add: Addition, tolerance: float, consumer: str) -> None:
    """Refuse a forest unless the consumer's arithmetic stays well within the tolerance."""
    if forest.trees.largest_sum + np.abs(forest.offset).max() > LARGEST:
        raise KozaError(f"the leaves overflow {consumer}'s float32; write the model as C++ or ONNX")
    if (error := _largest_error(forest, add)) * _SAFETY > tolerance:
        raise KozaError(
            f"{consumer}'s rounding to float32 moves this model's scores by {error:.2g} on "
            f"trial events, so koza cannot promise {tolerance:g} for all; use fewer trees, or "
            "write it as C++ or ONNX"
        )


def _largest_error(forest: Forest, add: Addition) -> float:
    trees = forest.trees
    outputs = (trees.output[:, None] + np.arange(trees.leaf_width)).ravel()
    count = min(max(_MAX_LEAVES // len(outputs), 50), 2000)
    events = typical_events(forest, count, np.random.default_rng(0))
    apart = replace(trees, output=np.arange(0, len(outputs), trees.leaf_width, dtype=np.int32))
    leaves = sum_trees(input_row(forest.n_inputs), apart, len(outputs)).evaluate(events)

    def scores(add: Addition) -> Floats:
        sums = [add(leaves[:, outputs == k], offset) for k, offset in enumerate(forest.offset)]
        return forest.link.apply(np.column_stack(sums).astype(np.float64))

    exact = scores(lambda terms, offset: terms.sum(axis=1) + offset)
    return float(np.abs(scores(add) - exact).max() / np.abs(exact).max(initial=1.0))
