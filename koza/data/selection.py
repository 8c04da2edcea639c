"""A selection reads the named columns of one table, and computes those that are expressions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from koza.data.tables.base import TEXT, Columns, ColumnType, PlainTypes, Table, cast, pieces
from koza.errors import KozaError, naming
from koza.model.columns import ColumnPlan
from koza.model.expression import Rules


class Selection:
    """All names are checked before anything is read. Only those in `text` may hold text."""

    def __init__(
        self,
        table: Table,
        names: Sequence[str],
        text: Collection[str] = (),
        rules: Rules = "numpy",
        within: Sequence[str] = (),  # the aliases that led here
    ) -> None:
        self.table = table
        with naming(table.name):
            columns = table.all_types
            self._plan = plan = _plan(table, names, {**table.aliases, **columns}, rules)
            self._aliases = {
                name: _alias(table, own, name in text, within)
                for name, own in plan.stored.items()
                if own not in columns
            }
            stored = {name: own for name, own in plan.stored.items() if own in columns}
            self._texts = {
                name: own
                for name, own in stored.items()
                if table.checked_type(own, may_be_text=name in text) == TEXT
            }
            # A column such as 007 may be wanted both as text and, in an expression, as a number.
            operands = {name for each in plan.computed.values() for name in each.columns}
            self._numbers = {
                name: (own, table.checked_type(own, may_be_text=False))
                for name, own in stored.items()
                if name in operands or name not in self._texts
            }
            self.number_types: PlainTypes = dict(self._numbers.values())  # of what is read
            self.text_names = set(self._texts.values())
            for alias in self._aliases.values():
                self.number_types |= alias.number_types
                self.text_names |= alias.text_names
            empty = self._complete(
                {own: _kind(table, own, t).empty() for own, t in self.number_types.items()},
                dict.fromkeys(self.text_names, ColumnType(TEXT).empty()),
            )
        self.kinds = {name: ColumnType.of(empty[name]) for name in names}
        self.types: PlainTypes = {name: empty[name].dtype for name in names}  # of the values
        self.jagged = {name: kind.depth for name, kind in self.kinds.items() if kind.depth}
        self.computed = plan.computed

    @property
    def values_per_event(self) -> float:
        """Estimate how many values an event takes, with its columns repeated for each object."""
        lengths = [self.table.mean_length(n) for n in self.number_types if n in self.table.lists]
        longest = max([1, *lengths])
        n_flat = len(self.number_types) + len(self.text_names) - len(lengths)
        return sum(lengths) + n_flat + len(self.types) * (longest if self.jagged else 1)

    def chunks(self, events: range, size: int) -> Iterator[Columns]:
        """Yield the columns for each of `pieces(events, size)`, with their operands."""
        return (columns for [columns] in read_together([self], events, size))

    def _complete(self, numbers: Columns, texts: Columns) -> Columns:
        columns = {name: cast(name, numbers[own], t) for name, (own, t) in self._numbers.items()}
        for name, alias in self._aliases.items():
            columns[name] = alias._complete(numbers, texts)[next(iter(alias.types))]
        words = {name: cast(name, texts[own], TEXT) for name, own in self._texts.items()}
        return self._plan.complete(columns) | words


def read_together(
    selections: Sequence[Selection], events: range, size: int
) -> Iterator[list[Columns]]:
    """Yield the chunks of several selections of one table, and read each column only once."""
    table = selections[0].table
    own_numbers = list(dict.fromkeys(own for each in selections for own in each.number_types))
    own_texts = sorted({own for each in selections for own in each.text_names})
    if not events:
        return
    with naming(table.name):
        for _, numbers, texts in zip(
            pieces(events, size),
            table.chunks(own_numbers, events, size) if own_numbers else repeat({}),
            table.text_chunks(own_texts, events, size) if own_texts else repeat({}),
            strict=False,
        ):
            yield [each._complete(numbers, texts) for each in selections]


def _plan(
    table: Table, names: Sequence[str], available: Mapping[str, object], rules: Rules
) -> ColumnPlan:
    try:
        return ColumnPlan(names, available, rules)
    except KozaError as error:
        if not table.lost_friends:
            raise
        raise KozaError(". ".join([str(error), *table.lost_friends])) from None


def _alias(table: Table, name: str, may_be_text: bool, within: Sequence[str]) -> Selection:
    if name in within:
        raise KozaError(f"the alias {name!r} is defined by itself")
    meaning = table.aliases[name]
    try:
        return Selection(table, [meaning], [meaning] * may_be_text, "root", (*within, name))
    except KozaError as error:
        cause = str(error).removeprefix(f"{table.name}: ")
        raise KozaError(f"{name!r} stands for {meaning!r}: {cause}") from None


def _kind(table: Table, name: str, dtype: np.dtype[Any]) -> ColumnType:
    return ColumnType(dtype, table.lists[name].depth if name in table.lists else 0)
