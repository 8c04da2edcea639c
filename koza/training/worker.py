"""A worker thread takes a share of an epoch, which pays since compiled steps release the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import takewhile

import numpy as np

from koza.training.backprop import Communicator
from koza.training.descent import Descent
from koza.training.functions import Array, buffer
from koza.training.kernels import compiled_kernels

_STOPPED = 2**62  # as a count of signals, which ends all waiting


def descend_gathering_ahead(worker: Executor, descent: Descent) -> None:
    """Let the worker gather the next events, which for a small network is a third of the work."""

    def gathered(blocks: Iterator[Array]) -> Iterator[Array]:
        coming = worker.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = worker.submit(next, blocks, None)
            yield block

    descent.prepare()(gathered(descent.blocks()))


def descend_in_shards(worker: Executor, descent: Descent) -> None:
    """Let the worker train half of the units of every layer.

    BLAS's threads hand the weights from core to core at every step. Here each half stays in the
    cache of its own core, and only outputs and deltas pass.
    """
    shared: list[Array] = []

    def allocate(shape: tuple[int, ...]) -> Array:
        shared.append(buffer(shape, np.float32))
        return shared[-1]

    signals = [buffer(1, np.int64, 0) for _ in range(2)]
    first = _Shard(descent, 0, allocate, *signals)
    second = _Shard(descent, 1, lambda _: shared.pop(0), *reversed(signals))
    try:
        result = worker.submit(second.descend)
        first.descend()
    finally:
        first.stop()  # also if Ctrl-C came before it began
    result.result()


class _Shard:
    """This takes one thread's half of the weights through an epoch."""

    def __init__(
        self,
        whole: Descent,
        rank: int,
        allocate: Callable[[tuple[int, ...]], Array],
        sent: Array,
        received: Array,
    ) -> None:
        self._whole, self._own, self._mask = whole, whole.shard(rank), whole.chain.mask(rank)
        self._sent, self._received = sent, received
        signal = partial(compiled_kernels().signal, sent)
        wait = partial(compiled_kernels().wait, sent, received)
        self._take_steps = self._own.prepare(Communicator(allocate, [signal], [wait]))

    def descend(self) -> None:
        try:
            self._take_steps(self._blocks())
        finally:
            self.stop()
        for vector, values in zip(self._whole.state, self._own.state, strict=True):
            vector[self._mask] = values

    def stop(self) -> None:
        self._sent[0] = _STOPPED

    def _blocks(self) -> Iterator[Array]:
        """Each thread gathers the events for itself, and gives up if the other has failed."""
        return takewhile(lambda _: self._received[0] < _STOPPED, self._own.blocks())
