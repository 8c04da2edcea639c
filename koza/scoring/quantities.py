"""A quantity is a column of a table, or is computed from some."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from koza.data.tables.base import Columns, Table
from koza.errors import KozaError, suggestion
from koza.model.columns import ColumnPlan, find_column
from koza.model.expression import Rules


@dataclass(frozen=True)
class Names:
    """These names can be used. An alias has its formula beside it, and a column has None."""

    formulas: Mapping[str, str | None]

    @classmethod
    def of(cls, table: Table) -> Self:
        """Take `nominal.sf` for an alias where it is the friend's column that `sf` is too."""
        shortest: dict[object, str] = {}
        formulas: dict[str, str | None] = {**table.aliases, **dict.fromkeys(table.all_types)}
        for name in sorted(table.all_types, key=len):
            if (first := shortest.setdefault(table.origin(name), name)) != name:
                formulas[name] = first
        return cls(formulas)

    def with_columns(self, names: Collection[str]) -> "Names":
        """Take these for columns, whether they are aliases or absent."""
        return Names({**self.formulas, **dict.fromkeys(names)})

    def without(self, names: Collection[str]) -> "Names":
        unwanted = {find_column(name, self.formulas) for name in names}
        return Names({name: each for name, each in self.formulas.items() if name not in unwanted})

    def find(self, name: str) -> str | None:
        """Give the table's spelling, and for a column's second name its first."""
        own = find_column(name, self.formulas)
        if own and (formula := self.formulas[own]):
            return self.with_columns([own]).find(formula) or own
        return own

    def require(self, name: str) -> str:
        if own := self.find(name):
            return own
        raise KozaError(f"there is no column {name!r}; {suggestion(name, self.formulas)}")


class Quantities:
    """Aliases are computed here too, so that they follow a column that is replaced."""

    def __init__(self, names: Sequence[str], available: Names, rules: Rules) -> None:
        self.names = names
        aliases = {name: formula for name, formula in available.formulas.items() if formula}
        self.plan = ColumnPlan(names, available.formulas, rules, aliases)
        self.columns = [*dict.fromkeys(self.plan.stored.values())]

    def evaluate(self, columns: Columns) -> Columns:
        values = self.plan.complete({name: columns[own] for name, own in self.plan.stored.items()})
        return {name: values[name] for name in self.names}
