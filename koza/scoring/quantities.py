"""A quantity is a column of a table, or is computed from some."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from koza.data.tables.base import Columns, Table
from koza.errors import KozaError, naming, suggestion
from koza.model.columns import ColumnPlan, find_column
from koza.model.expression import Rules


@dataclass(frozen=True)
class Names:
    """These names can be used. An alias has its formula beside it, and a column has None."""

    formulas: Mapping[str, str | None]

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls({**table.aliases, **dict.fromkeys(table.all_types)})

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
        self._plan = ColumnPlan(names, available.formulas, rules)
        self._aliases = {}
        for own in self._plan.stored.values():
            if formula := available.formulas[own]:
                with naming(f"{own!r} stands for {formula!r}"):
                    self._aliases[own] = Quantities([formula], available.without([own]), "root")
        self.columns = [own for name in names for own in self.columns_behind(name)]

    def is_stored(self, name: str) -> bool:
        return name in self._plan.stored

    def columns_behind(self, name: str) -> list[str]:
        operands = [name] if self.is_stored(name) else self._plan.computed[name].columns
        columns: list[str] = []
        for own in (self._plan.stored[each] for each in operands):
            columns += self._aliases[own].columns if own in self._aliases else [own]
        return columns

    def evaluate(self, columns: Columns) -> Columns:
        meant = {own: each.evaluate(columns)[each.names[0]] for own, each in self._aliases.items()}
        known = columns | meant
        values = self._plan.complete({name: known[own] for name, own in self._plan.stored.items()})
        return {name: values[name] for name in self.names}
