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

_Route = tuple[Any, ...]  # a branch's position, or a field's name, at each level


class _Leaf(NamedTuple):
    """A leaf tells where in a tree a column is."""

    route: _Route
    members: tuple[str, ...]  # the names that lead to the column within what that branch holds
    kind: ColumnType

    @property
    def itemsize(self) -> int:
        return np.dtype(self.kind.dtype).itemsize


class _Tree(Table):
    def __init__(self, location: Location, stamp: Stamp, key: str, tree: Any) -> None:
        self.name, self.tree, self._source = str(location), key, (location, stamp)
        self.count = int(tree.num_entries)
        self._leaves: dict[str, _Leaf] = {}
        for name, leaf in self._find_leaves(tree):
            self._leaves.setdefault(name, leaf)  # of two with one name, ROOT too takes the first
        self.declare({name: leaf.kind for name, leaf in self._leaves.items()})

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        by_route: dict[_Route, dict[str, _Leaf]] = {}
        for name in names:
            by_route.setdefault(self._leaves[name].route, {})[name] = self._leaves[name]
        event_bytes = sum(self._leaves[name].itemsize * self.mean_length(name) for name in names)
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
        if not (leaf := self._leaves[name]).kind.depth or not self.count:
            return 1
        with kept_open(*self._source) as file:
            node = self._node(tree_in(file, str(self.tree)), leaf.route)
            return self._event_bytes(node) / leaf.itemsize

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
    def _node(self, tree: Any, route: _Route) -> Any: ...

    @abstractmethod
    def _basket_ends(self, node: Any) -> Sequence[int]: ...

    @abstractmethod
    def _event_bytes(self, node: Any) -> float: ...

    @abstractmethod
    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns: ...


class TTree(_Tree):
    def __init__(self, location: Location, stamp: Stamp, key: str, tree: Any) -> None:
        super().__init__(location, stamp, key, tree)
        self.declared_friends = [
            DeclaredFriend(*(str(each.member(name)) for name in ("fName", "fTreeName", "fTitle")))
            for each in tree.member("fFriends", none_if_missing=True) or ()
        ]
        if tree.has_member("fAliases") and not tree.has_member("fTreeIndex"):
            self.index = None  # uproot stopped between the two; old trees have neither
        elif (index := tree.member("fTreeIndex", none_if_missing=True)) is not None:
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

    def _node(self, tree: Any, route: _Route) -> Any:
        return reduce(lambda parent, index: parent.branches[index], route, tree)

    def _basket_ends(self, node: Any) -> Sequence[int]:
        return node.entry_offsets

    def _event_bytes(self, node: Any) -> float:
        return node.uncompressed_bytes / self.count

    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns:
        if _holds_numbers(node.interpretation) or isinstance(node.interpretation, uproot.AsStrings):
            values = node.array(entry_start=start, entry_stop=stop, library="np")
            return {
                name: fixed_lists(values[leaf.members[0]] if leaf.members else values)
                for name, leaf in leaves.items()
            }
        try:
            array = node.array(entry_start=start, entry_stop=stop, library="ak")
        except (ValueError, NotImplementedError, uproot.DeserializationError) as error:
            if not any(leaf.members for leaf in leaves.values()):
                raise
            raise KozaError(
                f"uproot cannot unpack the objects in branch {node.name!r}; write the tree with "
                "split branches"
            ) from error
        return {name: member_column(array, leaf.members) for name, leaf in leaves.items()}


def _branch_leaves(parent: Any, prefix: str, route: _Route) -> Iterator[tuple[str, _Leaf]]:
    for index, branch in enumerate(parent.branches):
        # A member's name may or may not repeat that of its parent.
        name = prefix + branch.name.removeprefix(f"{parent.name.rstrip('.')}." if prefix else "")
        if branch.branches:
            yield from _branch_leaves(branch, name.rstrip(".") + ".", (*route, index))
            continue
        for members, kind in _branch_members(branch):
            stem = re.sub(r"(\[\w+\])+$", "", name) if kind.depth else name  # as in Jet.Tau[5]
            dotted = ".".join([stem.rstrip("."), *members]) if members else stem
            yield dotted, _Leaf((*route, index), members, kind)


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
    except Exception:  # whatever an odd class raises must not keep the other branches from use
        return [((), UNREADABLE)]


def _holds_numbers(meaning: Any) -> bool:
    return isinstance(meaning, Numerical) and not isinstance(meaning, uproot.AsStridedObjects)


class RNTuple(_Tree):
    def _find_leaves(self, tree: Any) -> Iterator[tuple[str, _Leaf]]:
        # uproot's own list of all fields takes quadratic time: seconds for NanoAOD.
        paths: dict[str, list[str]] = {}
        for field in tree.all_fields:
            if field.path:
                paths.setdefault(field.path.partition(".")[0], []).append(field.path)
        for field in tree.fields:
            for path, kind in form_members(tree.field_form(field.field_id, paths[field.name])):
                route = (field.name, *path)
                yield (
                    ".".join(route),
                    _Leaf(route, (), _optional(kind) if _is_pointer(field) else kind),
                )

    def _node(self, tree: Any, route: _Route) -> Any:
        """Find the innermost field that uproot can read on its own, so as to read no other."""
        node = tree
        for name in route:
            if (inner := next((each for each in node.fields if each.name == name), None)) is None:
                break
            node = inner
        return node

    def _basket_ends(self, node: Any) -> Sequence[int]:
        return [each.num_first_entry + each.num_entries for each in node.ntuple.cluster_summaries]

    def _event_bytes(self, node: Any) -> float:
        return 1e12 / node.num_entries_for("1 TB")

    def _read(self, node: Any, leaves: dict[str, _Leaf], start: int, stop: int) -> Columns:
        [(name, leaf)] = leaves.items()
        array = node.array(entry_start=start, entry_stop=stop)
        if _is_pointer(self._node(node.ntuple, leaf.route[:1])):
            array = ak.firsts(array)
        return {name: member_column(array, leaf.route[node.path.count(".") + 1 :])}


def _optional(kind: ColumnType) -> ColumnType:
    if not kind.depth:  # unreadable
        return kind
    is_widened = kind.depth == 1 and np.dtype(kind.dtype).kind != "f"
    return ColumnType(FLOAT if is_widened else kind.dtype, kind.depth - 1)


def _is_pointer(field: Any) -> bool:
    """Tell an optional value that uproot gives as a list of one or none."""
    return bool(field.typename.startswith("std::unique_ptr<"))
