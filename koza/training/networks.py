"""Training returns ordinary networks that also hold their history."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from koza.model import Network
from koza.model.arrays import Floats
from koza.model.columns import as_matrix
from koza.training.history import History
from koza.training.scaling import Scaling


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrainedNetwork(Network):
    history: History


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StackedAutoencoder(TrainedNetwork):
    """A formula without targets gives this network, which reproduces its inputs from a code."""

    encoder: Network  # from the inputs to the code; it can be written as any other
    scaling: Scaling

    def encode(self, X: Any) -> Floats:
        """Compute the code: (events, units of the last layer)."""
        return self.encoder.predict(X)

    def reconstruct(self, X: Any) -> Floats:
        """Reproduce the events: (events, inputs), in the inputs' own units."""
        return self.predict(X)

    def reconstruction_error(self, X: Any) -> Floats:
        """Compute each event's mean squared error over its scaled inputs."""
        events = as_matrix(X, self.variables, self.n_inputs)
        errors = self.predict(events) - events.clip(self.scaling.low, self.scaling.high)
        return np.square(errors * self.scaling.scale)[:, ~self.scaling.is_constant].mean(axis=1)
