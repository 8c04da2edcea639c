"""Backpropagation finds the gradient of one batch.

With h = f(W x) for each layer, and d the derivative of the loss by a layer's pre-activations W x:

    last layer   d = (activation(h) - y) * weight * f'
    any other    d = (W_above' d_above) * f'
    gradient     d x'

Two threads can share the work, each with half of the rows of every W. Forwards, each reads the
other's half of h. Backwards, each finds one of the two terms of W_above' d_above.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from koza.training.chain import Chain
from koza.training.functions import Array, Program, assign, buffer, in_place
from koza.training.kernels import Kernels
from koza.training.losses import Loss


class Communicator(NamedTuple):
    """This connects to the thread that has the other half of a chain."""

    allocate: Callable[[tuple[int, ...]], Array]  # the same calls give both the same memory
    signal: Program
    wait: Program  # for the other's next signal


def batch_shape(chain: Chain, size: int) -> tuple[int, int]:
    """The rows of a batch are the inputs, ones, the targets and the events' weights."""
    return chain.n_inputs + chain.widths[-1] + 2, size


class Backprop:
    """`program` fills `gradient` from `batch`, for the sum of the events' weighted losses."""

    def __init__(
        self,
        chain: Chain,
        loss: Loss,
        size: int,
        noise: float,
        random: np.random.Generator,
        kernels: Kernels,
        peer: Communicator | None = None,  # for a chain that is one shard
    ) -> None:
        dtype = chain.parameters.dtype
        self._chain, self._loss, self._random, self._kernels = chain, loss, random, kernels
        self._peer = peer or Communicator(partial(buffer, dtype=dtype), [], [])
        self.batch = buffer(batch_shape(chain, size), dtype)
        self.gradient = buffer(len(chain.parameters), dtype)
        self._targets, self._weights = self.batch[chain.n_inputs + 1 : -1], self.batch[-1:]

        ends = np.cumsum([layer.units + 1 for layer in chain.layers])
        self._rows = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._own = [
            slice(rows.start + units.start, rows.start + units.stop)
            for rows, units in zip(self._rows, chain.own_units, strict=True)
        ]
        self._scratch = buffer((max(chain.widths[1:]), size), dtype)
        self._outputs = self._shared_ones(ends[-1])
        if chain.rank is None:
            self._deltas, self._others_term = buffer((ends[-1], size), dtype), None
        else:
            terms = self._shared_ones(ends[-1]), self._shared_ones(ends[-1])
            self._deltas, self._others_term = terms[chain.rank], terms[1 - chain.rank]

        self._inputs: list[Array] = []
        self._masks: dict[int, Array] = {}
        self.program = [*self._forward(noise), *self._backward()]

    def value(self) -> float:
        """Compute the loss of the batch that the program last ran on."""
        outputs = self._outputs[self._rows[-1]][:-1]
        return float(self._loss.of_events(outputs, self._targets) @ self._weights[0])

    def _shared_ones(self, n_rows: int) -> Array:
        array = self._peer.allocate((n_rows, self.batch.shape[1]))
        array[...] = 1
        return array

    def _forward(self, noise: float) -> Program:
        chain = self._chain
        program = self._peer.signal + self._peer.wait  # the other may still read the last outputs
        values = self.batch[: chain.n_inputs + 1]
        if noise:
            clean, values = values[:-1], np.ones_like(values)
            noisy = values[:-1]
            program += [
                partial(self._random.standard_normal, None, noisy.dtype, noisy),
                in_place(np.multiply, noisy, noise),
                in_place(np.add, noisy, clean),
            ]
        layers = zip(chain.layers, chain.matrices, chain.own_units, strict=True)
        for index, (layer, matrix, units) in enumerate(layers):
            self._inputs.append(values)
            outputs = self._outputs[self._own[index]]
            program += self._kernels.product(matrix, values, outputs)
            program += self._kernels.activate(layer.function, outputs)
            values = self._outputs[self._rows[index]]
            if layer.dropout:
                values = self._shared_ones(len(values))
                drawn = np.empty_like(values[:-1])
                mask = self._masks[index] = drawn[units]
                program += [
                    partial(self._random.random, None, drawn.dtype, drawn),
                    in_place(np.greater_equal, mask, layer.dropout),
                    in_place(np.multiply, mask, 1 / (1 - layer.dropout)),
                    partial(np.multiply, outputs, mask, values[units]),
                ]
            program += self._peer.signal + self._peer.wait
        return program

    def _backward(self) -> Program:
        chain = self._chain
        errors = self._deltas[self._rows[-1]][:-1]
        program: Program = [
            assign(errors, self._outputs[self._rows[-1]][:-1]),
            *self._loss.apply(errors),
            in_place(np.subtract, errors, self._targets),
            in_place(np.multiply, errors, self._weights),
        ]
        matrices, gradients = chain.matrices, chain.split(self.gradient)
        for index, own in reversed(list(enumerate(self._own))):
            delta = self._deltas[own]
            program += self._kernels.times_derivative(
                chain.layers[index].function, delta, self._outputs[own], self._scratch[: len(delta)]
            )
            if index in self._masks:
                program.append(in_place(np.multiply, delta, self._masks[index]))
            if index:
                below = self._deltas[self._rows[index - 1]]
                program += (
                    self._kernels.product(matrices[index].T, delta, below) + self._peer.signal
                )
            program += self._kernels.gradient(delta, self._inputs[index], gradients[index])
            if index and self._others_term is not None:
                rows = self._own[index - 1]
                add = in_place(np.add, self._deltas[rows], self._others_term[rows])
                program += [*self._peer.wait, add]
        return program
