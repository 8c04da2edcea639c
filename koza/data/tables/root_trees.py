"""Read TTrees and RNTuples. The members of objects go by dotted names, as in ROOT."""

import re
from abc import abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import uproot
from uproot.interpretation.numerical import Numerical
from uproot.interpretation.objects import CannotBeAwkward

from koza.data.location import Location, Stamp
from koza.data.tables.awkward_forms import form_members, member_column
from koza.data.tables.base import (
    FLOAT,
    TEXT,
    UNREADABLE,
    Columns,
    ColumnType,
    DeclaredFriend,
    Table,
    fixed_lists,
    regrouped,
)
from koza.data.tables.root_opening import kept_open, tree_in
from koza.errors import KozaError

# ROOT compresses a column in baskets, which may hold far more events than a chunk. So as not to
# unpack one again for every chunk, whole baskets are read ahead, up to this many bytes in all.
READ_AHEAD_BYTES = 64 << 20


class _Leaf(NamedTuple):
    """A leaf tells where in a tree a column is."""

    route: tuple[int, ...]  # the position of the branch or field at each level
    members: tuple[str, ...]  # the names that lead to the column within what that branch holds
    kind: ColumnType
    mean_length: float = 1


class _Tree(Table):
    def __init__(self, location: Location, stamp: Stamp, key: str, tree: Any) -> None:
        self.name, self.tree, self._source = str(location), key, (location, stamp)
        self.count = int(tree.num_entries)
        self._leaves: dict[str, _Leaf] = {}
        for name, leaf in self._find_leaves(tree):
            self._leaves.setdefault(name, leaf)  # of two with one name, ROOT too takes the first
        self.declare({name: leaf.kind for name, leaf in self._leaves.items()})

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        by_route: dict[tuple[int, ...], dict[str, _Leaf]] = {}
        for name in names:
            by_route.setdefault(self._leaves[name].route, {})[name] = self._leaves[name]
        leaves = [self._leaves[name] for name in names]
        event_bytes = sum(np.dtype(each.kind.dtype).itemsize * each.mean_length for each in leaves)
        ahead = max(int(READ_AHEAD_BYTES / max(event_bytes, 1)), size)
        with kept_open(*self._source) as file:
            tree = tree_in(file, str(self.tree))
            streams = [
                regrouped(self._blocks(self._node(tree, route), group, events, size, ahead), size)
                for route, group in by_route.items()
            ]
            for parts in zip(*streams, strict=True):
                yield reduce(or_, parts)

    def mean_length(self, name: str) -> float:
        return self._leaves[name].mean_length

    def _blocks(
        self, node: Any, leaves: dict[str, _Leaf], events: range, size: int, ahead: int
    ) -> Iterator[Columns]:
        ends, start = self._basket_ends(node), events.start
        if not ends or ends[-1] < events.stop:
            name = next(iter(leaves))
            raise KozaError(f"column {name!r} has fewer events than its tree; the file is damaged")
        while start < events.stop:
            chunk_end = min(start + size - (start - events.start) % size, events.stop)
            stop = min(ends[bisect_right(ends, chunk_end - 1)], start + ahead, events.stop)
            yield self._read(node, leaves, start, stop)
            start = stop

    @abstractmethod
    def _find_leaves(self, tree: Any) -> Iterator[tuple[str, _Leaf]]: ...

    @abstractmethod
    def _node(self, tree: Any, route: tuple[int, ...]) -> Any: ...

    @abstractmethod
    def _basket_ends(self, node: Any) -> Sequence[int]: ...

    @abstractmethod
    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns: ...


class TTree(_Tree):
    def __init__(self, location: Location, stamp: Stamp, key: str, tree: Any) -> None:
        super().__init__(location, stamp, key, tree)
        self.declared_friends = [
            DeclaredFriend(*(str(each.member(name)) for name in ("fName", "fTreeName", "fTitle")))
            for each in tree.member("fFriends", none_if_missing=True) or ()
        ]
        if not tree.has_member("fTreeIndex"):
            self.index = None
        elif (index := tree.member("fTreeIndex")) is not None:
            self.index = [text for text in index.member("expressions") if text != "0"]
        # ROOT finds a member by its own name too, such as chi2 for track.chi2.
        short_names = {name: name.rpartition(".")[2] for name in self.types if "." in name}
        uses = Counter(short_names.values())
        self.aliases = {
            short: name
            for name, short in short_names.items()
            if uses[short] == 1 and self._is_member(tree, name)
        } | dict(tree.aliases)

    def _is_member(self, tree: Any, name: str) -> bool:
        leaf = self._leaves[name]
        return len(leaf.members) == 1 or "." not in self._node(tree, leaf.route).name

    def _find_leaves(self, tree: Any) -> Iterator[tuple[str, _Leaf]]:
        return _branch_leaves(tree, "", ())

    def _node(self, tree: Any, route: tuple[int, ...]) -> Any:
        return reduce(lambda parent, index: parent.branches[index], route, tree)

    def _basket_ends(self, node: Any) -> Sequence[int]:
        return node.entry_offsets

    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns:
        if _holds_numbers(node.interpretation) or isinstance(node.interpretation, uproot.AsStrings):
            values = node.array(entry_start=start, entry_stop=stop, library="np")
            return {
                name: fixed_lists(values[leaf.members[0]] if leaf.members else values)
                for name, leaf in leaves.items()
            }
        try:
            array = node.array(entry_start=start, entry_stop=stop, library="ak")
        except (ValueError, NotImplementedError) as error:
            if not any(leaf.members for leaf in leaves.values()):
                raise
            raise KozaError(
                f"uproot cannot unpack the objects in branch {node.name!r}; write the tree with "
                "split branches"
            ) from error
        return {name: member_column(array, leaf.members) for name, leaf in leaves.items()}


