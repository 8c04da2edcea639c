"""Arithmetic over columns, as ROOT's TTreeFormula means it. It is parsed, never run as code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from koza.data.tables.base import Column
from koza.errors import KozaError, suggestion
from koza.model.expression.parser import parse


class Expression:
    """A TMVA variable such as `log(pt)`, or a selection such as `pt > 25 and abs(eta) < 2.5`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps = parse(text)
        self.columns = list(dict.fromkeys(step for step in self._steps if isinstance(step, str)))

    @property
    def is_name(self) -> bool:
        """Whether this is just the name of a column."""
        return self.columns == [self.text.strip()]

    def evaluate(self, columns: Mapping[str, Any]) -> Column:
        """One value an event: booleans for a comparison or a logical operation, else doubles."""
        stack: list[Column] = []
        with np.errstate(all="ignore"):
            for step in self._steps:
                if isinstance(step, str):
                    stack.append(_numbers(columns, step))
                else:
                    operands = [stack.pop() for _ in range(step.arity)][::-1]
                    stack.append(step.apply(operands))
        [result] = stack
        if not self.columns:
            result = np.full(next((len(columns[name]) for name in columns), 1), result)
        return result if result.dtype == bool else result.astype(np.float64, copy=False)

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


def _numbers(columns: Mapping[str, Any], name: str) -> Column:
    if name not in columns:
        raise KozaError(f"there is no column {name!r}; {suggestion(name, columns)}")
    values = np.asarray(columns[name])
    if values.dtype.kind not in "biuf":
        raise KozaError(f"column {name!r} does not hold numbers")
    return values
