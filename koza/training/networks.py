"""Training returns ordinary networks that also hold their history."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from koza.model import Network
from koza.model.awkward_arrays import to_awkward
from koza.model.columns import as_rows
from koza.model.jagged import Jagged
from koza.training.history import History
from koza.training.scaling import Scaling


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TrainedNetwork(Network):
    """`koza.train` returns this `Network`, which can be written in any format.

    Attributes:
        history: The losses of each epoch.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> network = koza.train(events, "y ~ x", [4], epochs=3, verbose=False)
        >>> len(network.history.epochs), koza.convert(network, "tagger.yaml").format
        (3, 'agile')
    """

    history: History


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StackedAutoencoder(TrainedNetwork):
    """A formula without targets gives this network, which reproduces its inputs from a code.

    Its methods take events as `predict` does.

    Attributes:
        encoder: The network from the inputs to the code, which can be written as any other.
        scaling: The scaling of the inputs.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> line = {"a": x, "b": 2 * x}
        >>> stack = koza.train(line, "~ a + b", [4, 1], epochs=9, verbose=False)
        >>> stack.encode(line).shape, stack.reconstruct(line).shape
        ((200, 1), (200, 2))
        >>> usual, odd = stack.reconstruction_error([[0.5, 1], [0.5, -1]])
        >>> bool(odd > 10 * usual)
        True
    """

    encoder: Network
    scaling: Scaling

    def encode(self, X: Any) -> Any:
        """Compute the code: (events, units of the last layer)."""
        return self.encoder.predict(X)

    def reconstruct(self, X: Any) -> Any:
        """Reproduce the events: (events, inputs), in the inputs' own units."""
        return self.predict(X)

    def reconstruction_error(self, X: Any) -> Any:
        """Compute each event's or each object's mean squared error over its scaled inputs."""
        rows, offsets = as_rows(X, self.variables, self.n_inputs)
        errors = self.predict(rows) - rows.clip(self.scaling.low, self.scaling.high)
        means = np.square(errors * self.scaling.scale)[:, ~self.scaling.is_constant].mean(axis=1)
        return means if offsets is None else to_awkward(Jagged(offsets, means))
