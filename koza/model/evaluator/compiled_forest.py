"""A compiled forest chooses its kernel, and shares the events among threads."""

from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import numba
import numpy as np
from numpy.typing import DTypeLike

from koza.model.arrays import Events, Scores
from koza.model.evaluator import sweep, walk
from koza.model.trees import Trees

_MIN_EVENTS_TO_SWEEP = 128
_MIN_WORK_FOR_A_THREAD = 1 << 20  # events times trees
_FIRST_CALL = Lock()


class CompiledForest:
    def __init__(self, trees: Trees, n_outputs: int) -> None:
        self._trees, self._n_outputs = trees, n_outputs
        self._kernels: dict[tuple[bool, object], sweep.Sweep | walk.Walk] = {}
        self._can_sweep = sweep.suits(trees)

    def add_leaves(self, events: Events, sums: Scores) -> None:
        """On as many threads as pay, up to `NUMBA_NUM_THREADS`."""
        sweeps = self._can_sweep and len(events) >= _MIN_EVENTS_TO_SWEEP
        add_leaves = self._kernel(sweeps, events.dtype).add_leaves
        work = len(events) * len(self._trees)
        n_threads = min(numba.config.NUMBA_NUM_THREADS, work // _MIN_WORK_FOR_A_THREAD)
        if n_threads < 2:
            add_leaves(events, sums)
            return
        # Plain threads, since numba's own pools are not safe under fork or in Dask's workers.
        with ThreadPoolExecutor(n_threads - 1) as pool:
            given, wanted = np.array_split(events, n_threads), np.array_split(sums, n_threads)
            others = pool.map(add_leaves, given[1:], wanted[1:])
            add_leaves(given[0], wanted[0])
            list(others)

    def _kernel(self, sweeps: bool, dtype: DTypeLike) -> sweep.Sweep | walk.Walk:
        if (sweeps, dtype) not in self._kernels:
            kernel = (sweep.Sweep if sweeps else walk.Walk)(
                self._trees, self._trees.cuts_for(dtype)
            )
            # numba fills some of its tables at a first call, which must not come from two threads.
            with _FIRST_CALL:
                kernel.add_leaves(np.empty((0, 1), dtype), np.empty((0, self._n_outputs)))
            self._kernels[sweeps, dtype] = kernel
        return self._kernels[sweeps, dtype]
