"""Scaling brings columns to a size of about 1, and layers do the same in a written network.

Ntuples mark an undefined value with a number such as -999. Standardised with the rest, it would
squeeze a pseudorapidity into a hundredth of the input's range. So such a column is scaled by its
defined values alone and clipped a little beyond them, which keeps the marker near but distinct.
A clip is a ReLU, so the network that is written needs nothing but dense layers to do it too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from koza.model import Activation, Layer
from koza.model.arrays import Flags, Floats
from koza.model.rewrites.layers import compose
from koza.training.functions import Array

_MARGIN = 1.0  # standard deviations from the last defined value to the clip
_VALUES_PER_BLOCK = 1 << 16
_ROWS_PER_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Scaling:
    """This computes `(clip(x, low, high) - shift) / width`, and 0 for a column that is constant."""

    low: Floats
    high: Floats
    shift: Floats
    width: Floats  # 0 for a constant column

    @classmethod
    def fit(
        cls,
        matrix: Array,
        events: Array,
        *,
        minmax: Collection[int] = (),
        undefined: Collection[float] = (),
    ) -> Self:
        """Fit to these events alone, unweighted. Columns not in `minmax` are standardised."""
        rows = []
        for index, column in enumerate(_columns(matrix)):
            values = column[events]
            low, high = clip_range(values, undefined)
            if np.isfinite([low, high]).any():
                values = values[(values >= low) & (values <= high)]
            least, most = float(values.min()), float(values.max())
            if index in minmax or least == most:
                rows.append((low, high, least, most - least))
            else:
                rows.append((low, high, values.mean(dtype=float), values.std(dtype=float)))
        return cls(*np.array(rows).T)

    @property
    def is_clipped(self) -> Flags:
        return np.isfinite(self.low) | np.isfinite(self.high)

    @property
    def is_constant(self) -> Flags:
        return self.width == 0

    @property
    def scale(self) -> Floats:
        """It is never 0, which AGILEPack cannot take; `leading_to` cuts a constant column off."""
        return 1 / np.where(self.is_constant, 1.0, self.width)

    def apply(self, matrix: Array) -> None:
        """Scale the matrix in place."""
        step = max(_VALUES_PER_BLOCK // matrix.shape[1], 1)
        factor = self.scale * ~self.is_constant
        for first in range(0, len(matrix), step):
            block = matrix[first : first + step]
            clipped = block.clip(self.low, self.high) if self.is_clipped.any() else block
            block[...] = (clipped - self.shift) * factor

    def leading_to(self, layers: Sequence[Layer]) -> list[Layer]:
        """Make layers that learned on scaled columns follow a mere `(x - shift) * scale`."""
        first, *rest = layers
        first = replace(first, weights=first.weights * ~self.is_constant)
        for sign, edge in ((-1, self.high), (1, self.low)):
            if np.isfinite(edge).any():
                rectifiers, readout = _clip_layers(sign, (edge - self.shift) * self.scale)
                first, rest = rectifiers, [compose(readout, first), *rest]
        return [first, *rest]

    def undone_after(self, layers: Sequence[Layer]) -> list[Layer]:
        """Make layers that give scaled columns give them in their own units."""
        *hidden, last = layers
        undo = Layer.elementwise(len(self.width), self.width, self.shift)
        if last.activation is Activation.LINEAR:
            return [*hidden, compose(last, undo)]
        return [*layers, undo]


def _columns(matrix: Array) -> Iterator[Array]:
    """Copy out a few columns in each pass, since even one brings all rows through the cache."""
    n_rows, n_columns = matrix.shape
    width = min(max(n_columns // 8, 1), 4)
    for first in range(0, n_columns, width):
        part = matrix[:, first : first + width]
        columns = np.empty(part.shape[::-1], matrix.dtype)
        for start in range(0, n_rows, _ROWS_PER_BLOCK):
            columns[:, start : start + _ROWS_PER_BLOCK] = part[start : start + _ROWS_PER_BLOCK].T
        yield from columns


def clip_range(values: Array, undefined: Collection[float]) -> tuple[float, float]:
    """A side is left open unless a marker lies far out on it."""
    markers = np.array(list(undefined), np.float32)
    least, most = values.min(), values.max()
    if least not in markers and most not in markers:
        return -np.inf, np.inf
    defined = values[~np.isin(values, markers)]
    if not len(defined) or not (margin := _MARGIN * defined.std(dtype=float)):
        return -np.inf, np.inf
    low, high = float(defined.min()) - margin, float(defined.max()) + margin
    return low if least < low else -np.inf, high if most > high else np.inf


def _clip_layers(sign: int, edge: Floats) -> tuple[Layer, Layer]:
    """Make ReLU units, and the linear layer that turns them into the clipped values.

    With the sign 1, a column with an edge e is `e + relu(z - e)`, any other `relu(z) - relu(-z)`.
    A marker gives exactly 0, so no large numbers have to cancel in a float32 reader.
    """
    is_open = np.isinf(edge)
    edge = np.where(is_open, 0.0, edge)
    identity = sign * np.eye(len(edge))
    weights = np.vstack([identity, -identity[is_open]])
    bias = np.concatenate([-sign * edge, edge[is_open]])
    return Layer(weights, bias, Activation.RELU), Layer(weights.T, edge)
