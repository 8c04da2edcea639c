"""Read and write ROOT files through uproot."""

import re
import uuid
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

import uproot

from koza.common.root_files import opened
from koza.data.location import Location, Stamp
from koza.data.tables.base import TEXT, Columns, PlainTypes, Table, to_write
from koza.data.tables.root_opening import kept_open, tree_in
from koza.data.tables.root_opening import remote_stamp as remote_stamp
from koza.data.tables.root_trees import RNTuple, TTree
from koza.data.tables.root_wide import make_tree
from koza.errors import KozaError, listing, suggestion
from koza.model.awkward_arrays import to_awkward
from koza.model.jagged import Column, Jagged

_KINDS = {"TTree": TTree, "TNtuple": TTree, "TNtupleD": TTree, "ROOT::RNTuple": RNTuple}


def read(location: Location, stamp: Stamp) -> Table:
    with kept_open(location, stamp) as file:
        key = _find_tree(file, location.tree)
        tree = tree_in(file, key)
        return _KINDS[tree.classname](location, stamp, key, tree)


def read_title(location: Location) -> str | None:
    """Return the title of the file's tree, if the file holds nothing else."""
    with suppress(KozaError), opened(location.path) as file:
        trees = file.keys(filter_classname="TTree")  # one for each cycle
        if len(trees) == 1 and not _beside(file, trees[0].rpartition(";")[0]):
            return file[trees[0]].title or None
    return None


def write(
    location: Location,
    types: PlainTypes,
    chunks: Iterable[Columns],
    title: str,
    jagged: Mapping[str, int] = {},
    taken: Collection[str] = (),
) -> None:
    branches = {name: "string" if dtype == TEXT else dtype for name, dtype in types.items()}
    branches |= {name: f"var * {types[name].name}" for name in types if name in jagged}
    counters = _counters([name for name in types if name in jagged], {*types, *taken})
    with uproot.recreate(
        location.path.open("w+b"),
        compression=uproot.ZSTD(1),  # as small as zlib in a fraction of the time; from ROOT 6.20
        uuid_function=uuid.uuid4,  # uproot's own would hold the machine's network address
    ) as file:
        tree = make_tree(file, location.tree or "events", branches, title, counters)
        for chunk in to_write(chunks):
            tree.extend({name: _for_uproot(chunk[name]) for name in types})


def _counters(jagged: list[str], taken: set[str]) -> dict[str, str]:
    """Name the branch that holds each list's length. ROOT looks for it in a parent tree first."""
    counters = {}
    for name in jagged:
        counter = "n" + re.sub(r"\W", "_", name, flags=re.ASCII)
        while counter in taken:
            counter += "_"
        counters[name] = counter
        taken.add(counter)
    return counters


def _for_uproot(column: Column) -> Any:
    if isinstance(column, Jagged):
        return to_awkward(column)
    return column.tolist() if column.dtype == TEXT else column


def require_writable(location: Location, names: Collection[str], jagged: Mapping[str, int]) -> None:
    for name in names:
        if "[" in name or "]" in name:
            raise KozaError(f"ROOT would take the column {name!r} for an array; rename it")
        if jagged.get(name, 0) > 1:
            raise KozaError(f"column {name!r} has lists of lists; write it to a Parquet file")
    # Whoever names a tree in an existing file expects its other contents to stay.
    if not (location.tree and location.path.is_file() and location.path.stat().st_size):
        return
    with opened(location.path) as file:
        others = _beside(file, location.tree)
    if others:
        raise KozaError(
            f"holds {listing(others)}, which would be lost: koza writes whole files, and does "
            "not add a tree to one"
        )


def _beside(file: Any, tree: str) -> list[str]:
    """List what a file holds other than a tree and the folders that lead to it."""
    return [key for key in file.keys(cycle=False) if not f"{tree}/".startswith(f"{key}/")]


def _find_tree(file: Any, name: str | None) -> str:
    trees = file.keys(filter_classname=list(_KINDS), cycle=False)
    if not trees:
        raise KozaError("holds no TTree or RNTuple")
    if name is None:
        if len(trees) > 1:
            raise KozaError(f"holds the trees {listing(trees)}; name one, as in .root:{trees[0]}")
        return trees[0]
    name = name.lstrip("/")
    if name in trees or name in file.keys(filter_classname=list(_KINDS)):  # or as tree;2
        return name
    if len(matches := [tree for tree in trees if tree.casefold() == name.casefold()]) != 1:
        raise KozaError(f"holds no tree {name!r}; {suggestion(name, trees)}")
    return matches[0]
