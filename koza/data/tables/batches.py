"""Make Arrow's record batches in threads, keep them on disk, and cut them to a range of events."""

import mmap
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa

from koza.errors import KozaError

MAX_THREADS = 4


def in_threads(function: Callable[..., Any], calls: Iterable[Iterable[Any]]) -> Iterator[Any]:
    """Yield the results in order, and take only a few calls ahead."""
    n_threads = min(pa.cpu_count(), MAX_THREADS)
    running: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for arguments in calls:
            running.append(pool.submit(function, *arguments))
            if len(running) > n_threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


class StoredBatches:
    """The batches lie in a temporary file without a name, so a killed process leaves nothing."""

    def __init__(self) -> None:
        self._file, self._ends = TemporaryFile(), [0]  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, arrays: Sequence[Any]) -> None:
        batch = pa.record_batch(arrays, [""] * len(arrays))
        with pa.ipc.new_stream(self._file, batch.schema) as stream:
            stream.write_batch(batch)
        self._file.flush()
        self._ends.append(self._file.tell())

    def select(self, places: Sequence[int]) -> Iterator[Any]:
        """Yield the batches with only these arrays. A batch holds a file open while it lives."""
        for start, stop in pairwise(self._ends):
            skip = start % mmap.ALLOCATIONGRANULARITY
            size, offset = stop - start + skip, start - skip
            view = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset)
            yield pa.ipc.open_stream(pa.py_buffer(view)[skip:]).read_next_batch().select(places)


def within(batches: Iterable[Any], events: range, start: int = 0) -> Iterator[Any]:
    """Cut batches, of which the first begins at event `start`, down to a range of events."""
    for batch in batches:
        if start + len(batch) > events.start:
            yield batch[max(events.start - start, 0) : events.stop - start]
        if (start := start + len(batch)) >= events.stop:
            return
    raise KozaError("has fewer events than it had, or than it says; it changed or is damaged")
