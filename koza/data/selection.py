"""A selection reads the named columns of one table, and computes those that are expressions."""

from collections.abc import Collection, Iterator, Sequence
from itertools import repeat

import numpy as np

from koza.data.tables.base import TEXT, Columns, PlainTypes, Table, cast, pieces
from koza.errors import naming
from koza.model.columns import ColumnPlan
from koza.model.expression import Rules


class Selection:
    """All names are checked before anything is read. Only those in `text` may hold text."""

    def __init__(
        self, table: Table, names: Sequence[str], text: Collection[str] = (), rules: Rules = "numpy"
    ) -> None:
        self.table = table
        with naming(table.name):
            self._plan = plan = ColumnPlan(names, {**table.types, **table.elements}, rules)
            operands = {name for each in plan.computed.values() for name in each.columns}
            asked = {
                name: table.checked_type(own, may_be_text=name in text)
                for name, own in plan.stored.items()
            }
            self._texts = {name: plan.stored[name] for name in asked if asked[name] == TEXT}
            # A column such as 007 may be wanted both as text and, in an expression, as a number.
            self._numbers: PlainTypes = {
                name: table.checked_type(own, may_be_text=False)
                for name, own in plan.stored.items()
                if name in operands or name not in self._texts
            }
            empty = plan.complete({name: np.empty(0, t) for name, t in self._numbers.items()})
        self.types: PlainTypes = {
            name: TEXT if name in self._texts else empty[name].dtype for name in names
        }
        self.computed = plan.computed

    def chunks(self, events: range, size: int) -> Iterator[Columns]:
        table, stored = self.table, self._plan.stored
        own_numbers, own_texts = [stored[name] for name in self._numbers], [*self._texts.values()]
        with naming(table.name):
            for _, numbers, texts in zip(
                pieces(events, size),
                table.chunks(own_numbers, events, size) if own_numbers else repeat({}),
                table.text_chunks(own_texts, events, size) if own_texts else repeat({}),
                strict=False,
            ):
                columns = {n: cast(n, numbers[stored[n]], t) for n, t in self._numbers.items()}
                words = {name: cast(name, texts[own], TEXT) for name, own in self._texts.items()}
                yield self._plan.complete(columns) | words
