"""An ensemble of decision trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Scores, freeze
from koza.model.base import Model
from koza.model.trees import Trees

if TYPE_CHECKING:
    from koza.model.evaluator import Evaluator


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forest(Model):
    """The scores are `link(offset + the sum of the leaves that the event reaches)`.

    Learning rates, tree weights and the 1/n of an average are already in the leaves.
    """

    trees: Trees
    offset: Floats  # (outputs,)
    link: Activation = Activation.LINEAR

    def __post_init__(self) -> None:
        freeze(self, offset=np.float64)
        super().__post_init__()
        trees = self.trees
        if not np.isfinite(self.offset).all():
            raise KozaError("the forest's offset is not finite")
        if trees.feature[node := trees.feature.argmax()] >= self.n_inputs:
            raise KozaError(
                f"tree {trees.owner[node]} cuts on variable index {trees.feature[node]}, "
                f"but the model has {self.n_inputs} inputs"
            )
        if trees.output.min() < 0 or trees.output.max() + trees.leaf_width > self.n_outputs:
            raise KozaError(f"a tree adds to an output beyond the model's {self.n_outputs}")

    @property
    def n_outputs(self) -> int:
        return len(self.offset)

    @property
    def size(self) -> str:
        trees = self.trees
        return f"{len(trees):,} trees, {len(trees.child):,} nodes, depth {trees.depth.max()}"

    def margin(self, events: Events) -> Scores:
        """The sums before the link, for events whose missing values are all NaN."""
        return self._evaluator.sum_leaves(events) + self.offset

    def _evaluate(self, events: Events) -> Scores:
        return self.link.apply(self.margin(events))

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from koza.model.evaluator import Evaluator  # numba is slow to import

        return Evaluator(self.trees, self.n_outputs)
