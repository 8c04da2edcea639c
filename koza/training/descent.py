"""Gradient descent takes one step for each batch of an epoch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from koza.training.backprop import Backprop, Communicator
from koza.training.chain import Chain
from koza.training.functions import Array, Program, buffer, run
from koza.training.kernels import Kernels
from koza.training.layers import Dense
from koza.training.losses import Loss

_NEGLIGIBLE = 1e-20
_STEPS_BETWEEN_FLUSHES = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class Descent:
    """This holds all that the steps need but the events, so that it can go to another process."""

    chain: Chain
    moments: list[Array]
    update: Callable[["Descent", Array], Program]  # the calls that follow a gradient
    loss: Loss
    noise: float
    epoch: int
    n_steps: int
    batch_size: int
    random: np.random.Generator
    kernels: Kernels = field(default_factory=Kernels)

    @property
    def state(self) -> list[Array]:
        """List the vectors that the steps change."""
        return [self.chain.parameters, *self.moments]

    def on(self, state: Iterable[Array], rank: int) -> Self:
        """Make the same steps work on a copy of one process's shard of the state."""
        parameters, *moments = (buffer(len(vector), vector.dtype, vector) for vector in state)
        chain = replace(self.chain, parameters=parameters, rank=rank)
        return replace(self, chain=chain, moments=moments)

    def without_state(self) -> Self:
        """Leave out the state, the layers' initial weights and a user's classes."""
        layers = tuple(
            Dense(each.units, each.function, l2=each.l2, dropout=each.dropout)
            for each in self.chain.layers
        )
        return replace(self, chain=Chain(self.chain.n_inputs, layers, np.empty(0)), moments=[])

    def prepare(self, peer: Communicator | None = None) -> Callable[[Iterable[Array]], None]:
        """Allocate all, and give the call that takes the batches."""
        backprop = Backprop(
            self.chain, self.loss, self.batch_size, self.noise, self.random, self.kernels, peer
        )
        current, program = backprop.batch, backprop.program + self.update(self, backprop.gradient)

        def take_steps(batches: Iterable[Array]) -> None:
            for step, batch in enumerate(batches, 1):
                current[...] = batch
                run(program)
                if not step % _STEPS_BETWEEN_FLUSHES:
                    # What a dead unit leaves to decay would turn denormal, and slow every step.
                    for vector in self.state:
                        vector[np.abs(vector) < _NEGLIGIBLE] = 0

        return take_steps


Descend = Callable[[Descent, Iterable[Array]], None]


def descend_alone(descent: Descent, batches: Iterable[Array]) -> None:
    descent.prepare()(batches)
