"""A forest is an ensemble of decision trees."""

from dataclasses import dataclass, field

import numpy as np

from koza.errors import KozaError
from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Scores, freeze
from koza.model.base import Model
from koza.model.building import input_row, sum_trees
from koza.model.operators import Node
from koza.model.trees import Trees


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forest(Model):
    """A forest is a sum of decision trees, such as a BDT.

    The scores are `link(offset + the sum of the leaves that the event reaches)`.
    Learning rates, tree weights and the 1/n of an average are already in the leaves.
    """

    trees: Trees
    offset: Floats  # (outputs,)
    link: Activation = Activation.LINEAR
    _sums: Node = field(init=False)

    def __post_init__(self) -> None:
        freeze(self, offset=np.float64)
        super().__post_init__()
        object.__setattr__(self, "takes_doubles", self.trees.double_cut is not None)
        if not np.isfinite(self.offset).all():
            raise KozaError("the forest's offset is not finite")
        # The node also checks the trees against the inputs and the outputs.
        sums = sum_trees(input_row(self.n_inputs), self.trees, self.n_outputs)
        object.__setattr__(self, "_sums", sums)

    @property
    def n_outputs(self) -> int:
        return len(self.offset)

    @property
    def size(self) -> str:
        trees = self.trees
        return f"{len(trees):,} trees, {len(trees.child):,} nodes, depth {trees.depth.max()}"

    def build(self, x: Node) -> Node:
        return self.link.build(sum_trees(x, self.trees, self.n_outputs) + self.offset)

    def margin(self, events: Events) -> Scores:
        """Give the sums before the link, for events whose missing values are all NaN."""
        sums = self._sums.evaluate(events)
        sums += self.offset
        return sums

    def _evaluate(self, events: Events) -> Scores:
        # Unlike a graph, this spares float32 events the way through double.
        return self.link.apply(self.margin(events))
