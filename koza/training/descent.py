"""One epoch of steps, one a batch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from koza.training.backprop import Backprop, Link
from koza.training.chain import Chain
from koza.training.functions import Array, Program, buffer
from koza.training.losses import Loss

_NEGLIGIBLE = 1e-20
_STEPS_BETWEEN_FLUSHES = 128


@dataclass(frozen=True, eq=False)
class Descent:
    """All that the steps need but the events, so that it can be sent to another process."""

    chain: Chain
    moments: list[Array]
    update: Callable[["Descent", Array], Program]  # the calls that follow a gradient
    loss: Loss
    noise: float
    epoch: int
    n_steps: int
    batch_size: int
    random: np.random.Generator

    @property
    def state(self) -> list[Array]:
        """The vectors that the steps change."""
        return [self.chain.parameters, *self.moments]

    def on(self, state: Iterable[Array], side: int | None = None) -> Self:
        """The same steps on a copy of another state, which may be that of one side."""
        parameters, *moments = (buffer(len(vector), vector.dtype, vector) for vector in state)
        chain = replace(self.chain, parameters=parameters, side=side)
        return replace(self, chain=chain, moments=moments)

    def run(self, batches: Iterable[Array], link: Link | None = None) -> None:
        backprop = Backprop(self.chain, self.loss, self.batch_size, self.noise, self.random, link)
        current, program = backprop.batch, backprop.program + self.update(self, backprop.gradient)
        for step, batch in enumerate(batches, 1):
            current[...] = batch
            for call in program:
                call()
            if not step % _STEPS_BETWEEN_FLUSHES:
                # What a dead unit leaves to decay would turn denormal, and slow every step down.
                for vector in self.state:
                    vector[np.abs(vector) < _NEGLIGIBLE] = 0


Descend = Callable[[Descent, Iterable[Array]], None]
"""`Descent.run`, or a call with the same effect."""
