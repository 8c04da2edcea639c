"""A walk takes a parsed expression through a backend, which computes it or spells it out.

ROOT's rules, and those for missing elements, are applied here. So a backend needs no more than
columns, the rows of `FUNCTIONS`, elements of lists, and reductions.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal, NamedTuple, Protocol

from koza.model.expression.operations import (
    ALTERNATIVE,
    AND,
    CHOOSE,
    EACH,
    OR,
    Operation,
    Reduction,
    ReductionKind,
)
from koza.model.expression.parser import Index, Instruction

Rules = Literal["root", "numpy"]
"""TTreeFormula computes in double and avoids NaN. numpy computes in the columns' own types."""

_ALT_OF_A_LIST = (
    "in ROOT, Alt$ cuts a list short or pads it, so koza takes it only among single numbers, as in "
    "Alt$(a[0],0); for each object write a condition, as in index >= 0 ? a[index] : 0"
)


class Backend(Protocol):
    """A value is what a backend makes of a number or a list. A constant is a Python number."""

    def column(self, name: str) -> Any:
        """Give a column's value."""

    def call(self, function: str, *operands: Any) -> Any:
        """Apply a row of `FUNCTIONS` to each element. Refuse lists of different lengths."""

    def element(self, array: Any, indices: Sequence[Any]) -> tuple[Any, Any]:
        """Give `array[i][j]...`, and whether it exists. Where it does not, any number will do.

        An index is a Python int, None for `[]`, or a value. That is truncated, and finds nothing if
        it is then negative, or NaN. A list of indices gives a list.
        """

    def reduce(self, kind: ReductionKind, values: Any, is_taken: Any) -> Any:
        """Make one number of the elements that are taken, in order, or 0 if there are none.

        It is a double, but by numpy's rules the sum or extreme of float32 is computed in float32.
        Both operands broadcast as in `call`, and a number counts as a list of one. "max" and "min"
        start from the first element, and replace it only by one that compares greater, or less.
        """

    def require_number(self, value: Any, cause: str) -> None:
        """Refuse a list."""


class _Term(NamedTuple):
    """ROOT knows two ways to lack a value. Each has its condition, or None if it cannot happen."""

    value: Any
    exists: Any = None  # false for `a[5]` past the end, where ROOT has no entry at all
    is_valid: Any = None  # false for `a[i]` outside the list, where ROOT stops with NaN
    has_alternative: bool = False


