"""Read TTrees and RNTuples. The members of objects go by dotted names, as in ROOT."""

import math
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import uproot

from koza.common.root_files import opened
from koza.data.location import Location
from koza.data.tables.base import TEXT, Column, Columns, Table, pieces
from koza.errors import KozaError
from koza.model.limits import MAX_INPUTS

# ROOT compresses a column in baskets, which may hold far more events than a chunk. So as not to
# unpack one again for every chunk, whole baskets are read ahead, up to this many bytes in all.
READ_AHEAD_BYTES = 64 << 20


class _Leaf(NamedTuple):
    """A leaf tells where in an open tree a column is."""

    node: Any  # uproot's branch or field
    dtype: np.dtype[Any] | None
    member: str | None = None  # of a branch that is a list of leaves
    position: tuple[int, ...] = ()  # in an array of a fixed size


class _Tree(Table):
    def __init__(self, location: Location, key: str, tree: Any) -> None:
        self.name, self.count = str(location), int(tree.num_entries)
        leaves = self._leaves(tree).items()
        self.types = {name: leaf.dtype for name, leaf in leaves if not leaf.position}
        self.elements = {name: np.dtype(leaf.dtype) for name, leaf in leaves if leaf.position}
        self._path, self.tree = location.path.resolve(), key

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        with opened(self._path) as file:
            leaves = self._leaves(file[self.tree])
            event_bytes = sum(np.dtype(leaves[name].dtype).itemsize for name in names)
            ahead = max(READ_AHEAD_BYTES // event_bytes, size)
            columns = [self._column(name, leaves[name], events, size, ahead) for name in names]
            for arrays in zip(*columns, strict=True):
                yield dict(zip(names, arrays, strict=True))

    def _column(
        self, name: str, leaf: _Leaf, events: range, size: int, ahead: int
    ) -> Iterator[Column]:
        ends = self._basket_ends(leaf)
        if not ends or ends[-1] < events.stop:
            raise KozaError(f"column {name!r} has fewer events than its tree; the file is damaged")
        held = np.empty(0, leaf.dtype)
        for piece in pieces(events, size):
            if len(held) < len(piece):
                basket_end = ends[bisect_right(ends, piece.stop - 1)]
                stop = min(basket_end, piece.start + ahead, events.stop)
                fresh = self._read(leaf, piece.start + len(held), stop)
                held = np.concatenate([held, fresh], dtype=leaf.dtype)
                del fresh  # may be a view of a far larger basket
            yield held[: len(piece)].copy()
            held = held[len(piece) :]

    @abstractmethod
    def _leaves(self, tree: Any) -> dict[str, _Leaf]: ...

    @abstractmethod
    def _basket_ends(self, leaf: _Leaf) -> Sequence[int]: ...

    @abstractmethod
    def _read(self, leaf: _Leaf, start: int, stop: int) -> Column: ...


class TTree(_Tree):
    def _leaves(self, tree: Any) -> dict[str, _Leaf]:
        leaves: dict[str, _Leaf] = {}
        for name, leaf in _branch_leaves(tree, ""):
            leaves.setdefault(name, leaf)  # of two with one name, ROOT too takes the first
        return leaves

    def _basket_ends(self, leaf: _Leaf) -> Sequence[int]:
        return leaf.node.entry_offsets

    def _read(self, leaf: _Leaf, start: int, stop: int) -> Column:
        values = leaf.node.array(entry_start=start, entry_stop=stop, library="np")
        return (values[leaf.member] if leaf.member else values)[:, *leaf.position]


def _branch_leaves(parent: Any, prefix: str) -> Iterator[tuple[str, _Leaf]]:
    for branch in parent.branches:
        # A member's name may or may not repeat that of its parent.
        name = prefix + branch.name.removeprefix(f"{parent.name.rstrip('.')}." if prefix else "")
        if branch.branches:
            yield from _branch_leaves(branch, name.rstrip(".") + ".")
        elif isinstance(
            meaning := branch.interpretation, uproot.interpretation.numerical.Numerical
        ):
            dtype = meaning.to_dtype
            for member in dtype.names or ():
                yield from _with_elements(f"{name}.{member}", _Leaf(branch, dtype[member], member))
            if not dtype.names:
                yield from _with_elements(name, _Leaf(branch, dtype))
        else:
            yield name, _Leaf(branch, TEXT if isinstance(meaning, uproot.AsStrings) else None)


def _with_elements(name: str, leaf: _Leaf) -> Iterator[tuple[str, _Leaf]]:
    """An array is no column, but each of its elements is, as TMVA's AddVariablesArray has them."""
    dtype = np.dtype(leaf.dtype)
    plain = dtype.base.newbyteorder("=")
    yield name, leaf._replace(dtype=None if dtype.shape else plain)
    if dtype.shape and math.prod(dtype.shape) <= MAX_INPUTS:
        for position in np.ndindex(dtype.shape):
            element = name + "".join(f"[{index}]" for index in position)
            yield element, leaf._replace(dtype=plain, position=position)


class RNTuple(_Tree):
    def _leaves(self, tree: Any) -> dict[str, _Leaf]:
        return dict(_field_leaves(tree, tree.to_akform()[0], ""))

    def _basket_ends(self, leaf: _Leaf) -> Sequence[int]:
        clusters = leaf.node.ntuple.cluster_summaries
        return [cluster.num_first_entry + cluster.num_entries for cluster in clusters]

    def _read(self, leaf: _Leaf, start: int, stop: int) -> Column:
        return leaf.node.array(entry_start=start, entry_stop=stop).to_numpy()


def _field_leaves(parent: Any, record: Any, prefix: str) -> Iterator[tuple[str, _Leaf]]:
    fields = {field.name: field for field in parent.fields}
    for member, form in zip(record.fields, record.contents, strict=True):
        name, field = prefix + member, fields.get(member)
        if field is None:  # inherited, or otherwise not where its name says
            yield name, _Leaf(None, None)
        elif form.is_record:
            yield from _field_leaves(field, form, name + ".")
        elif form.is_numpy and not form.inner_shape:
            yield name, _Leaf(field, np.dtype(form.primitive))
        else:
            yield name, _Leaf(field, TEXT if form.parameter("__array__") == "string" else None)
