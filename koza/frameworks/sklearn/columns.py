"""Following each column through the steps that fill, scale, reorder and drop columns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, naming
from koza.frameworks.sklearn.estimators import kind_of, require_fitted, transformed
from koza.frameworks.sklearn.scalers import SCALERS, elementwise, shift_and_scale
from koza.frameworks.sklearn.steps import Step, flattened
from koza.model.arrays import Floats32, Indices, to_float32
from koza.model.rewrites.inputs import Preparation, Transform


@dataclass(frozen=True)
class _Column:
    """What the steps so far have made of one raw input. The fields are those of `Preparation`."""

    source: int
    sentinel: float = np.nan
    fill: float = np.nan
    shift: float = 0.0
    scale: float = 1.0
    scalers: tuple[tuple[Any, int], ...] = ()  # each with the position that the column has in it


class Columns:
    """The columns that some steps make of `n_inputs` raw inputs of the given type."""

    def __init__(self, steps: Sequence[Step], n_inputs: int, dtype: str) -> None:
        self._dtype = dtype
        self._takes_nan = np.ones(n_inputs, bool)
        self._columns = self._follow(steps, [_Column(index) for index in range(n_inputs)])

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def scalers(self) -> list[Any]:
        return [scaler for column in self._columns for scaler, _ in column.scalers]

    @property
    def preparation(self) -> Preparation:
        columns = self._columns
        return Preparation(
            takes_nan=self._takes_nan,
            source=np.array([column.source for column in columns], np.int32),
            sentinel=to_float32([column.sentinel for column in columns]),
            fill=np.array([column.fill for column in columns]),
            shift=np.array([column.shift for column in columns]),
            scale=np.array([column.scale for column in columns]),
            exact=self._exact,
        )

    def _exact(self, chosen: Indices) -> Transform:
        """Each scaler is called once, on the values of all chosen columns that pass through it."""
        tables: dict[tuple[int, Any], Indices] = defaultdict(partial(np.full, len(self), -1))
        for index, column in enumerate(self._columns):
            for turn, (scaler, position) in enumerate(column.scalers):
                tables[turn, scaler][index] = position
        calls = []
        for turn, scaler in sorted(tables, key=lambda key: key[0]):
            positions = tables[turn, scaler][chosen]
            if (passes := positions >= 0).any():
                calls.append((passes, elementwise(scaler, positions[passes])))

        def transform(raw: Floats32) -> NDArray[Any]:
            values = raw.astype(self._dtype)
            for passes, scale in calls:
                values[passes] = scale(values[passes])
            return values

        return transform

    def _follow(self, steps: Sequence[Step], columns: list[_Column]) -> list[_Column]:
        for step in steps:
            with naming(step):
                columns = self._after(step.estimator, columns)
        return columns

    def _after(self, step: Any, columns: list[_Column]) -> list[_Column]:
        kind = kind_of(step, [*SCALERS, "SimpleImputer", "ColumnTransformer"])
        if kind is None:
            raise KozaError(
                f"this step is not supported; koza takes {', '.join(SCALERS)}, SimpleImputer, a "
                "ColumnTransformer of those, and PCA as a step of its own in front of a network"
            )
        require_fitted(step, "scale_", "statistics_", "transformers_")
        require_width(step.n_features_in_, len(columns))
        if kind == "ColumnTransformer":
            return self._side_by_side(step, columns)
        if kind == "SimpleImputer":
            return self._imputed(step, columns)
        return self._scaled(step, kind, columns)

    def _scaled(self, scaler: Any, kind: str, columns: list[_Column]) -> list[_Column]:
        shift, scale = shift_and_scale(scaler, kind, self._dtype)
        fill = transformed(scaler, np.array([[column.fill for column in columns]], self._dtype))[0]
        return [
            replace(
                column,
                fill=float(fill[position]),
                shift=column.shift + shift[position] / column.scale,
                scale=column.scale * scale[position],
                scalers=(*column.scalers, (scaler, position)),
            )
            for position, column in enumerate(columns)
        ]

    def _imputed(self, imputer: Any, columns: list[_Column]) -> list[_Column]:
        if imputer.add_indicator:
            raise KozaError("add_indicator=True is not supported")
        sentinel = _sentinel(imputer.missing_values, self._dtype)
        if not np.isnan(sentinel):
            if any(column.scalers or not np.isnan(column.fill) for column in columns):
                raise KozaError(
                    f"missing_values={sentinel:g} is supported only before any scaler or imputer"
                )
            self._takes_nan[[column.source for column in columns]] = False
        fills = transformed(imputer, np.full((1, len(columns)), sentinel, self._dtype))[0]
        if fills.dtype != self._dtype:
            raise KozaError(f"it turns {self._dtype} into {fills.dtype}; fit it on plain numbers")
        if len(fills) < len(columns):  # those that were empty in training are dropped
            columns = list(compress(columns, ~np.isnan(imputer.statistics_.astype(float))))
        return [
            replace(column, sentinel=sentinel, fill=fill) if np.isnan(column.fill) else column
            for column, fill in zip(columns, fills.tolist(), strict=True)
        ]

    def _side_by_side(self, transformer: Any, columns: list[_Column]) -> list[_Column]:
        if transformer.transformer_weights:
            raise KozaError("transformer_weights is not supported")
        if transformer.sparse_output_:
            raise KozaError("sparse output is not supported; fit it with sparse_threshold=0")
        joined = []
        for name, part, _ in transformer.transformers_:
            chosen = [columns[index] for index in transformer._transformer_to_input_indices[name]]
            if chosen and part != "drop":
                joined += self._follow(flattened([(name, part)]), chosen)
        return joined


def require_width(taken: int, given: int) -> None:
    if taken != given:
        raise KozaError(f"it takes {taken} columns, but the steps before it give {given}")


def _sentinel(missing_values: object, dtype: str) -> float:
    if not isinstance(missing_values, int | float | np.number):
        raise KozaError(f"missing_values={missing_values!r} is not supported; use NaN or a number")
    sentinel = float(np.array(missing_values, dtype))
    if not np.isnan(sentinel) and float(to_float32(sentinel)) != sentinel:
        raise KozaError(
            f"missing_values={sentinel!r} is not a float32, so no event in C++ can equal it; if "
            'your events enter the pipeline as float32, say so with dtype="float32" (--dtype)'
        )
    return sentinel
