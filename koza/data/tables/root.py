"""TTrees and RNTuples, through uproot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import uproot

from koza.data.location import Location
from koza.data.tables.base import TEXT, Columns, Table, Types, pieces
from koza.errors import KozaError, listing, suggestion

_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


def read(location: Location) -> Table:
    with _opened(location.path) as file:
        key = _find_tree(file, location.tree)
        kind = _RNTuple if file.classname_of(key) == "ROOT::RNTuple" else _TTree
        return kind(location, key, file[key])


def write(
    location: Location, types: Mapping[str, np.dtype[Any]], chunks: Iterable[Columns], title: str
) -> None:
    branches = {name: "string" if dtype == TEXT else dtype for name, dtype in types.items()}
    with uproot.recreate(location.path.open("w+b")) as file:
        tree = file.mktree(location.tree or "events", branches, title=title)
        for chunk in chunks:
            tree.extend({n: v.tolist() if v.dtype == TEXT else v for n, v in chunk.items()})


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # Given a name, uproot would look in it for a protocol and an object.
        with path.open("rb") as stream, uproot.open(stream, array_cache=None) as file:
            yield file
    except (KozaError, MemoryError):
        raise
    except Exception as error:  # what damage raises depends on the byte that it hits
        cause = " ".join(str(error).split()).partition(" in file ")[0][:200]
        raise KozaError(f"is no ROOT file, or a damaged one ({cause})") from error


def _find_tree(file: Any, name: str | None) -> str:
    trees = file.keys(filter_classname=_TREE_CLASSES, cycle=False)
    if name is None:
        if len(trees) != 1:
            raise KozaError(
                f"holds the trees {listing(trees)}; name one, as in file.root:{trees[0]}"
                if trees
                else "holds no TTree or RNTuple"
            )
        return trees[0]
    name = name.lstrip("/")
    if name in trees or name in file.keys(filter_classname=_TREE_CLASSES):
        return name
    if len(matches := [tree for tree in trees if tree.casefold() == name.casefold()]) != 1:
        raise KozaError(f"holds no tree {name!r}; {suggestion(name, trees)}")
    return matches[0]


class _RootTable(Table):
    def __init__(self, location: Location, key: str, tree: Any) -> None:
        self.name, self.count = str(location), int(tree.num_entries)
        self._path, self._key = location.path.resolve(), key
        self.types: Types = {}


class _Leaf(NamedTuple):
    branch: str  # uproot's key for it
    field: str | None = None  # of a branch that is a list of leaves


class _TTree(_RootTable):
    def __init__(self, location: Location, key: str, tree: Any) -> None:
        super().__init__(location, key, tree)
        self._leaves: dict[str, _Leaf] = {}
        for name, branch in _end_branches(tree):
            dtype = _branch_type(branch)
            if dtype is not None and dtype.names:
                for field in dtype.names:
                    self._add(f"{name}.{field}", dtype[field], _Leaf(branch.cache_key, field))
            else:
                self._add(name, dtype, _Leaf(branch.cache_key))

    def _add(self, name: str, dtype: np.dtype[Any] | None, leaf: _Leaf) -> None:
        self.types[name] = None if dtype is None or dtype.shape else dtype.newbyteorder("=")
        self._leaves[name] = leaf

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        leaves = {name: self._leaves[name] for name in names}
        with _opened(self._path) as file:
            branches = {each.cache_key: each for _, each in _end_branches(file[self._key])}
            for piece in pieces(events, size):
                arrays = {
                    key: branches[key].array(
                        entry_start=piece.start, entry_stop=piece.stop, library="np"
                    )
                    for key in {leaf.branch for leaf in leaves.values()}
                }
                yield {
                    name: arrays[key] if field is None else arrays[key][field]
                    for name, (key, field) in leaves.items()
                }


def _end_branches(parent: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The branches that hold values, by the dotted names that ROOT's formulas use."""
    for branch in parent.branches:
        name = branch.name if branch.name.startswith(prefix) else prefix + branch.name
        if branch.branches:
            yield from _end_branches(branch, name.rstrip(".") + ".")
        else:
            yield name, branch


def _branch_type(branch: Any) -> np.dtype[Any] | None:
    match branch.interpretation:
        case uproot.interpretation.numerical.Numerical() as numbers:
            return numbers.to_dtype
        case uproot.AsStrings():
            return TEXT
    return None


class _RNTuple(_RootTable):
    def __init__(self, location: Location, key: str, tree: Any) -> None:
        super().__init__(location, key, tree)
        self._fields: dict[str, tuple[str, ...]] = {}
        self._add_fields(tree.to_akform()[0], ())

    def _add_fields(self, form: Any, path: tuple[str, ...]) -> None:
        if form.is_record:
            for field, content in zip(form.fields, form.contents, strict=True):
                self._add_fields(content, (*path, field))
            return
        name = ".".join(path)
        self._fields[name] = path
        if form.is_numpy and not form.inner_shape:
            self.types[name] = np.dtype(form.primitive)
        else:
            self.types[name] = TEXT if form.parameter("__array__") == "string" else None

    def chunks(self, names: Sequence[str], events: range, size: int) -> Iterator[Columns]:
        with _opened(self._path) as file:
            tree = file[self._key]
            for piece in pieces(events, size):
                records = tree.arrays(
                    filter_field=lambda field: field.path in names,
                    entry_start=piece.start,
                    entry_stop=piece.stop,
                )
                yield {name: records[self._fields[name]].to_numpy() for name in names}
