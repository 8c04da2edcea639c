"""A compiled forest chooses its kernel, and shares the events among threads."""

from threading import Lock

import numpy as np
from numpy.typing import DTypeLike

from koza.model.arrays import Events, Scores
from koza.model.evaluator.compiling import in_threads, read_only
from koza.model.evaluator.sweep import Sweep
from koza.model.evaluator.walk import Walk
from koza.model.trees import Trees

_MIN_EVENTS_TO_SWEEP = 16
_MIN_WORK_FOR_A_THREAD = 1 << 20  # events times trees
_FIRST_CALL = Lock()


class CompiledForest:
    def __init__(self, trees: Trees, n_outputs: int) -> None:
        self._trees, self._n_outputs = trees, n_outputs
        self._kernels: dict[tuple[type, object], Sweep | Walk] = {}

    def add_leaves(self, events: Events, sums: Scores) -> None:
        kernel = self._kernel(Sweep if len(events) >= _MIN_EVENTS_TO_SWEEP else Walk, events.dtype)
        work = len(events) * len(self._trees)
        in_threads(kernel.add_leaves, read_only(events), sums, work // _MIN_WORK_FOR_A_THREAD)

    def _kernel(self, kind: type[Sweep | Walk], dtype: DTypeLike) -> Sweep | Walk:
        if (kind, dtype) not in self._kernels:
            kernel = kind(self._trees, self._trees.cuts_for(dtype))
            # numba fills some of its tables at a first call, which must not come from two threads.
            with _FIRST_CALL:
                kernel.add_leaves(
                    read_only(np.empty((0, 1), dtype)), np.empty((0, self._n_outputs))
                )
            self._kernels[kind, dtype] = kernel
        return self._kernels[kind, dtype]
