"""What training returns: ordinary networks that know a little more."""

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
    """From a formula without targets. As a network, it gives its inputs back through the code."""

    encoder: Network  # from the inputs to the code; it can be written as any other
    scaling: Scaling

    def encode(self, X: Any) -> Floats:
        """(events, units of the last layer)."""
        return self.encoder.predict(X)

    def reconstruct(self, X: Any) -> Floats:
        """(events, inputs), in the inputs' own units."""
        return self.predict(X)

    def reconstruction_error(self, X: Any) -> Floats:
        """For each event, the mean over its scaled inputs of the squared error."""
        events = as_matrix(X, self.variables, self.n_inputs)
        errors = self.predict(events) - events.clip(self.scaling.low, self.scaling.high)
        return np.square(errors * self.scaling.scale)[:, ~self.scaling.is_constant].mean(axis=1)
