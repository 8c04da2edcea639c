"""A network is a chain of dense layers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Scores, freeze
from koza.model.base import Model
from koza.model.building import dense, input_row
from koza.model.description import ScoreKind
from koza.model.graph import infer_score as infer_from_node
from koza.model.operators import Node, apply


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

    def apply(self, values: Floats) -> Floats:
        z = values @ self.weights.T
        z += self.bias
        return self.activation.apply(z, self.alpha)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Network(Model):
    """Missing values become `fill`; then the layers take `(x - shift) * scale`, all in double.

    The scaling is a step of its own, so that a float32 consumer loses no digits to a large shift.
    """

    layers: tuple[Layer, ...]
    shift: Floats  # (inputs,)
    scale: Floats  # (inputs,)
    fill: Floats | None = None  # (inputs,) raw values; used where `missing` lets NaN through

    def __post_init__(self) -> None:
        freeze(self, shift=np.float64, scale=np.float64)
        if not self.layers:
            raise KozaError("the network has no layers")
        super().__post_init__()
        steps = [self.shift, self.scale]
        if self.fill is not None:
            freeze(self, fill=np.float64)
            steps.append(self.fill)
        elif self.missing.has_sentinel:
            raise KozaError("the network has a sentinel, but no value to put in its place")
        if any(step.shape != (self.n_inputs,) or not np.isfinite(step).all() for step in steps):
            raise KozaError(f"the input scaling needs {self.n_inputs} finite numbers in each part")
        width = self.n_inputs
        for index, layer in enumerate(self.layers):
            if layer.n_inputs != width:
                raise KozaError(f"layer {index} takes {layer.n_inputs} values, but gets {width}")
            width = layer.n_outputs

    @property
    def n_outputs(self) -> int:
        return self.layers[-1].n_outputs

    @property
    def size(self) -> str:
        widths = "-".join(str(layer.n_outputs) for layer in self.layers)
        activations = ", ".join(dict.fromkeys(layer.activation for layer in self.layers))
        n_weights = sum(layer.weights.size + layer.bias.size for layer in self.layers)
        return f"{self.n_inputs}-{widths} ({activations}), {n_weights:,} weights"

    def working_range(self) -> tuple[Floats, Floats]:
        """Find the centre and width of the inputs after the scaling."""
        return self.layers[0].working_range()

    def build(self, x: Node) -> Node:
        x = x if self.fill is None else apply("fill", x, self.fill)
        x = (x - self.shift) * self.scale
        for layer in self.layers:
            x = layer.build(x)
        return x

    def _evaluate_block(self, events: Events) -> Scores:
        # Going through the nodes would double the time of one event.
        with np.errstate(all="ignore"):
            values = events if self.fill is None else np.where(np.isnan(events), self.fill, events)
            values = (values - self.shift) * self.scale
            for layer in self.layers:
                values = layer.apply(values)
        return values


def infer_score(last: Layer) -> ScoreKind:
    """Tell what the outputs mean from the last layer, for sources that do not say."""
    return infer_from_node(last.build(input_row(last.n_inputs)))
