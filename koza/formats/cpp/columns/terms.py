"""A walk through a model's expressions is recorded here, as terms that C++ can compute."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from koza.model.expression import Rules
from koza.model.expression.backends import ArrayBackend


@dataclass(frozen=True, eq=False)
class Term:
    """A term is a column, or a function of terms and constants."""

    function: str  # a row of `FUNCTIONS`, a reduction, or one of the backend's own
    operands: tuple[Any, ...]


class Recorder:
    """This backend computes constants, and lists every other term once, after its operands."""

    def __init__(self, rules: Rules) -> None:
        self._constants = ArrayBackend({}, rules)
        self._terms: dict[object, Term] = {}

    @property
    def terms(self) -> list[Term]:
        return list(self._terms.values())

    def column(self, name: str) -> Term:
        return self._term("column", name)

    def call(self, function: str, *operands: Any) -> Any:
        if not any(isinstance(each, Term) for each in operands):
            with np.errstate(all="ignore"):
                return np.asarray(self._constants.call(function, *operands)).item()
        if function == "power" and type(operands[1]) is int and operands[1] == 2:
            return self._term("square", operands[0])  # as numpy does, and exactly
        return self._term(function, *operands)

    def element(self, array: Any, indices: Sequence[Any]) -> tuple[Term, Term]:
        both = self._term("element", array, *indices)
        return self._term("value", both), self._term("is_found", both)

    def reduce(self, kind: str, values: Any, is_taken: Any) -> Term:
        return self._term(kind, values, is_taken)

    def require_number(self, value: Any, cause: str) -> None:
        if isinstance(value, Term):
            self._term("require_number", value, cause)

    def _term(self, function: str, *operands: Any) -> Term:
        # As numbers, 1 and 1.0 would be the same key, and so would 0.0 and -0.0.
        key = function, *(each if isinstance(each, Term) else repr(each) for each in operands)
        return self._terms.setdefault(key, Term(function, operands))
