"""Two processes that work in step share memory, signals and messages."""

import mmap
import os
import select
from math import prod
from multiprocessing.connection import Connection
from tempfile import gettempdir
from typing import Any

import numpy as np

from koza.common.files import reason
from koza.errors import KozaError
from koza.training.functions import Array

# A process that goes to sleep tends to be woken on the core of the other. That halves their speed
# on an idle machine; on a busy one, where signals are late, it is the best place.
_POLLS_FOR_MESSAGE = 400_000  # about 0.2 s
_POLLS_FOR_SIGNAL = 1000


REMEDY = "with OMP_NUM_THREADS=1, training takes one process"
_DIED = f"the second process of the training has died; {REMEDY}"


class ChannelClosed(KozaError):
    """The other end of a channel has been closed."""


class Channel:
    """Each end has a pipe in each direction, and a file that both ends map into their memory."""

    def __init__(self, inbox: Connection, outbox: Connection, file: int) -> None:
        self._inbox, self._outbox, self._file = inbox, outbox, file
        self._reading, self._writing = inbox.fileno(), outbox.fileno()
        self._poller = select.poll()
        self._poller.register(inbox, select.POLLIN)
        self._memory, self._used = np.empty(0, np.float32), 0

    def send(self, message: object) -> None:
        try:
            self._outbox.send(message)
        except BrokenPipeError:
            raise ChannelClosed(_DIED) from None

    def receive(self) -> Any:
        self._poll(_POLLS_FOR_MESSAGE)
        try:
            return self._inbox.recv()
        except EOFError:
            raise ChannelClosed(_DIED) from None

    def signal(self) -> None:
        try:
            os.write(self._writing, b".")
        except BrokenPipeError:
            raise ChannelClosed(_DIED) from None

    def wait(self) -> None:
        """Wait for the other end's next signal."""
        self._poll(_POLLS_FOR_SIGNAL)
        if not os.read(self._reading, 1):
            raise ChannelClosed(_DIED)

    def barrier(self) -> None:
        self.signal()
        self.wait()

    def allocate(self, shape: tuple[int, ...]) -> Array:
        """The same calls since `release` give both ends the same memory, if made in turn."""
        start = -(-self._used // 16) * 16  # on a cache line
        self._used = start + prod(shape)
        if self._used > len(self._memory):
            self._memory = np.frombuffer(self._map(4 * self._used), np.float32)
        return self._memory[start : self._used].reshape(shape)

    def release(self) -> None:
        self._used = 0

    def _map(self, least_bytes: int) -> mmap.mmap:
        try:
            if os.fstat(self._file).st_size < least_bytes:
                os.posix_fallocate(self._file, 0, least_bytes)
            return mmap.mmap(self._file, 0)
        except OSError as error:
            cause = f"cannot hold what two processes share: {reason(error)}"
            raise KozaError(f"{gettempdir()}: {cause}; set TMPDIR, or {REMEDY}") from error

    def _poll(self, times: int) -> None:
        for _ in range(times):
            if self._poller.poll(0):
                return
            os.sched_yield()  # the other end may be waiting for this very core
