"""A second process, which trains half of the units of every layer.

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
from koza.training.backprop import Link, batch_shape
from koza.training.channel import WAY_OUT, Channel, Gone
from koza.training.descent import Descend, Descent
from koza.training.functions import Array


@contextmanager
def with_partner() -> Iterator[Descend]:
    """The partner lives as long as the block."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(TemporaryFile()).fileno()
            inbox, its_outbox = map(stack.enter_context, Pipe(duplex=False))
            its_inbox, outbox = map(stack.enter_context, Pipe(duplex=False))
            with its_inbox, its_outbox:
                process = stack.enter_context(_start(its_inbox.fileno(), its_outbox.fileno(), file))
        except OSError as error:
            raise KozaError(f"a second process cannot start: {reason(error)}; {WAY_OUT}") from error
        stack.callback(process.kill)
        channel = Channel(inbox, outbox, file)
        channel.receive()
        yield partial(_lead, channel)


def _start(*descriptors: int) -> subprocess.Popen[bytes]:
    # It must find the modules that are loaded here, though folder and path may have changed since.
    path = [str(entry) for entry in sys.path if Path(entry).is_absolute()]
    if (home := str(Path(__file__).parents[2])) not in path:
        path.insert(0, home)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import follow; follow{descriptors}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([sysconfig.get_path("stdlib"), *path])},
        pass_fds=descriptors,
        process_group=0,  # Ctrl-C is for the leader alone
    )


def _lead(channel: Channel, descent: Descent, batches: Iterable[Array]) -> None:
    state = channel.allocate((len(descent.state), len(descent.chain.parameters)))
    state[...] = descent.state
    half = _Half(channel, 0, descent, state)
    channel.send((descent.outline(), state.shape))
    half.descend(batches)
    for vector, values in zip(descent.state, state, strict=True):
        vector[...] = values


def follow(inbox: int, outbox: int, file: int) -> None:
    """The partner's life. It ends when the leader's pipes close, if not before."""
    channel = Channel(Connection(inbox), Connection(outbox), file)
    with suppress(Gone), threadpool_limits(1), np.errstate(all="ignore"):
        channel.send("ready")
        while True:
            outline, shape = channel.receive()
            half = _Half(channel, 1, outline, channel.allocate(shape))
            half.descend(repeat(None, outline.n_steps))


class _Half:
    """One side of the shared state, on its way through an epoch."""

    def __init__(self, channel: Channel, side: int, whole: Descent, state: Array) -> None:
        self._channel, self._state, self._mask = channel, state, whole.chain.mask(side)
        self._batch = channel.allocate(batch_shape(whole.chain, whole.batch_size))
        self._own = whole.on((vector[self._mask] for vector in state), side)
        self._run = self._own.prepare(Link(channel.allocate, [channel.signal], [channel.wait]))

    def descend(self, batches: Iterable[Array | None]) -> None:
        """Only the leader has the batches."""
        self._run(map(self._shared, batches))
        for vector, values in zip(self._state, self._own.state, strict=True):
            vector[self._mask] = values
        self._channel.meet()
        self._channel.release()

    def _shared(self, batch: Array | None) -> Array:
        if batch is not None:
            self._batch[...] = batch
        self._channel.meet()
        return self._batch
