"""From the names that a caller asks for to a table's own columns, or expressions over them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from koza.data.tables.base import FLOAT, Columns, PlainTypes, Table, cast
from koza.errors import KozaError, naming, suggestion
from koza.model.expression import Expression


class Selection:
    """Named columns of one table, checked before anything is read."""

    def __init__(self, table: Table, names: Sequence[str], text: Collection[str] = ()) -> None:
        self.table = table
        self.types: PlainTypes = {}
        self._own: dict[str, str] = {}  # the table's spelling of each column that is read
        self._own_types: PlainTypes = {}
        self.computed: dict[str, Expression] = {}
        with naming(table.name):
            for name in names:
                if table.find(name):
                    self.types[name] = self._take(name, may_be_text=name in text)
                else:
                    self.computed[name] = self._expression(name)
                    self.types[name] = FLOAT

    def chunks(self, events: range, size: int) -> Iterator[Columns]:
        with naming(self.table.name):
            for chunk in self.table.chunks(list(self._own.values()), events, size):
                columns = {
                    name: cast(own, chunk[own], self._own_types[own])
                    for name, own in self._own.items()
                }
                computed = {name: each.evaluate(columns) for name, each in self.computed.items()}
                yield columns | computed

    def _take(self, name: str, *, may_be_text: bool = False) -> np.dtype[Any]:
        if (own := self.table.find(name)) is None:
            self._refuse_element(name)
            raise KozaError(f"there is no column {name!r}; {suggestion(name, self.table.types)}")
        for other, others_own in self._own.items():
            if others_own == own and other != name:
                raise KozaError(
                    f"{other!r} and {name!r} are both needed, but there is only {own!r}"
                )
        self._own[name] = own
        self._own_types[own] = self.table.checked_type(own, may_be_text=may_be_text)
        return self._own_types[own]

    def _expression(self, name: str) -> Expression:
        hint = suggestion(name, self.table.types)
        try:
            expression = Expression(name)
            if not expression.is_name:
                for column in expression.columns:
                    self._take(column)
        except KozaError as error:
            raise KozaError(
                f"there is no column {name!r}; {hint} (as an expression it fails too: {error})"
            ) from None
        self._refuse_element(name)
        if expression.is_name or not expression.columns:
            raise KozaError(f"there is no column {name!r}; {hint}")
        return expression

    def _refuse_element(self, name: str) -> None:
        array, bracket, _ = name.partition("[")
        if bracket and self.table.types.get(array, FLOAT) is None:
            raise KozaError(
                f"{name!r} is an element of the jagged column {array!r}, and koza reads flat ones "
                "only; write it to a column of its own"
            )
