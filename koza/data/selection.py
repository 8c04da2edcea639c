"""A selection reads the named columns of one table, and computes those that are expressions."""

from collections.abc import Collection, Iterator, Sequence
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
    ) -> None:
        self.table = table
        with naming(table.name):
            self._plan = plan = _plan(table, names, rules)
            stored, operands = plan.stored, plan.operands
            self._texts = {
                name: own
                for name, own in stored.items()
                if table.checked_type(own, may_be_text=name in text) == TEXT
            }
            # A column such as 007 may be wanted both as text and, in an expression, as a number.
            self._numbers = {
                name: (own, table.checked_type(own, may_be_text=False))
                for name, own in stored.items()
                if name in operands or name not in self._texts
            }
            self.number_types: PlainTypes = dict(self._numbers.values())  # of what is read
            self.text_names = set(self._texts.values())
            empty = self._complete(
                {own: _kind(table, own, t).empty() for own, t in self.number_types.items()},
                dict.fromkeys(self.text_names, ColumnType(TEXT).empty()),
            )
        self.kinds = {name: ColumnType.of(empty[name]) for name in names}
        self.types: PlainTypes = {name: empty[name].dtype for name in names}  # of the values
        self.jagged = {name: kind.depth for name, kind in self.kinds.items() if kind.depth}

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


def _plan(table: Table, names: Sequence[str], rules: Rules) -> ColumnPlan:
    columns = table.all_types
    aliases = {name: formula for name, formula in table.aliases.items() if name not in columns}
    try:
        return ColumnPlan(names, {**aliases, **columns}, rules, aliases)
    except KozaError as error:
        if not table.lost_friends:
            raise
        raise KozaError(". ".join([str(error), *table.lost_friends])) from None


def _kind(table: Table, name: str, dtype: np.dtype[Any]) -> ColumnType:
    return ColumnType(dtype, table.lists[name].depth if name in table.lists else 0)
