"""A chain holds layers and their weights, which all lie in one flat vector.

Throughout training, values are (units, events) with a last row of ones, and a layer's matrix has
its bias as a last column. So one matrix product is a whole layer, and another its whole gradient.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from koza.errors import naming
from koza.model import Activation, Layer
from koza.training.functions import FUNCTIONS, LEAK, Array, Tanh, buffer, run
from koza.training.layers import Dense


@dataclass(frozen=True, eq=False)
class Chain:
    n_inputs: int
    layers: tuple[Dense, ...]
    parameters: Array
    rank: int | None = None  # 0 or 1, if it has the weights of only that half of each layer

    @classmethod
    def initial(cls, n_inputs: int, layers: Sequence[Dense], random: np.random.Generator) -> Self:
        matrices, width = [], n_inputs
        for number, layer in enumerate(layers, 1):
            with naming(f"layer {number}"):
                weights = layer.initial_weights(width, random)
            matrices.append(np.column_stack([weights, np.zeros(layer.units)]))
            width = layer.units
        flat = np.concatenate(matrices, axis=None)
        return cls(n_inputs, tuple(layers), buffer(len(flat), np.float32, flat))

    @property
    def widths(self) -> list[int]:
        return [self.n_inputs, *(layer.units for layer in self.layers)]

    @property
    def matrices(self) -> list[Array]:
        return self.split(self.parameters)

    @property
    def own_units(self) -> list[slice]:
        """List for each layer the units whose weights this thread has."""
        first, last = (0, 2) if self.rank is None else (self.rank, self.rank + 1)
        return [slice(first * each.units // 2, last * each.units // 2) for each in self.layers]

    def mask(self, rank: int) -> Array:
        """Mark where one thread's weights lie among the parameters of the whole chain."""
        masks = [np.zeros((units, n + 1), bool) for n, units in pairwise(self.widths)]
        for mask, units in zip(masks, replace(self, rank=rank).own_units, strict=True):
            mask[units] = True
        return np.concatenate(masks, axis=None)

    def penalty_factors(self) -> Array:
        return self.on_weights([layer.l2 for layer in self.layers])

    def split(self, vector: Array) -> list[Array]:
        """Split a vector like `parameters` into views: (units, inputs + 1) for each layer."""
        matrices, start = [], 0
        for rows, n_inputs in zip(self.own_units, self.widths, strict=False):
            end = start + (rows.stop - rows.start) * (n_inputs + 1)
            matrices.append(vector[start:end].reshape(-1, n_inputs + 1))
            start = end
        return matrices

    def on_weights(self, factors: Sequence[float]) -> Array:
        """Make a vector like `parameters`: a layer's factor at its weights, 0 at its biases."""
        vector = np.zeros_like(self.parameters)
        for matrix, factor in zip(self.split(vector), factors, strict=True):
            matrix[:, :-1] = factor
        return vector

    def forward(self, values: Array, tanh: Tanh, depth: int | None = None) -> Array:
        """Apply all layers, or the first `depth`, to values without the row of ones."""
        for layer, matrix in list(zip(self.layers, self.matrices, strict=True))[:depth]:
            values = matrix[:, :-1] @ values
            values += matrix[:, -1:]
            run(FUNCTIONS[layer.function].apply(values, tanh))
        return values

    def model_layers(self) -> list[Layer]:
        alphas = {Activation.LEAKY_RELU: LEAK}
        return [
            Layer(matrix[:, :-1], matrix[:, -1], layer.function, alphas.get(layer.function, 1.0))
            for layer, matrix in zip(self.layers, self.matrices, strict=True)
        ]
