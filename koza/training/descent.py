"""Gradient descent takes one step for each batch of an epoch."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from koza.training.backprop import Backprop, Communicator
from koza.training.chain import Chain
from koza.training.functions import Array, Program, buffer
from koza.training.kernels import Kernels
from koza.training.losses import Loss

_NEGLIGIBLE = 1e-20
_STEPS_BETWEEN_FLUSHES = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class Descent:
    """This holds all that the steps of an epoch need."""

    chain: Chain
    moments: list[Array]
    update: Callable[["Descent", Array], Program]  # the calls that follow a gradient
    blocks: Callable[[], Iterator[Array]]  # of batches; each call gives the same
    loss: Loss
    noise: float
    epoch: int
    n_steps: int
    batch_size: int
    random: np.random.Generator
    kernels: Kernels

    @property
    def state(self) -> list[Array]:
        """List the vectors that the steps change."""
        return [self.chain.parameters, *self.moments]

    def shard(self, rank: int) -> Self:
        """Make the same steps work on a copy of one thread's half of the state."""
        mask = self.chain.mask(rank)
        halves = (vector[mask] for vector in self.state)
        parameters, *moments = (buffer(len(half), half.dtype, half) for half in halves)
        chain = replace(self.chain, parameters=parameters, rank=rank)
        return replace(self, chain=chain, moments=moments, random=deepcopy(self.random))

    def prepare(self, peer: Communicator | None = None) -> Callable[[Iterable[Array]], None]:
        """Allocate all, and give the call that takes the blocks."""
        backprop = Backprop(
            self.chain, self.loss, self.batch_size, self.noise, self.random, self.kernels, peer
        )
        program = backprop.program + self.update(self, backprop.gradient)
        run_on_each = self.kernels.loop(program, backprop.batch, self.random)

        def take_steps(blocks: Iterable[Array]) -> None:
            left = _STEPS_BETWEEN_FLUSHES
            for batches in blocks:
                while len(batches) >= left:
                    run_on_each(batches[:left])
                    batches, left = batches[left:], _STEPS_BETWEEN_FLUSHES
                    # What a dead unit leaves to decay would turn denormal, and slow every step.
                    for vector in self.state:
                        vector[np.abs(vector) < _NEGLIGIBLE] = 0
                run_on_each(batches)
                left -= len(batches)

        return take_steps


Descend = Callable[[Descent], None]


def descend_alone(descent: Descent) -> None:
    descent.prepare()(descent.blocks())
