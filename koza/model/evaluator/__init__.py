"""The evaluator of forests, which is koza's only compiled code.

Its two kernels add the same leaves in the same order, so an event's score does not depend on the
kernel, the threads or the other events.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Lock
from typing import TypeVar

import numba
import numpy as np

from koza.model.arrays import Events, Scores
from koza.model.evaluator import sweep, walk
from koza.model.trees import Trees

_MIN_EVENTS_TO_SWEEP = 128
_MIN_WORK_FOR_A_THREAD = 1 << 20  # events times trees
_FIRST_CALL = Lock()
_Kernel = TypeVar("_Kernel", sweep.Sweep, walk.Walk)


class Evaluator:
    def __init__(self, trees: Trees, n_outputs: int) -> None:
        self._trees, self._n_outputs = trees, n_outputs
        self._can_sweep = bool(np.diff(trees.start).max() <= sweep.MAX_NODES)

    def sum_leaves(self, events: Events) -> Scores:
        """On as many threads as pay, up to `NUMBA_NUM_THREADS`."""
        sums = np.zeros((len(events), self._n_outputs))
        sweeps = self._can_sweep and len(events) >= _MIN_EVENTS_TO_SWEEP
        add_leaves = (self._sweep if sweeps else self._walk).add_leaves
        work = len(events) * len(self._trees)
        n_threads = min(numba.config.NUMBA_NUM_THREADS, work // _MIN_WORK_FOR_A_THREAD)
        if n_threads < 2:
            add_leaves(events, sums)
            return sums
        # Plain threads, since numba's own pools are not safe under fork or in Dask's workers.
        with ThreadPoolExecutor(n_threads - 1) as pool:
            given, wanted = np.array_split(events, n_threads), np.array_split(sums, n_threads)
            others = pool.map(add_leaves, given[1:], wanted[1:])
            add_leaves(given[0], wanted[0])
            list(others)
        return sums

    @cached_property
    def _sweep(self) -> sweep.Sweep:
        return self._compiled(sweep.Sweep(self._trees))

    @cached_property
    def _walk(self) -> walk.Walk:
        return self._compiled(walk.Walk(self._trees))

    def _compiled(self, kernel: _Kernel) -> _Kernel:
        """numba fills some of its tables at a first call, which must not come from two threads."""
        with _FIRST_CALL:
            kernel.add_leaves(np.empty((0, 1), np.float32), np.empty((0, self._n_outputs)))
        return kernel
