"""The terms of a model's variables become the body of `score`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.formats.cpp.columns.folding import fold_cuts
from koza.formats.cpp.columns.terms import Recorder, Term
from koza.formats.cpp.source import Tables, keys_of, struct, table
from koza.formats.cpp.spec import MAX_COLUMNS, MAX_TERMS
from koza.formats.cpp.spelling import Scalars
from koza.model import Model
from koza.model.expression import Expression, Rules, walk_all
from koza.model.functions import FUNCTIONS
from koza.model.rewrites.input_cuts import Intervals

_ON_INTEGERS = (
    *("add", "subtract", "multiply", "negative", "abs", "square", "power", "minimum", "maximum"),
    *("sign", "fmod", "remainder", "floor", "ceil", "trunc"),
)
# These kinds, in arithmetic.hpp, choose the type of the result. All other rows are `Floating`.
_KINDS = {
    "KeepsIntegers<scalar::{0}, Whole::{0}>": _ON_INTEGERS,
    "DoubleOfIntegers<scalar::{0}>": ("divide", "erf"),
    "Comparison<scalar::{0}>": ("equal", "less", "less_equal"),
    "Condition<scalar::{0}>": ("logical_not", "logical_and", "logical_or", "isnan", "isinf"),
    "Bitwise<Bits::{0}>": ("bitwise_and", "bitwise_or", "left_shift", "right_shift"),
    "IntegerRemainder": ("integer_remainder",),
}
_KIND_OF = {row: kind.format(row) for kind, rows in _KINDS.items() for row in rows}


class ScoreFunction:
    """This holds what the templates need to write `score`, or else why there can be none."""

    on_integers = _ON_INTEGERS

    def __init__(self, models: Sequence[Model], fold_by: str | None) -> None:
        rules = models[0].expression_rules
        recorder = Recorder(rules)
        variables = [_variable(name, recorder, rules) for name in models[0].variables]
        number = recorder.column(fold_by) if fold_by else None
        terms = recorder.terms
        self.columns = [term.operands[0] for term in terms if term.function == "column"]
        self.takes_doubles = any(model.takes_doubles for model in models)
        self.computes = len(terms) > len(self.columns)
        self.functions = {term.function for term in terms} & FUNCTIONS.keys()
        self.structs: list[str] = []
        self.lines: list[str] = []
        self.refusal = ""
        if len(self.columns) > MAX_COLUMNS or len(terms) > MAX_TERMS:
            self.refusal = (
                f"score takes up to {MAX_COLUMNS} columns and {MAX_TERMS:,} operations, but this "
                f"model has {len(self.columns):,} and {len(terms):,}; call predict"
            )
            return
        self._names: dict[Term, str] = {}
        folded = fold_cuts(terms, variables, models)
        for term in terms:
            self._add(term, folded.get(term, []))
        types = ", ".join(f"C{index}" for index in range(len(self.columns)))
        values = ", ".join(
            [self._names[number] if number else "0", *map(self._spelled, variables)],
        )
        self.lines.append(f"return score_values<typename VectorLike<{types}>::type>({values});")

    @property
    def types(self) -> str:
        return ", ".join(f"class C{index}" for index in range(len(self.columns)))

    @property
    def parameters(self) -> str:
        return ", ".join(f"const C{index}& c{index}" for index in range(len(self.columns)))

    def _add(self, term: Term, intervals: Sequence[Intervals]) -> None:
        if term.function == "require_number":
            value, cause = term.operands
            type = f"std::decay_t<decltype({self._names[value]})>"
            # clang takes no octal escapes here, which `literal` would write.
            self.lines.append(f"static_assert(depth<{type}> == 0, {json.dumps(cause)});")
            return
        value = self._value(term)
        if intervals:
            [operand] = [self._names[each] for each in term.operands if isinstance(each, Term)]
            tables = ", ".join(map(self._struct, intervals))
            value = f"each(WithinBounds<{tables}>{{}}, {operand}, {value})"
        self._names[term] = name = f"v{len(self._names)}"
        self.lines.append(f"[[maybe_unused]] const auto& {name} = {value};")

    def _value(self, term: Term) -> str:
        function = term.function
        if function == "column":
            index = self.columns.index(term.operands[0])
            return f"value_of(c{index}, column_names[{index}])"
        operands = ", ".join(map(self._spelled, term.operands))
        if function in FUNCTIONS:
            return f"each({_kind(term)}{{}}, {operands})"
        if function in ("value", "is_found"):
            return f"{operands}.{function}"
        head = function if function == "element" else f"reduced<Reduction::{function}>"
        return f"{head}({operands})"

    def _spelled(self, operand: Any) -> str:
        match operand:
            case Term():
                return self._names[operand]
            case None:
                return "All{}"
            case bool():
                return str(operand).lower()
            case int() if _is_integer(operand):
                return f"Plain<std::{'u' * (operand >= 2**63)}int64_t>{{{_integer(operand)}}}"
        return f"Plain<double>{{{Scalars(Tables()).number(float(operand))}}}"

    def _struct(self, intervals: Intervals) -> str:
        name = f"Intervals{len(self.structs)}"
        members = [
            table("Key64", field, keys_of(values.astype(np.float64)))
            for field, values in intervals._asdict().items()
        ]
        self.structs.append(struct(name, members))
        return name


def _kind(term: Term) -> str:
    if term.function == "where":
        constants = [_integer(each) for each in term.operands[1:] if _is_integer(each)]
        return f"Where<{constants[0] if len(constants) == 1 else ''}>"
    return _KIND_OF.get(term.function, f"Floating<scalar::{term.function}>")


def _is_integer(operand: Any) -> bool:
    return type(operand) is int and -(2**63) < operand < 2**64


def _integer(number: int) -> str:
    return f"{number}{'u' * (number >= 2**63)}"


def _variable(name: str, recorder: Recorder, rules: Rules) -> Term:
    """A name that is no expression over columns, such as `jet pt`, is that of a column."""
    with suppress(KozaError, OverflowError):
        expression = {name: Expression(name, rules)}
        # A trial, so that a walk which fails leaves nothing behind.
        if expression[name].columns and walk_all(expression, Recorder(rules), rules):
            return walk_all(expression, recorder, rules)[name]
    return recorder.column(name)
