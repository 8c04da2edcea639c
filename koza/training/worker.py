"""A worker process trains half of the units of every layer.

BLAS's threads hand the weights from core to core at every step, and Python's threads wait for
their turn. Here each half stays in the cache of its own core, and only outputs and deltas pass.
"""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import repeat
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from threadpoolctl import threadpool_limits

from koza.common.files import reason
from koza.errors import KozaError
from koza.training.backprop import Communicator, batch_shape
from koza.training.channel import REMEDY, Channel, ChannelClosed
from koza.training.descent import Descend, Descent
from koza.training.functions import Array


@contextmanager
def with_worker() -> Iterator[Descend]:
    """Keep a worker process for as long as the block runs."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(TemporaryFile()).fileno()
            inbox, its_outbox = map(stack.enter_context, Pipe(duplex=False))
            its_inbox, outbox = map(stack.enter_context, Pipe(duplex=False))
            with its_inbox, its_outbox:
                process = stack.enter_context(_start(its_inbox.fileno(), its_outbox.fileno(), file))
        except OSError as error:
            raise KozaError(f"a second process cannot start: {reason(error)}; {REMEDY}") from error
        stack.callback(process.kill)
        channel = Channel(inbox, outbox, file)
        channel.receive()
        yield partial(_descend_with_worker, channel)


def _start(*descriptors: int) -> subprocess.Popen[bytes]:
    # It must find the modules that are loaded here, though folder and path may have changed since.
    path = [str(entry) for entry in sys.path if Path(entry).is_absolute()]
    if (home := str(Path(__file__).parents[2])) not in path:
        path.insert(0, home)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import work; work{descriptors}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([sysconfig.get_path("stdlib"), *path])},
        pass_fds=descriptors,
        process_group=0,  # Ctrl-C is for the main process alone
    )


def _descend_with_worker(channel: Channel, descent: Descent, batches: Iterable[Array]) -> None:
    state = channel.allocate((len(descent.state), len(descent.chain.parameters)))
    state[...] = descent.state
    shard = _Shard(channel, 0, descent, state)
    channel.send((descent.without_state(), state.shape))
    shard.descend(batches)
    for vector, values in zip(descent.state, state, strict=True):
        vector[...] = values


def work(inbox: int, outbox: int, file: int) -> None:
    """Train the worker's shard, epoch after epoch, until the main process closes its pipes."""
    channel = Channel(Connection(inbox), Connection(outbox), file)
    with suppress(ChannelClosed), threadpool_limits(1), np.errstate(all="ignore"):
        channel.send("ready")
        while True:
            descent, shape = channel.receive()
            shard = _Shard(channel, 1, descent, channel.allocate(shape))
            shard.descend(repeat(None, descent.n_steps))


class _Shard:
    """This takes one process's half of the weights through an epoch."""

    def __init__(self, channel: Channel, rank: int, whole: Descent, state: Array) -> None:
        self._channel, self._state, self._mask = channel, state, whole.chain.mask(rank)
        self._batch = channel.allocate(batch_shape(whole.chain, whole.batch_size))
        self._own = whole.on((vector[self._mask] for vector in state), rank)
        self._run = self._own.prepare(
            Communicator(channel.allocate, [channel.signal], [channel.wait])
        )

    def descend(self, batches: Iterable[Array | None]) -> None:
        """Only the main process has the batches."""
        self._run(map(self._shared, batches))
        for vector, values in zip(self._state, self._own.state, strict=True):
            vector[self._mask] = values
        self._channel.barrier()
        self._channel.release()

    def _shared(self, batch: Array | None) -> Array:
        if batch is not None:
            self._batch[...] = batch
        self._channel.barrier()
        return self._batch
