"""These classes find a model's inputs among a table's columns, of which some may be replaced."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from koza.errors import KozaError, naming
from koza.model import Model
from koza.model.columns import ColumnPlan, find_column
from koza.model.expression import Expression, Rules
from koza.model.jagged import Column, Jagged
from koza.model.switch import FoldedModel
from koza.scoring.variations import Replacement


class Quantities:
    """Each of these is a column, or is computed from some. Columns go by the table's spelling."""

    def __init__(self, names: Sequence[str], available: Collection[str], rules: Rules) -> None:
        self.names = names
        self._plan = ColumnPlan(names, available, rules)
        self.columns = tuple(self._plan.stored.values())

    def is_stored(self, name: str) -> bool:
        return name in self._plan.stored

    def columns_behind(self, name: str) -> list[str]:
        operands = [name] if self.is_stored(name) else self._plan.computed[name].columns
        return [self._plan.stored[each] for each in operands]

    def evaluate(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        values = self._plan.complete({n: columns[own] for n, own in self._plan.stored.items()})
        return {name: values[name] for name in self.names}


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
    """These are a model's inputs, once some columns are replaced."""

    def __init__(
        self,
        model: Model,
        stored: Collection[str],
        available: Collection[str],
        replacements: Mapping[str, Replacement],
    ) -> None:
        self._rules = rules = model.expression_rules
        self._names = dict(zip(model.variables, model.variables_in(available), strict=True))
        nominal = Quantities(list(self._names.values()), available, rules)
        if isinstance(model, FoldedModel):
            number = self._names.get(model.fold_by)
            if number and not nominal.is_stored(number):
                raise KozaError(f"the event number must be a column, but {model.fold_by!r} is none")
        fixed, varied, stale = [], [], set()
        for variable, name in self._names.items():
            if replacements.keys() & (behind := nominal.columns_behind(name)):
                varied.append(name)
            elif nominal.is_stored(name) and _follows(variable, behind[0], available, replacements):
                self._names[variable] = variable
                varied.append(variable)
                stale.add(behind[0])
            else:
                fixed.append(name)
        self._fixed = Quantities(fixed, available, rules)
        self._varied = Quantities(varied, _without(available, stale), rules)
        self.replaced: dict[str, Quantities | Constant] = {
            own: Quantities([value], stored, rules)
            if isinstance(value, str)
            else Constant(value, (own,) * (own in stored))
            for own, value in replacements.items()
            if own in self._varied.columns
        }
        self.columns = [  # those to read
            *self._fixed.columns,
            *(own for own in self._varied.columns if own not in self.replaced),
            *(own for each in self.replaced.values() for own in each.columns),
        ]

    def evaluate(
        self, columns: Mapping[str, Column], count: int, shared: dict[Rules, dict[str, Column]]
    ) -> dict[str, Column]:
        """Compute the inputs. Those that no replacement reaches are kept in `shared`."""
        known = shared.setdefault(self._rules, {})
        if not known.keys() >= {*self._fixed.names}:
            known |= self._fixed.evaluate(columns)
        replaced = {own: self._replacement(own, columns, count) for own in self.replaced}
        values = known | self._varied.evaluate({**columns, **replaced})
        return {variable: values[name] for variable, name in self._names.items()}

    def _replacement(self, own: str, columns: Mapping[str, Column], count: int) -> Column:
        if isinstance(replacement := self.replaced[own], Constant):
            return replacement.fill(columns.get(own), count)
        [(text, values)] = replacement.evaluate(columns).items()
        if own in columns and _depth(values) != _depth(columns[own]):
            raise KozaError(
                f"{own!r} cannot be replaced by {text!r}, since one has a list where the other "
                "has a number"
            )
        return values


def _follows(
    variable: str, own: str, available: Collection[str], replaced: Collection[str]
) -> bool:
    """Tell whether a variable that is stored as `own` has a formula with a replaced column."""
    if not replaced:
        return False
    try:
        operands = Expression(variable).columns
    except KozaError:  # an odd name, and no formula
        return False
    if not (behind := [each for each in operands if find_column(each, replaced)]):
        return False
    with naming(f"{own!r} is stored, and would not follow {behind[0]!r} unless it is varied too"):
        Quantities([variable], _without(available, {own}), "root")
    return True


def _without(names: Collection[str], unwanted: Collection[str]) -> Collection[str]:
    return dict.fromkeys(name for name in names if name not in unwanted)


def _depth(column: Column) -> int:
    return 1 + _depth(column.values) if isinstance(column, Jagged) else 0
