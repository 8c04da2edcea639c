"""One step of a pipeline hands these features to the next."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from koza.model.arrays import Events, Flags
from koza.model.building import concatenate, reshape
from koza.model.operators import Node, apply
from koza.model.traversal import evaluate, ordered


class Features(NamedTuple):
    node: Node  # the row of one event
    types: tuple[np.dtype[Any], ...]  # of each column; they differ only in a DataFrame
    refusing_nan: tuple[Node, ...] = ()  # the earlier values in which NaN is an error
    is_sparse: bool = False
    has_learned_nan: bool = False  # a step has a fill or a category for it

    @property
    def dtype(self) -> np.dtype[Any]:
        """The next step computes in this type."""
        is_single = np.result_type(*set(self.types)) == np.float32
        return np.dtype(np.float32 if is_single else np.float64)

    def rounded(self, node: Node) -> Node:
        return apply("float32", node) if self.dtype == np.float32 else node

    def becoming(self, node: Node, dtype: DTypeLike | None = None) -> Self:
        types = (self.dtype if dtype is None else np.dtype(dtype),) * node.size
        return self._replace(node=node, types=types)

    def refused_values(self, events: Events) -> Flags:
        """Tell for each event which of the values that must not be NaN are."""
        if not self.refusing_nan:
            return np.zeros((len(events), 0), bool)
        checked = concatenate([reshape(node, -1) for node in self.refusing_nan])
        return np.asarray(np.isnan(evaluate(ordered(checked), events)))

    def without_nan(self, node: Node | None = None) -> Self:
        return self._replace(refusing_nan=(*self.refusing_nan, node or self.node))
