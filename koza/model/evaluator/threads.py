"""Kernels run on plain threads, since numba's own pools are not safe under fork or in Dask."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Scores
from koza.model.evaluator.worker import Worker

_CACHE_LINE = 64
_FIRST_CALL = threading.Lock()


class Threaded:
    """This shares the events among as many threads as pay, up to `NUMBA_NUM_THREADS`."""

    def __init__(self, kernel: Callable[[Events, Scores], Any], events_per_thread: int) -> None:
        self._kernel, self._events_per_thread = kernel, max(events_per_thread, 1)
        self._called_with: set[object] = set()

    def __call__(self, events: Events, scores: Scores) -> bool:
        """Tell whether the kernel gave a true value for any share."""
        if events.dtype not in self._called_with:
            # numba fills some of its tables at a first call, which must not come from two threads.
            with _FIRST_CALL:
                zeros = np.zeros((2, events.shape[1]), events.dtype)
                self._kernel(_read_only(zeros), np.zeros((2, scores.shape[1])))
            self._called_with.add(events.dtype)
        events = _read_only(events)
        n_threads = min(numba.config.NUMBA_NUM_THREADS, len(events) // self._events_per_thread)
        if n_threads < 2:
            return bool(self._kernel(events, scores))
        parts = np.array_split(events, n_threads), np.array_split(scores, n_threads)
        own, *shares = zip(*parts, strict=True)
        with ExitStack() as stack:
            others = [stack.enter_context(Worker()).submit(self._kernel, *each) for each in shares]
            return any([self._kernel(*own), *(each.result() for each in others)])


class Scratch(threading.local):
    """Each thread keeps its own working arrays from call to call."""

    def __init__(self, *layouts: tuple[int, int, DTypeLike]) -> None:
        self.arrays = [aligned(*layout) for layout in layouts]


def aligned(n_rows: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Make zeros that start on a cache line, or each vector would straddle two."""
    memory = np.zeros(n_rows * length * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray((n_rows, length), dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def _read_only(events: Events) -> Events:
    """numba would compile a kernel again for each layout, and for arrays that can be written."""
    view = np.ascontiguousarray(events).view()
    view.setflags(write=False)
    return view
