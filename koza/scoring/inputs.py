"""These classes compute a model's inputs from a table's columns, of which some are replaced."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from koza.data.tables.base import Columns, ColumnType
from koza.errors import KozaError, listing, naming
from koza.model import Model
from koza.model.columns import find_column
from koza.model.expression import Expression, Rules
from koza.model.jagged import Column, Jagged
from koza.model.switch import FoldedModel
from koza.scoring.quantities import Names, Quantities
from koza.scoring.variations import Replacement


@dataclass(frozen=True)
class Constant:
    """A constant takes the place of a column, with its lists and its precision if it has any."""

    value: int | float
    columns: list[str]  # the one that is replaced, if it is stored

    def fill(self, stored: Column | None, count: int) -> Column:
        if isinstance(stored, Jagged):
            return Jagged(stored.offsets, self.fill(stored.values, len(stored.values)))
        dtype = stored.dtype if stored is not None and stored.dtype.kind == "f" else None
        return np.full(count, self.value, dtype)


class Inputs:
    """The `replacements` are computed from the `stored` columns, and the inputs from both."""

    def __init__(
        self, model: Model, stored: Names, available: Names, replacements: Mapping[str, Replacement]
    ) -> None:
        self._rules = rules = model.expression_rules
        available = available.with_columns(replacements)
        names = model.variables_in(available.formulas)
        self._names = dict(zip(model.variables, names, strict=True))
        nominal = Quantities(names, available, rules).plan
        number = self._names.get(model.fold_by) if isinstance(model, FoldedModel) else None
        if number in nominal.computed:
            raise KozaError(f"the event number must be a column, but {number!r} is none")
        # In TMVA's TestTree, `pt := log(pt)` is stored as pt, which no formula may take for that.
        raw = available.without([name for each, name in self._names.items() if name != each])
        fixed, varied, stale = [], [], []
        for (variable, _, label), name in zip(model.inputs, names, strict=True):
            if replacements.keys() & nominal.columns_behind(name):
                varied.append(name)
            elif name not in nominal.computed and _is_stale(variable, name, raw, replacements):
                self._names[variable] = variable
                varied.append(variable)
                stale.append(name)
            elif label and find_column(label, replacements):
                raise KozaError(
                    f"the variable {label} := {variable} is computed, and would not follow the "
                    f"column {label!r}; change {listing(nominal.columns_behind(name))} too"
                )
            else:
                fixed.append(name)
        self._fixed = Quantities(fixed, available, rules)
        self._varied = Quantities(varied, available.without(stale), rules)
        self.replaced = {
            own: Quantities([value], stored, rules)
            if isinstance(value, str)
            else Constant(value, [own] if own in stored.formulas else [])
            for own, value in replacements.items()
            if own in self._varied.columns
        }
        self.columns = [  # those to read
            *self._fixed.columns,
            *(own for own in self._varied.columns if own not in self.replaced),
            *(own for each in self.replaced.values() for own in each.columns),
        ]

    def evaluate(self, columns: Columns, count: int, shared: dict[Rules, Columns]) -> Columns:
        """Compute the inputs. Those that no replacement reaches are kept in `shared`."""
        known = shared.setdefault(self._rules, {})
        if not known.keys() >= {*self._fixed.names}:
            known |= self._fixed.evaluate(columns)
        replaced = {own: self._replacement(own, columns, count) for own in self.replaced}
        values = known | self._varied.evaluate(columns | replaced)
        return {variable: values[name] for variable, name in self._names.items()}

    def _replacement(self, own: str, columns: Columns, count: int) -> Column:
        if isinstance(replacement := self.replaced[own], Constant):
            return replacement.fill(columns.get(own), count)
        [(text, values)] = replacement.evaluate(columns).items()
        if own in columns and ColumnType.of(values).depth != ColumnType.of(columns[own]).depth:
            raise KozaError(
                f"{own!r} cannot be replaced by {text!r}, since one has a list where the other "
                "has a number"
            )
        return values


def _is_stale(variable: str, name: str, available: Names, replaced: Collection[str]) -> bool:
    """Tell whether a variable that is stored under `name` has a replaced column in its formula."""
    try:
        operands = Expression(variable).columns if replaced else []
    except KozaError:  # an odd name, and no formula
        return False
    if not (behind := [each for each in operands if find_column(each, replaced)]):
        return False
    with naming(f"{name!r} is stored, and would not follow {behind[0]!r} unless it is varied too"):
        Quantities([variable], available.without([name]), "root")
    return True
