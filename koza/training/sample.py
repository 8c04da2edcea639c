"""A sample holds the events as training takes them."""

from dataclasses import dataclass

import numpy as np

from koza.model import Variable
from koza.training.functions import Array
from koza.training.scaling import Scaling
from koza.training.targets import Targets


@dataclass(frozen=True, eq=False)
class Sample:
    variables: tuple[Variable, ...]
    inputs: Array  # (events, inputs), scaled
    targets: Targets  # for a formula without any, the inputs
    weights: Array | None  # (events,), of mean size 1 over the training events
    training: Array  # the numbers of the events
    held_out: Array
    input_scaling: Scaling
    target_scaling: Scaling | None  # of a regression
    is_per_object: bool  # then each event here is an object, such as a jet

    @property
    def is_supervised(self) -> bool:
        return self.targets.values is not self.inputs

    def weights_of(self, events: Array) -> Array:
        return np.ones(len(events), np.float32) if self.weights is None else self.weights[events]

    def mean_targets(self) -> Array:
        """Compute the weighted means over the training events."""
        total, total_weight = np.zeros(len(self.targets.output_names)), 0.0
        for events in np.array_split(self.training, len(self.training) * len(total) // 2**18 + 1):
            weights = self.weights_of(events).astype(np.float64)
            total += self.targets.of(events) @ weights
            total_weight += weights.sum()
        return total / total_weight
