"""A layer is one dense step of a network, with its activation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Floats, freeze
from koza.model.building import dense
from koza.model.operators import Node


@dataclass(frozen=True, eq=False)
class Layer:
    """A layer computes `activation(weights @ x + bias)`."""

    weights: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)
    activation: Activation = Activation.LINEAR
    alpha: float = 1.0  # for the activations that take a parameter

    def __post_init__(self) -> None:
        freeze(self, weights=np.float64, bias=np.float64)
        if self.weights.ndim != 2 or self.bias.shape != self.weights.shape[:1]:
            raise KozaError(
                f"weights of shape {self.weights.shape} do not fit a bias of {self.bias.shape}"
            )
        if not self.weights.size:
            raise KozaError("a layer has no units")
        if not all(np.isfinite(part).all() for part in (self.weights, self.bias, self.alpha)):
            raise KozaError("a layer holds a number that is not finite")

    @classmethod
    def elementwise(
        cls,
        width: int,
        factor: ArrayLike = 1.0,
        bias: ArrayLike = 0.0,
        activation: Activation = Activation.LINEAR,
        alpha: float = 1.0,
    ) -> Self:
        """Make `activation(factor * x + bias)`: a normalisation, or an activation on its own."""
        ones = np.ones(width)
        return cls(np.diag(ones * np.asarray(factor)), ones * np.asarray(bias), activation, alpha)

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[1]

    @property
    def n_outputs(self) -> int:
        return self.weights.shape[0]

    @property
    def reach(self) -> Floats:
        """Tell for each input how far a typical sum would move if all inputs weighed as it does."""
        return np.sqrt(np.mean(self.weights**2, axis=0) * self.n_inputs)

    @property
    def largest_sum(self) -> float:
        """Bound the size of the sums, for inputs from -1 to 1."""
        return (np.abs(self.weights).sum(axis=1) + np.abs(self.bias)).max()

    def working_range(self) -> tuple[Floats, Floats]:
        """Find the centre and width of the inputs at which the sums are of order 1.

        That finds the range of the inputs even where they were never scaled.
        """
        width = 1 / np.where(self.reach > 1e-20, self.reach, 1.0)
        unit = self.weights * width
        if self.n_inputs <= self.n_outputs:
            centre = np.linalg.solve(
                unit.T @ unit + 0.1 * np.eye(self.n_inputs), unit.T @ self.bias
            )
        else:  # the same, through the smaller matrix
            centre = unit.T @ np.linalg.solve(
                unit @ unit.T + 0.1 * np.eye(self.n_outputs), self.bias
            )
        return -centre * width, width

    def build(self, x: Node) -> Node:
        return self.activation.build(dense(x, self.weights, self.bias), self.alpha)