class Walk:
    """Expressions that take the same walk compute the lists that they index only once."""

    def __init__(self, backend: Backend, rules: Rules) -> None:
        self._backend, self._call, self._is_root = backend, backend.call, rules == "root"
        self._arrays: dict[str, tuple[Any, Any]] = {}
        self._aliases: dict[str, _Term] = {}

    def value_of(self, postfix: Sequence[Instruction]) -> Any:
        """Give the value of an expression, which is NaN where it needs a missing element."""
        return self._with_nan(self._term(postfix))

    def define(self, alias: str, other: "Walk", postfix: Sequence[Instruction]) -> Any:
        """Give an alias's value for the backends to keep, and tell both walks of its gaps."""
        term = self._term(postfix)
        self._aliases[alias] = gaps = _Term(None, term.exists, term.is_valid)
        merged = _Term(None, None, self._all(term.exists, term.is_valid))
        other._aliases[alias] = gaps if other._is_root else merged
        return self._with_nan(term)

    def _term(self, postfix: Sequence[Instruction]) -> _Term:
        stack: list[_Term] = []
        for item in postfix:
            if isinstance(item, str):
                term = self._aliases.get(item, _Term(None))
                stack.append(term._replace(value=self._backend.column(item)))
                continue
            operands = [stack.pop() for _ in range(item.arity)][::-1]
            has_alternative = item is ALTERNATIVE or any(each.has_alternative for each in operands)
            if has_alternative and self._is_root:
                for each in operands:
                    self._backend.require_number(each.value, _ALT_OF_A_LIST)
            if isinstance(item, Reduction):
                stack.append(self._reduced(item.kind, *operands))
                continue
            if isinstance(item, Index):
                term = self._element(item, operands)
            elif item is ALTERNATIVE:
                term = self._alternative(*operands)
            else:
                term = self._applied(item, operands)
            stack.append(term._replace(has_alternative=has_alternative))
        return stack.pop()

    def _applied(self, operation: Operation, operands: list[_Term]) -> _Term:
        meaning = operation.root if self._is_root and operation.root else operation.numpy
        values, validities = [each.value for each in operands], [each.is_valid for each in operands]
        if isinstance(meaning, str):
            value = self._call(meaning, *values)
        else:
            value = meaning(self._call, *values)
        # An operand that is passed over does not matter.
        if operation is CHOOSE:
            validities[1:] = [self._either(values[0], validities[1], validities[2])]
        elif operation is AND:
            validities[1] = self._either(values[0], validities[1], None)
        elif operation is OR:
            validities[1] = self._either(values[0], None, validities[1])
        elif operation is EACH:
            return operands[1]._replace(value=value)
        return _Term(value, self._all(*(each.exists for each in operands)), self._all(*validities))

    def _element(self, index: Index, computed: list[_Term]) -> _Term:
        if index.text not in self._arrays:
            whole = self._term(index.array)
            if (are_known := self._all(whole.exists, whole.is_valid)) is not None:
                # The condition may be the event's, and must be one for each element.
                are_known = self._all(are_known, self._call("logical_or", whole.value, 1))
            self._arrays[index.text] = whole.value, are_known
        array, are_known = self._arrays[index.text]
        values = (each.value for each in computed)
        indices = [next(values) if each is ... else each for each in index.indices]
        value, is_found = self._backend.element(array, indices)
        exists = self._all(*(each.exists for each in computed))
        is_valid = self._all(*(each.is_valid for each in computed))
        if are_known is not None:
            is_known, _ = self._backend.element(are_known, indices)
            is_valid = self._all(is_valid, self._either(is_found, is_known, None))
        if self._is_root and not computed:
            return _Term(value, is_found, is_valid)
        return _Term(value, exists, self._all(is_valid, is_found))

    def _alternative(self, first: _Term, second: _Term) -> _Term:
        is_present, is_valid = self._presence(first)
        if is_present is None:
            is_present = 1
        return _Term(
            self._call("where", is_present, first.value, second.value),
            self._either(is_present, None, second.exists),
            self._either(is_present, is_valid, second.is_valid),
        )

    def _reduced(self, kind: ReductionKind, term: _Term, condition: _Term | None = None) -> _Term:
        is_present, is_valid = self._presence(term)
        is_decided = None
        if condition is not None:
            has_condition, is_condition_valid = self._presence(condition)
            is_present = self._all(is_present, has_condition)
            is_decided = self._everywhere(is_condition_valid, is_present)
            is_present = self._all(is_present, condition.value)
        values = self._with_nan(_Term(term.value, None, is_valid))
        value = self._backend.reduce(kind, values, 1 if is_present is None else is_present)
        if is_valid is not None:  # which Length$ never minds, and Max$ only in the first element
            is_nan = self._call("isnan", value)
            is_valid = self._either(is_nan, self._everywhere(is_valid, is_present), None)
        return _Term(value, None, self._all(is_valid, is_decided))

    def _presence(self, term: _Term) -> tuple[Any, Any]:
        """Tell where Alt$ and reductions see an element, and where that is a valid one."""
        return (term.exists, term.is_valid) if self._is_root else (term.is_valid, None)

    def _with_nan(self, term: _Term) -> Any:
        is_known = self._all(term.exists, term.is_valid)
        if is_known is None:
            return term.value
        return self._call("where", is_known, term.value, math.nan)

    def _all(self, *conditions: Any) -> Any:
        given = [each for each in conditions if each is not None]
        return reduce(lambda a, b: self._call("logical_and", a, b), given) if given else None

    def _either(self, choice: Any, if_true: Any, if_false: Any) -> Any:
        if if_true is None and if_false is None:
            return None
        branches = (1 if each is None else each for each in (if_true, if_false))
        return self._call("where", choice, *branches)

    def _everywhere(self, condition: Any, is_taken: Any) -> Any:
        if condition is None:
            return None
        fails = self._call("logical_not", condition)
        n_failing = self._backend.reduce("sum", fails, 1 if is_taken is None else is_taken)
        return self._call("logical_not", n_failing)
