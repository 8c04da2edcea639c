"""A second process, which trains half of the units of every layer.

BLAS's threads hand the weights from core to core at every step, and Python's threads wait for
their turn. Here each half stays in the cache of its own core, and only outputs and deltas pass.
"""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import repeat
from multiprocessing.connection import Connection, Pipe
from tempfile import TemporaryFile

import numpy as np
from threadpoolctl import threadpool_limits

from koza.errors import KozaError
from koza.files import reason
from koza.training.backprop import Link, batch_shape
from koza.training.channel import Channel
from koza.training.descent import Descend, Descent
from koza.training.functions import Array


@contextmanager
def with_partner() -> Iterator[Descend]:
    """The partner lives as long as the block."""
    with ExitStack() as stack:
        with _failures():
            file = stack.enter_context(TemporaryFile()).fileno()
            inbox, its_outbox = map(stack.enter_context, Pipe(duplex=False))
            its_inbox, outbox = map(stack.enter_context, Pipe(duplex=False))
            with its_inbox, its_outbox:
                process = _start(its_inbox.fileno(), its_outbox.fileno(), file)
            stack.enter_context(process)
            stack.callback(process.kill)
            channel = Channel(inbox, outbox, file)
            channel.receive()
        yield partial(_lead, channel)


def _start(*descriptors: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import follow; follow{descriptors}"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.DEVNULL,
        pass_fds=descriptors,
        process_group=0,  # Ctrl-C is for the leader alone
    )


@contextmanager
def _failures() -> Iterator[None]:
    advice = "with OMP_NUM_THREADS=1, training needs none"
    try:
        yield
    except (EOFError, BrokenPipeError):
        raise KozaError(f"the second process of the training has died; {advice}") from None
    except OSError as error:
        raise KozaError(f"a second process cannot be set up: {reason(error)}; {advice}") from error


def _lead(channel: Channel, descent: Descent, batches: Iterable[Array]) -> None:
    def announced() -> Iterator[Array]:
        # By now the leader has allocated all, so the partner's turn has come.
        channel.send((descent.on(state[:, :0]), state.shape))
        yield from batches

    with _failures():
        state = channel.allocate((len(descent.state), len(descent.chain.parameters)))
        state[...] = descent.state
        _descend(channel, 0, descent, state, announced())
    for vector, values in zip(descent.state, state, strict=True):
        vector[...] = values


def follow(inbox: int, outbox: int, file: int) -> None:
    """The partner's life, which ends with the leader's at the latest."""
    channel = Channel(Connection(inbox), Connection(outbox), file)
    with suppress(EOFError, BrokenPipeError), threadpool_limits(1), np.errstate(all="ignore"):
        channel.send("ready")
        while True:
            descent, shape = channel.receive()
            _descend(channel, 1, descent, channel.allocate(shape), repeat(None, descent.n_steps))


def _descend(
    channel: Channel, side: int, whole: Descent, state: Array, batches: Iterable[Array | None]
) -> None:
    """Take one side of the shared state through the epoch. Only the leader has the batches."""
    shared = channel.allocate(batch_shape(whole.chain, whole.batch_size))

    def shared_batches() -> Iterator[Array]:
        for batch in batches:
            if batch is not None:
                shared[...] = batch
            channel.signal()
            channel.wait()
            yield shared

    mask = whole.chain.mask(side)
    half = whole.on((vector[mask] for vector in state), side)
    half.run(shared_batches(), Link(channel.allocate, [channel.signal], [channel.wait]))
    for vector, values in zip(state, half.state, strict=True):
        vector[mask] = values
    channel.signal()
    channel.wait()
    channel.release()
