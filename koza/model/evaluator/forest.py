"""A forest is scored in numpy at first, and by compiled kernels once there is enough work.

All of them add the same leaves in the same order, so an event's score does not depend on the
kernel, the threads or the other events.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from koza.model.arrays import Events, Scores
from koza.model.evaluator.budget import Budget
from koza.model.evaluator.numpy_walk import NumpyWalk
from koza.model.trees import Trees

if TYPE_CHECKING:
    from koza.model.evaluator.compiled_forest import CompiledForest

NUMPY_BUDGET = Budget(0.8)  # seconds for all forests together, since numba starts only once


class ForestEvaluator:
    def __init__(self, trees: Trees, n_outputs: int) -> None:
        self._trees, self._n_outputs, self._in_numpy = trees, n_outputs, NumpyWalk(trees)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the kernels' tables out of a pickle."""
        return ForestEvaluator, (self._trees, self._n_outputs)

    def sum_leaves(self, events: Events) -> Scores:
        sums = np.zeros((len(events), self._n_outputs))
        is_small = NUMPY_BUDGET.covers(self._in_numpy.seconds(len(events)))
        (self._in_numpy if is_small else self._compiled).add_leaves(events, sums)
        return sums

    @cached_property
    def _compiled(self) -> "CompiledForest":
        from koza.model.evaluator.compiled_forest import CompiledForest

        return CompiledForest(self._trees)
