"""Expressions do arithmetic over columns. They are parsed, never run as code."""

from collections import ChainMap
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.model.expression.backends import ArrayBackend, NodeBackend
from koza.model.expression.parser import Instruction, columns_of, parse, with_flat_elements
from koza.model.expression.walking import Backend, Rules, Walk
from koza.model.jagged import Column, Jagged
from koza.model.operators import Node, as_node

__all__ = ["Backend", "Expression", "Rules", "evaluate_all", "walk_all"]

_Evaluator = Callable[[Sequence[Instruction]], Any]


class Expression:
    """An expression is a variable such as `log(Jet_pt[0])`, or a selection such as `pt > 25`.

    Args:
        text: The formula, as `TTree::Draw` takes it.
        rules: `"root"` computes as `TTreeFormula` does, and `"numpy"` in the columns' own types.
        available: The names of a table's columns, which matter only if one is called like an
            element, such as `cell[0]`.

    Attributes:
        columns: The names of the columns that it reads.

    Raises:
        KozaError: The text is no expression, or ROOT, C++ and Python would read it differently.

    Example:
        >>> import awkward as ak
        >>> from koza.data import Expression
        >>> events = {"Jet_pt": ak.Array([[50.0, 20.0], [], [35.0]])}
        >>> Expression("Sum$(Jet_pt > 30)").evaluate(events)
        array([1., 0., 1.])
        >>> Expression("Jet_pt[1]").evaluate(events)
        array([20., nan, nan])
    """

    def __init__(self, text: str, rules: Rules = "root", available: Container[str] = ()) -> None:
        if rules not in ("root", "numpy"):
            raise KozaError(f"rules must be 'root' or 'numpy', not {rules!r}")
        self.text, self.rules = text, rules
        self._postfix = with_flat_elements(parse(text), available)
        self.columns = list(dict.fromkeys(columns_of(self._postfix)))

    @property
    def is_name(self) -> bool:
        """Tell whether this is just the name of a column."""
        return self.columns == [self.text.strip()]

    def evaluate(self, columns: Mapping[str, Any]) -> Column:
        """Compute the expression for many events.

        Args:
            columns: An array for each name. Lists may be Awkward arrays, or further axes.

        Returns:
            One value an event, or else the `offsets` and `values` of a list for each event. A
            condition gives booleans, and by ROOT's rules all else gives doubles. Whatever takes an
            element of a list gives floats, with NaN where that is missing.

        Raises:
            KozaError: A column is absent or holds no numbers, or lists differ in their lengths.
        """
        return evaluate_all({self.text: self}, columns, self.rules)[self.text]

    def build(self, columns: Mapping[str, Node]) -> Node:
        """Make the nodes that compute the expression in double, from a node for each column."""
        nodes = walk_all({self.text: self}, NodeBackend(columns), self.rules, columns)
        return as_node(nodes[self.text])

    def _walked(self, value_of: _Evaluator, available: Container[str]) -> Any:
        with naming(repr(self.text)):
            try:
                return value_of(with_flat_elements(self._postfix, available))
            except (OverflowError, ValueError) as error:
                raise KozaError(f"cannot be computed: {error}") from error

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"


def walk_all(
    expressions: Mapping[str, Expression],
    backend: Backend,
    rules: Rules,
    available: Container[str] = (),
) -> dict[str, Any]:
    """Give the backend's value of each expression."""
    walk = Walk(backend, rules)
    return {name: each._walked(walk.value_of, available) for name, each in expressions.items()}


def evaluate_all(
    expressions: Mapping[str, Expression],
    columns: Mapping[str, Any],
    rules: Rules,
    aliases: Mapping[str, Expression] = {},
) -> dict[str, Column]:
    """Compute several expressions, and what they share only once.

    The `aliases` come first, in order and by ROOT's rules, and are among the results.
    """
    defined: dict[str, Column] = {}
    known = ChainMap(defined, dict(columns)) if aliases else columns
    walk = Walk(ArrayBackend(known, rules), rules)
    by_root = Walk(ArrayBackend(known, "root"), "root")

    def computed(expression: Expression, value_of: _Evaluator, rules: Rules) -> Column:
        value = expression._walked(value_of, known)
        if not expression.columns:
            value = np.full(next((len(columns[each]) for each in columns), 1), value)
        return _typed(value, rules)

    with np.errstate(all="ignore"):
        for name, alias in aliases.items():
            defined[name] = computed(alias, partial(by_root.define, name, walk), "root")
        values = {name: computed(each, walk.value_of, rules) for name, each in expressions.items()}
    return defined | values


def _typed(value: Any, rules: Rules) -> Column:
    if isinstance(value, Jagged):
        return Jagged(value.offsets, _typed(value.values, rules))
    array = np.asarray(value)
    if rules == "root" and array.dtype != bool:
        return array.astype(np.float64, copy=False)
    return array.astype(np.float32) if array.dtype == np.float16 else array
