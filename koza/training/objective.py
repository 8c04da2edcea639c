"""Each stage of training minimises an objective, which also batches the events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from koza.training.backprop import batch_shape
from koza.training.chain import Chain
from koza.training.functions import Array
from koza.training.kernels import Kernels
from koza.training.losses import Loss
from koza.training.sample import Sample

# Events are gathered a block at a time, so that no copy of them all is ever made.
_VALUES_PER_BLOCK = 1 << 17


class Evaluation(NamedTuple):
    loss: float  # the weighted mean
    logits: Array  # (outputs, events) of the last layer, if they were asked for


@dataclass(frozen=True, eq=False)
class Objective:
    """It is the mean loss of a chain on the sample, plus its layers' L2 penalties."""

    chain: Chain
    loss: Loss
    sample: Sample
    reconstructs: bool = False  # the targets are the inputs
    noise: float = 0.0
    below: Chain | None = None  # its first `depth` layers make the inputs, and do not learn
    depth: int = 0
    kernels: Kernels = field(default_factory=Kernels)

    def blocks(self, events: Array, size: int, factor: float) -> Iterator[Array]:
        """Yield blocks of batches for `Backprop`, with the weights multiplied by `factor`.

        The last batch is filled up with events of weight 0.
        """
        n_inputs, (n_rows, _) = self.chain.n_inputs, batch_shape(self.chain, size)
        step = size * max(_VALUES_PER_BLOCK // (n_rows * size), 1)
        for first in range(0, len(events), step):
            chosen = events[first : first + step]
            n_real, n_batches = len(chosen), -(-len(chosen) // size)
            if n_real % size:
                chosen = np.resize(chosen, n_batches * size)
            inputs, targets, weights = self._gather(chosen)
            weights[n_real:] = 0
            block = np.empty((n_batches, n_rows, size), np.float32)
            rows = block.transpose(1, 0, 2)
            rows[:n_inputs] = inputs.reshape(-1, n_batches, size)
            rows[n_inputs] = 1
            rows[n_inputs + 1 : -1] = targets.reshape(-1, n_batches, size)
            rows[-1] = factor * weights.reshape(n_batches, size)
            yield block

    def evaluate(self, events: Array, *, keep_logits: bool = False) -> Evaluation:
        """Compute the loss without noise, dropout or penalty."""
        step = max(_VALUES_PER_BLOCK // max(self.chain.widths), 1)
        logits = np.empty((self.chain.widths[-1], len(events) * keep_logits), np.float32)
        total = total_weight = 0.0
        for first in range(0, len(events), step):
            inputs, targets, weights = self._gather(events[first : first + step])
            z = self.chain.forward(inputs, self.kernels.tanh_of_evaluation)
            total += np.sum(self.loss.of_events(z, targets) * weights, dtype=np.float64)
            total_weight += weights.sum(dtype=np.float64)
            if keep_logits:
                logits[:, first : first + step] = z
        return Evaluation(float(np.divide(total, total_weight)), logits)

    def _gather(self, events: Array) -> tuple[Array, Array, Array]:
        inputs = self.kernels.gather(self.sample.inputs, events)
        if self.below is not None:
            inputs = self.below.forward(inputs, self.kernels.tanh_of_evaluation, self.depth)
        targets = inputs if self.reconstructs else self.sample.targets.of(events)
        return inputs, targets, self.sample.weights_of(events)
