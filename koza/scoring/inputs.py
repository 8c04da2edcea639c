"""These classes find a model's inputs among a table's columns, of which some may be replaced."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.model import Model
from koza.model.columns import ColumnPlan, find_column
from koza.model.expression import Expression, Rules
from koza.model.jagged import Column, Jagged
from koza.model.switch import FoldedModel
from koza.scoring.variations import Replacement


class Quantity:
    """A quantity is a column, or is computed from some. It takes them as the table spells them."""

    def __init__(self, text: str, available: Collection[str], rules: Rules) -> None:
        self.text, self.rules = text, rules
        self._plan = ColumnPlan([text], available, rules)
        self.columns = tuple(self._plan.stored.values())
        self.is_stored = text in self._plan.stored

    def evaluate(self, columns: Mapping[str, Column]) -> Column:
        operands = {name: columns[own] for name, own in self._plan.stored.items()}
        return self._plan.complete(operands)[self.text]


@dataclass(frozen=True)
class Constant:
    """A constant takes the place of a column, with its lists and its precision if it has any."""

    value: int | float
    columns: tuple[str, ...]  # the one that is replaced, if it is stored

    def fill(self, stored: Column | None, count: int) -> Column:
        if isinstance(stored, Jagged):
            return Jagged(stored.offsets, self.fill(stored.values, len(stored.values)))
        is_float = stored is not None and stored.dtype.kind == "f"
        return np.full(count, self.value, stored.dtype if is_float else None)  # type: ignore[union-attr]


class Inputs:
    """These are a model's inputs, after the `replacements` of columns by their stored values."""

    def __init__(
        self,
        model: Model,
        stored: Collection[str],
        available: Collection[str],
        replacements: Mapping[str, Replacement],
    ) -> None:
        rules = model.expression_rules
        self.variables = {
            variable: _quantity(variable, name, available, replacements, rules)
            for variable, name in zip(model.variables, model.variables, strict=True)
        }
        if isinstance(model, FoldedModel):
            number = self.variables.get(model.fold_by)
            if number and not number.is_stored:
                raise KozaError(f"the event number must be a column, but {model.fold_by!r} is none")
        used = dict.fromkeys(own for each in self.variables.values() for own in each.columns)
        self.replaced: dict[str, Quantity | Constant] = {
            own: Quantity(value, stored, rules)
            if isinstance(value, str)
            else Constant(value, (own,) * (own in stored))
            for own, value in replacements.items()
            if own in used
        }
        self.columns = [own for own in used if own not in self.replaced]  # those to read
        self.columns += [own for each in self.replaced.values() for own in each.columns]

    def evaluate(
        self, columns: Mapping[str, Column], count: int, known: dict[Any, Column]
    ) -> dict[str, Column]:
        """Compute the inputs. Those that no replacement reaches are shared through `known`."""
        varied = {**columns, **{own: self._replace(own, columns, count) for own in self.replaced}}
        inputs = {}
        for variable, quantity in self.variables.items():
            if self.replaced.keys() & quantity.columns:
                inputs[variable] = quantity.evaluate(varied)
                continue
            if (key := (quantity.text, quantity.rules)) not in known:
                known[key] = quantity.evaluate(columns)
            inputs[variable] = known[key]
        return inputs

    def _replace(self, own: str, columns: Mapping[str, Column], count: int) -> Column:
        if isinstance(replacement := self.replaced[own], Constant):
            return replacement.fill(columns.get(own), count)
        values = replacement.evaluate(columns)
        if own in columns and _depth(values) != _depth(columns[own]):
            raise KozaError(
                f"{own!r} cannot be replaced by {replacement.text!r}, since one has a list where "
                "the other has a number"
            )
        return values


def _quantity(
    formula: str, name: str, available: Collection[str], replaced: Collection[str], rules: Rules
) -> Quantity:
    """Compute a variable afresh if the table stores it, but a column behind it is replaced."""
    quantity = Quantity(name, available, rules)
    if not quantity.is_stored or (own := quantity.columns[0]) in replaced:
        return quantity
    try:
        operands = Expression(formula, rules).columns
    except KozaError:  # an odd name, and no expression
        return quantity
    if not (behind := [each for each in operands if find_column(each, replaced)]):
        return quantity
    with naming(f"{own!r} is stored, and would not follow {behind[0]!r} unless it is varied too"):
        return Quantity(formula, dict.fromkeys(each for each in available if each != own), rules)


def _depth(column: Column) -> int:
    return 1 + _depth(column.values) if isinstance(column, Jagged) else 0
