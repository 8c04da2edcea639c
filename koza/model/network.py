"""A chain of dense layers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Scores, freeze
from koza.model.base import Model
from koza.model.description import ScoreKind

_VALUES_PER_BLOCK = 1 << 16  # keeps a block's activations in the processor's cache


@dataclass(frozen=True, eq=False)
class Layer:
    """`activation(weights @ x + bias)`."""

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
        """`activation(factor * x + bias)`: a normalisation, or an activation on its own."""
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
        """For each input, how far a typical sum would move if all inputs weighed as it does."""
        return np.sqrt(np.mean(self.weights**2, axis=0) * self.n_inputs)

    @property
    def largest_sum(self) -> float:
        """In size, for inputs from -1 to 1."""
        return (np.abs(self.weights).sum(axis=1) + np.abs(self.bias)).max()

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
        """The centre and width, after the scaling, at which the first layer's sums are of order 1.

        That finds the range of the inputs even where they were never scaled.
        """
        first = self.layers[0]
        reach = first.reach
        width = 1 / np.where(reach > 1e-20, reach, 1.0)
        unit = first.weights * width
        centre = np.linalg.solve(unit.T @ unit + 0.1 * np.eye(self.n_inputs), -unit.T @ first.bias)
        return centre * width, width

    def _evaluate(self, events: Events) -> Scores:
        scores = np.empty((len(events), self.n_outputs))
        widest = max(self.n_inputs, *(layer.n_outputs for layer in self.layers))
        step = max(_VALUES_PER_BLOCK // widest, 64)
        with np.errstate(invalid="ignore", over="ignore"):
            for first in range(0, len(events), step):
                values = events[first : first + step].astype(np.float64)
                if self.fill is not None:
                    values = np.where(np.isnan(values), self.fill, values)
                values = (values - self.shift) * self.scale
                for layer in self.layers:
                    values = layer.apply(values)
                scores[first : first + step] = values
        return scores


def infer_score(last: Layer) -> ScoreKind:
    """What the outputs of a network with this last layer mean, for sources that do not say."""
    if last.activation is Activation.SOFTMAX:
        return ScoreKind.MULTICLASS
    if last.activation is Activation.SIGMOID:
        return ScoreKind.PROBABILITY if last.n_outputs == 1 else ScoreKind.OUTPUTS
    return ScoreKind.REGRESSION if last.activation is Activation.LINEAR else ScoreKind.OUTPUTS
