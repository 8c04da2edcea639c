"""The gradient of one batch.

With h = f(W x) for each layer, and d the derivative of the loss by a layer's sums W x:

    last layer   d = (activation(h) - y) * weight * f'
    any other    d = (W_above' d_above) * f'
    gradient     d x'
"""

from functools import partial
from itertools import groupby

import numpy as np

from koza.model import Activation
from koza.training.chain import Chain
from koza.training.functions import FUNCTIONS, Array, Program, buffer, in_place, product
from koza.training.losses import Loss


class Backprop:
    """`program` fills `gradient` from `batch`, for the sum of the events' weighted losses.

    The rows of `batch` are the inputs, ones, the targets and the events' weights.
    """

    def __init__(
        self, chain: Chain, loss: Loss, size: int, noise: float, random: np.random.Generator
    ) -> None:
        self._chain, self._loss, self._random = chain, loss, random
        dtype = chain.parameters.dtype
        self.batch = buffer((chain.n_inputs + chain.widths[-1] + 2, size), dtype)
        self.gradient = buffer(len(chain.parameters), dtype)
        self._targets, self._weights = self.batch[chain.n_inputs + 1 : -1], self.batch[-1:]

        # All layers share each buffer, so that one call finds the slopes of many.
        ends = np.cumsum([layer.units + 1 for layer in chain.layers])
        self._rows = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._outputs, self._slopes, self._deltas = buffer((3, ends[-1], size), dtype)

        self._inputs: list[Array] = []
        self._masks: dict[int, Array] = {}
        self.program = [*self._forward(noise), *self._find_slopes(), *self._backward()]

    def value(self) -> float:
        """The loss of the batch that the program last ran on."""
        outputs = self._outputs[self._rows[-1]][:-1]
        return float(self._loss.of_events(outputs, self._targets) @ self._weights[0])

    def _forward(self, noise: float) -> Program:
        program: Program = []
        values = self.batch[: self._chain.n_inputs + 1]
        if noise:
            clean, values = values[:-1], np.ones_like(values)
            noisy = values[:-1]
            program += [
                partial(self._random.standard_normal, None, noisy.dtype, noisy),
                in_place(np.multiply, noisy, noise),
                in_place(np.add, noisy, clean),
            ]
        layers = zip(self._chain.layers, self._chain.matrices, self._rows, strict=True)
        for index, (layer, matrix, rows) in enumerate(layers):
            self._inputs.append(values)
            outputs = self._outputs[rows][:-1]
            program += [product(matrix, values, outputs), *FUNCTIONS[layer.function].apply(outputs)]
            values = self._outputs[rows]
            if layer.dropout:
                values = np.ones_like(values)
                mask = self._masks[index] = np.empty_like(outputs)
                program += [
                    partial(self._random.random, None, mask.dtype, mask),
                    in_place(np.greater_equal, mask, layer.dropout),
                    in_place(np.multiply, mask, 1 / (1 - layer.dropout)),
                    partial(np.multiply, outputs, mask, values[:-1]),
                ]
        return program

    def _find_slopes(self) -> Program:
        program: Program = []
        layers = zip(self._chain.layers, self._rows, strict=True)
        for function, group in groupby(layers, lambda pair: pair[0].function):
            parts = [rows for _, rows in group]
            rows = slice(parts[0].start, parts[-1].stop)
            program += FUNCTIONS[function].slope(self._outputs[rows], self._slopes[rows])
        return program

    def _backward(self) -> Program:
        chain = self._chain
        delta = self._deltas[self._rows[-1]][:-1]
        program: Program = [
            partial(delta.__setitem__, ..., self._outputs[self._rows[-1]][:-1]),
            *self._loss.apply(delta),
            in_place(np.subtract, delta, self._targets),
            in_place(np.multiply, delta, self._weights),
        ]
        matrices, gradients = chain.matrices, chain.split(self.gradient)
        for index, rows in reversed(list(enumerate(self._rows))):
            delta = self._deltas[rows][:-1]
            if chain.layers[index].function is not Activation.LINEAR:
                program.append(in_place(np.multiply, delta, self._slopes[rows][:-1]))
            if index in self._masks:
                program.append(in_place(np.multiply, delta, self._masks[index]))
            program.append(product(delta, self._inputs[index].T, gradients[index]))
            if index:
                below = self._deltas[self._rows[index - 1]]
                program.append(product(matrices[index].T, delta, below))
        return program
