"""A friend adds columns to a table's events. Names are looked up as ROOT looks them up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from koza.data.selection import Selection
from koza.data.tables.base import Columns, Table
from koza.errors import KozaError, listing, naming


class Friend(NamedTuple):
    alias: str | None  # which may stand before its columns, as in alias.pt
    table: Table
    is_declared: bool = False  # by the tree, and not by the user
    is_qualified_only: bool = False  # an earlier friend, which did not open, may hide its names


class Joined(Table):
    """This is a table with its friends. Its own columns come first, then each friend's in turn."""

    def __init__(self, table: Table, friends: Sequence[Friend], lost: Sequence[str] = ()) -> None:
        self._table, self._friends = table, friends
        self.name, self.count, self.added = table.name, table.count, table.added
        self.location, self.tree, self.stamp = table.location, table.tree, table.stamp
        self.aliases, self.index = table.aliases, table.index
        self.lost_friends = [*table.lost_friends, *lost]
        self.can_seek = table.can_seek and all(each.table.can_seek for each in friends)
        self.types, every = dict(table.types), table.all_types
        self._routes = {name: (table, name) for name in every}
        for friend in friends:
            for own, dtype in friend.table.all_types.items():
                qualified = [f"{friend.alias}.{own}"] if friend.alias else []
                for name in qualified if friend.is_qualified_only else [own, *qualified]:
                    # What the user names replaces what the tree merely declares.
                    if name not in (every if friend.is_declared else self.types):
                        every[name], self._routes[name] = dtype, (friend.table, own)
                        if not friend.is_declared and name == own and own in friend.table.types:
                            self.types[name] = dtype
        self.unlisted = {name: dtype for name, dtype in every.items() if name not in self.types}
        self.lists = {n: t.lists[own] for n, (t, own) in self._routes.items() if own in t.lists}
        for friend in friends:
            if not friend.is_declared:
                self._require_matching(friend.table)

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return self._gather(names, events, size, lambda table: table.chunks)

    def text_chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        return self._gather(names, events, size, lambda table: table.text_chunks)

    def origin(self, name: str) -> tuple[Table, str]:
        table, own = self._routes[name]
        return table.origin(own)

    def checked_type(self, name: str, *, may_be_text: bool) -> np.dtype[Any]:
        table, own = self._routes[name]
        if table is self._table:
            return table.checked_type(own, may_be_text=may_be_text)
        with naming(f"column {name!r}"):
            self._require_matching(table)
        with naming(table.name):
            return table.checked_type(own, may_be_text=may_be_text)

    def mean_length(self, name: str) -> float:
        table, own = self._routes[name]
        return table.mean_length(own)

    @property
    def files(self) -> list[Path]:
        named = [self._table, *(each.table for each in self._friends if not each.is_declared)]
        return [path for table in named for path in table.files]

    @property
    def identity(self) -> object:
        return (self._table.identity, [(f.alias, f.table.identity) for f in self._friends])

    def require_unchanged(self) -> None:
        for table in (self._table, *(each.table for each in self._friends)):
            table.require_unchanged()

    def _gather(
        self, names: Sequence[str], events: range, size: int, reader: Callable[[Table], Any]
    ) -> Iterator[Columns]:
        wanted: dict[Table, dict[str, str]] = {}
        for name in names:
            table, own = self._routes[name]
            wanted.setdefault(table, {})[name] = own
        streams = [
            _renamed(table, reader(table)(list(dict.fromkeys(owns.values())), events, size), owns)
            for table, owns in wanted.items()
        ]
        friends = [table for table in wanted if table is not self._table and table.index]
        streams += [self._in_same_order(friend, events, size) for friend in friends]
        return (reduce(or_, parts) for parts in zip(*streams, strict=True))

    def _require_matching(self, friend: Table) -> None:
        if friend.count != self.count:
            raise KozaError(
                f"the friend {friend.name} has {friend.count:,} events, but {self.name} has "
                f"{self.count:,}; a friend needs the same events in the same order"
            )
        if friend.index is None:
            raise KozaError(
                f"the friend {friend.name} has user info that uproot cannot read, which hides "
                "whether ROOT would match its events by an index; write it again without"
            )

    def _in_same_order(self, friend: Table, events: range, size: int) -> Iterator[Columns]:
        """Check, chunk by chunk, that a friend's index gives each event the entry of its number."""
        index = list(friend.index or ())
        with naming(f"the index of the friend {friend.name}"):
            both = [Selection(table, index, rules="root") for table in (self._table, friend)]
        for ours, theirs in zip(*(each.chunks(events, size) for each in both), strict=True):
            if not all(np.array_equal(np.asarray(ours[n]), np.asarray(theirs[n])) for n in index):
                raise KozaError(
                    f"the friend {friend.name} is matched by the index {listing(index)}, and has "
                    "its events in another order; write its columns in this tree's order, for "
                    "instance with RDataFrame's Snapshot"
                )
            yield {}


def _renamed(table: Table, chunks: Iterator[Columns], owns: Mapping[str, str]) -> Iterator[Columns]:
    with naming(table.name):
        for chunk in chunks:
            yield {name: chunk[own] for name, own in owns.items()}
