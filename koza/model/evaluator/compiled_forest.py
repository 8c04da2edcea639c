"""A compiled forest chooses its kernel by the number of events."""

from koza.model.arrays import Events, Scores
from koza.model.evaluator.sweep import Sweep
from koza.model.evaluator.threads import Threaded
from koza.model.evaluator.walk import Walk
from koza.model.trees import Trees

_MIN_EVENTS_TO_SWEEP = 16
_MIN_WORK_FOR_A_THREAD = 1 << 20  # events times trees


class CompiledForest:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._kernels: dict[tuple[type, object], Threaded] = {}

    def add_leaves(self, events: Events, sums: Scores) -> None:
        kind = Sweep if len(events) >= _MIN_EVENTS_TO_SWEEP else Walk
        if (key := (kind, events.dtype)) not in self._kernels:
            kernel = kind(self._trees, events.dtype).add_leaves
            self._kernels[key] = Threaded(kernel, _MIN_WORK_FOR_A_THREAD // len(self._trees))
        self._kernels[key](events, sums)
