"""Turn whatever a user calls data into a list of tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from koza.data.addresses import without_secrets
from koza.data.friends import Friend, Joined
from koza.data.location import Location, Stamp
from koza.data.tables.base import Columns, DeclaredFriend, Table, pieces
from koza.data.tables.memory import MemoryTable
from koza.errors import KozaError, naming


@dataclass(frozen=True, eq=False)
class Labelled:
    """Signal events come first, then background events, with a column that is 1 and 0 for them.

    Args:
        signal: The signal events, as any kind of data.
        background: The background events.
        label: The name of the column that is added.

    Example:
        >>> from koza.data import Labelled, read_events
        >>> read_events(Labelled({"pt": [40, 60]}, {"pt": [20]}))["label"].tolist()
        [1, 1, 0]
    """

    signal: Any
    background: Any
    label: str = "label"


@dataclass(frozen=True, eq=False)
class WithFriends:
    """The events of `data` gain the columns of `friends`, which hold the same events in order.

    A name is looked for in `data` first, and then in each friend. `scores.x` asks for the column
    `x` of the friend whose tree is called `scores`.

    Args:
        data: The events, as any kind of data.
        friends: A friend or a list of them, in any format. If `data` is several files, each friend
            is as many files, in the same order.

    Example:
        >>> from koza.data import WithFriends, read_matrix
        >>> read_matrix(WithFriends({"pt": [40, 60]}, [{"sf": [0.5, 2]}]), ["pt*sf"]).tolist()
        [[20.0], [120.0]]
    """

    data: Any
    friends: Any


def open_tables(data: Any) -> list[Table]:
    match data:
        case Table():
            return [data]
        case str() | PathLike():
            return [_with_declared_friends(_open(Location.parse(data)), set())]
        case Labelled(signal, background, label):
            classes = ((1, signal), (0, background))
            return [
                _labelled(t, label, value) for value, part in classes for t in open_tables(part)
            ]
        case WithFriends(parents, friends):
            is_alone = friends is None or (isinstance(friends, list | tuple) and not friends)
            tables = open_tables(parents)
            return tables if is_alone else _with_friends(tables, open_tables(friends))
        case list() | tuple():  # not a sequence pattern, which numpy 2.5's arrays match too
            if not data:
                raise KozaError("no events are given")
            return [table for part in data for table in open_tables(part)]
    return [MemoryTable(data)]


def text_labels(data: Any, names: Iterable[str]) -> list[str]:
    """Pick the labels to read with `text=`. The others are numbers, even if spelled `+1`."""
    tables = open_tables(data)
    return [name for name in names if not all(_holds_numbers(table, name) for table in tables)]


def _holds_numbers(table: Table, name: str) -> bool:
    try:
        if own := table.find(name):
            table.checked_type(own, may_be_text=False)
    except KozaError:
        return False
    return True


def _open(location: Location) -> Table:
    return _open_file(location, location.stamp())


@lru_cache(maxsize=64)
def _open_file(location: Location, stamp: Stamp) -> Table:
    """Remember tables, because a CSV file is parsed when it is opened."""
    with naming(location.file):
        table = location.format.read(location, stamp)
    table.location, table.stamp = location, stamp
    return table


def _with_friends(tables: list[Table], friends: list[Table]) -> list[Table]:
    if len(friends) % len(tables):
        raise KozaError(
            f"there are {len(tables)} inputs, but {len(friends)} friends; give each input its "
            "friend, in the same order"
        )
    named = [Friend(_tree_name(friend), friend) for friend in friends]
    return [Joined(table, named[index :: len(tables)]) for index, table in enumerate(tables)]


def _tree_name(table: Table) -> str | None:
    return table.tree and PurePosixPath(table.tree).name.partition(";")[0]


def _with_declared_friends(table: Table, above: set[object]) -> Table:
    """Add the friends that a tree declares, and theirs. One that fails matters only if needed."""
    friends: list[Friend] = []
    lost: list[str] = []
    above = {*above, _place(table)}
    for declared in table.declared_friends:
        try:
            friend = _open_friend(table, declared)
        except KozaError as error:
            lost.append(
                f"The friend {declared.alias!r} is left out ({error}); if you need it, name it "
                "with WithFriends (--friend)"
            )
            continue
        if _place(friend) not in above:  # trees may be each other's friends
            friend = _with_declared_friends(friend, above)
            friends.append(Friend(declared.alias, friend, True, is_qualified_only=bool(lost)))
            lost += friend.lost_friends
    return Joined(table, friends, lost) if friends or lost else table


def _place(table: Table) -> object:
    return table.stamp, str(table.tree).partition(";")[0]


def _open_friend(table: Table, declared: DeclaredFriend) -> Table:
    location, stamp = table.location, table.stamp
    assert location and stamp
    if not declared.file:
        # ROOT records the name of a friend in the same file without its folder.
        beside = PurePosixPath(str(table.tree)).with_name(PurePosixPath(declared.tree).name)
        trees = [tree for tree in (str(beside), declared.tree) if tree != table.tree]
        with suppress(KozaError):
            return _open_file(location._replace(tree=[*trees, declared.tree][0]), stamp)
        return _open_file(location._replace(tree=declared.tree), stamp)
    if location.address or re.match(r"\w+:", declared.file):
        remote = without_secrets(declared.file)
        raise KozaError(f"koza opens no address that only a file names, such as {remote}")
    return _open(Location(stamp.path.parent / declared.file, ".root", declared.tree))


def _labelled(table: Table, label: str, value: int) -> Table:
    if label in table.types:
        raise KozaError(
            f"{table.name}: has a column {label!r} of its own, so the label that tells signal "
            "events from background events needs another name"
        )
    labelled = Joined(table, [Friend(None, _Label(label, value, table.count))])
    labelled.added = (*table.added, label, value)
    return labelled


class _Label(Table):
    name = "the label"

    def __init__(self, label: str, value: int, count: int) -> None:
        self.types, self.count, self._value = {label: np.dtype(np.int32)}, count, value

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        for piece in pieces(events, size):
            yield dict.fromkeys(names, np.full(len(piece), self._value, np.int32))

    @property
    def identity(self) -> object:
        return (*self.types, self._value)
