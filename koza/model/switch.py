"""A switch gives each event to one of several models: folds and categories work so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, naming
from koza.model.arrays import Floats, Shape
from koza.model.base import Model
from koza.model.building import input_row, take
from koza.model.columns import Rows, find_column, stored_column
from koza.model.description import Variable
from koza.model.graph import Graph
from koza.model.jagged import Jagged
from koza.model.missing import Missing
from koza.model.operators import Node


@dataclass(frozen=True, eq=False, repr=False)
class Switch(Node):
    """The first operand is the number of a branch, and that model scores the second, a flat row.

    Each branch keeps its own rules for missing values. An event without a branch gets NaN.
    """

    branches: tuple[Model, ...]

    def _shape(self, number: Shape, row: Shape) -> Shape:
        n_outputs = self.branches[0].n_outputs
        if number or any(((b.n_inputs,), b.n_outputs) != (row, n_outputs) for b in self.branches):
            raise KozaError("the branches of a switch differ in their inputs or outputs")
        return (n_outputs,)

    def evaluate(self, number: Floats, rows: Floats) -> Floats:
        scores = np.full((len(rows), self.size), np.nan)
        for index, branch in enumerate(self.branches):
            if (is_taken := np.broadcast_to(number == index, len(rows))).any():
                scores[is_taken] = branch.predict(rows[is_taken])
        return scores


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FoldedModel(Graph):
    """Fold i scores the events whose number modulo k is i. That number is the last input.

    `koza.load` and `koza.train` return this when they are given `fold_by`.

    Attributes:
        folds: The k models, in order.
        fold_by: The column of event numbers.
    """

    fold_by: str

    @classmethod
    def of_folds(cls, folds: Sequence[Model], fold_by: str) -> Self:
        first, width = folds[0], folds[0].n_inputs
        row = input_row(width + 1)
        # Two inputs cannot have one name, and the event number may be an input already.
        own = find_column(fold_by, first.variables)
        number = f"`{own}` % {len(folds)}" if own else fold_by
        return cls.like(
            first,
            Switch((take(row, width), take(row, np.arange(width))), tuple(folds)),
            fold_by=fold_by,
            origin=replace(first.origin, fold=None),
            inputs=first.inputs and (*first.inputs, Variable(number, "I")),
            input_shapes=(),
            missing=Missing.routed(width + 1, learned=False),
            takes_doubles=any(fold.takes_doubles for fold in folds),
            reference=None,
        )

    @property
    def folds(self) -> tuple[Model, ...]:
        switch = self.nodes[-1]
        assert isinstance(switch, Switch)
        return switch.branches

    @property
    def size(self) -> str:
        return f"{len(self.folds)} folds by {self.fold_by}; the first has {self.folds[0].size}"

    def require_ready_to_apply(self) -> None:
        for fold in self.folds:
            fold.require_ready_to_apply()

    def as_rows(self, X: Any) -> Rows:
        """Put the fold in place of the event number, which a float may be unable to hold."""
        events, offsets = super().as_rows(X)
        events = events.copy()
        numbers = stored_column(X, self.fold_by if self.inputs else None)
        if isinstance(numbers, Jagged):
            numbers = numbers.values
        elif offsets is not None:
            numbers = np.repeat(numbers, np.diff(offsets))
        with naming(f"column {self.fold_by!r}"):
            events[:, -1] = folds_of(np.asarray(numbers), len(self.folds))
        return Rows(events, offsets)


def folds_of(numbers: NDArray[Any], n_folds: int) -> NDArray[Any]:
    """Compute `numbers % n_folds` in 64-bit integers, as the C++ header does."""
    is_valid = numbers >= 0
    if numbers.dtype.kind == "f":
        is_valid &= numbers == np.floor(numbers)
        exact = 2 ** (np.finfo(numbers.dtype).nmant + 1)
        if (numbers >= exact).any():
            raise KozaError(
                f"is of type {numbers.dtype}, which rounds event numbers from {exact:,} on, and "
                f"holds {numbers[numbers >= exact][0]:.0f}; store them as integers"
            )
    if not is_valid.all():
        raise KozaError(f"holds {numbers[~is_valid][0]}, which is no event number")
    return numbers.astype(np.uint64) % np.uint64(n_folds)