def _branch_leaves(parent: Any, prefix: str, route: tuple[int, ...]) -> Iterator[tuple[str, _Leaf]]:
    for index, branch in enumerate(parent.branches):
        # A member's name may or may not repeat that of its parent.
        name = prefix + branch.name.removeprefix(f"{parent.name.rstrip('.')}." if prefix else "")
        if branch.branches:
            yield from _branch_leaves(branch, name.rstrip(".") + ".", (*route, index))
            continue
        for members, kind in _branch_members(branch):
            leaf, stem = _Leaf((*route, index), members, kind), name
            if kind.depth:
                n_values = branch.uncompressed_bytes / np.dtype(kind.dtype).itemsize
                leaf = leaf._replace(mean_length=n_values / max(branch.num_entries, 1))
                stem = re.sub(r"(\[\w+\])+$", "", name)  # a member's name ends in its shape
            yield ".".join([stem, *members]), leaf


def _branch_members(branch: Any) -> list[tuple[tuple[str, ...], ColumnType]]:
    meaning = branch.interpretation
    if _holds_numbers(meaning):
        whole = meaning.to_dtype
        types = {(name,): whole[name] for name in whole.names or ()} or {(): whole}
        return [(path, ColumnType(t.base.newbyteorder("="), t.ndim)) for path, t in types.items()]
    if isinstance(meaning, uproot.AsStrings):
        return [((), ColumnType(TEXT))]
    if isinstance(meaning, uproot.AsJagged) and _holds_numbers(meaning.content):
        inner = meaning.content.to_dtype  # asking for a form takes far longer
        return [((), ColumnType(inner.base.newbyteorder("="), inner.ndim + 1))]
    try:
        return list(form_members(meaning.awkward_form(branch.file)))
    except (CannotBeAwkward, uproot.UnknownInterpretation, ValueError, TypeError, RecursionError):
        return [((), UNREADABLE)]


def _holds_numbers(meaning: Any) -> bool:
    return isinstance(meaning, Numerical) and not isinstance(meaning, uproot.AsStridedObjects)


class RNTuple(_Tree):
    def _find_leaves(self, tree: Any) -> Iterator[tuple[str, _Leaf]]:
        record = tree.to_akform()[0]
        for name, form in zip(record.fields, record.contents, strict=True):
            for path, kind in form_members(form):
                yield ".".join([name, *path]), _field_leaf(tree, (name, *path), kind)

    def _node(self, tree: Any, route: tuple[int, ...]) -> Any:
        return tree.all_fields[route[-1]]

    def _basket_ends(self, node: Any) -> Sequence[int]:
        return [each.num_first_entry + each.num_entries for each in node.ntuple.cluster_summaries]

    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns:
        array = node.array(entry_start=start, entry_stop=stop)
        if _is_pointer(node.ntuple.all_fields[next(iter(leaves.values())).route[0]]):
            array = ak.firsts(array)
        return {name: member_column(array, leaf.members) for name, leaf in leaves.items()}


def _field_leaf(tree: Any, path: tuple[str, ...], kind: ColumnType) -> _Leaf:
    """Find the innermost field that uproot can read on its own, so as to read no other."""
    fields = [tree]
    for name in path:
        if (child := next((f for f in _named_fields(fields[-1]) if f.name == name), None)) is None:
            break
        fields.append(child)
    if len(fields) == 1:
        return _Leaf((), (), UNREADABLE)
    leaf = _Leaf(tuple(field.field_id for field in fields[1:]), path[len(fields) - 1 :], kind)
    if kind.depth and _is_pointer(fields[1]):
        is_widened = kind.depth == 1 and np.dtype(kind.dtype).kind != "f"
        return leaf._replace(kind=ColumnType(FLOAT if is_widened else kind.dtype, kind.depth - 1))
    if kind.depth and tree.num_entries:
        n_events = fields[-1].num_entries_for(f"{1 << 30} B")
        return leaf._replace(mean_length=(1 << 30) / n_events / np.dtype(kind.dtype).itemsize)
    return leaf


def _named_fields(parent: Any) -> Iterator[Any]:
    """Yield a field's members. Those of a collection are one level down, in an unnamed field."""
    for field in parent.fields:
        yield from _named_fields(field) if field.is_anonymous else [field]


def _is_pointer(field: Any) -> bool:
    """Tell an optional value that uproot gives as a list of one or none."""
    return bool(field.typename.startswith("std::unique_ptr<"))
