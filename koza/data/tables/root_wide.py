"""Make a TTree of many branches in linear time.

For each branch that uproot describes, it adds up the lengths of all that it has described so far,
which takes 13 s for 2,000. So it is given one branch at a time here, and the pieces are joined.
This reaches into uproot, so narrow or jagged trees, and other releases, go the usual way.
"""

import copy
import struct
from typing import Any

import uproot
from uproot.writing._cascadetree import Tree

WIDE = 100
_COMPARED_RELEASES = "5.7."
_POSITIONS = ("metadata_start", "basket_metadata_start", "tleaf_reference_number")


def make_tree(
    file: Any, name: str, branches: dict[str, Any], title: str, counters: dict[str, str]
) -> Any:
    """Make an empty tree. `counters` names the branch with the lengths of each jagged one."""
    if counters or len(branches) < WIDE or not uproot.__version__.startswith(_COMPARED_RELEASES):
        return file.mktree(name, branches, title=title, counter_name=counters.get)
    tree = file.mktree(name, dict([next(iter(branches.items()))]), title=title)
    old = tree._cascading
    naming = (old.counter_name, old.field_name)
    growth = (old.basket_capacity, old.resize_factor)
    new = _WideTree(old.directory, old._name, title, branches, old.freesegments, *naming, *growth)
    new._key, tree._cascading = old.key, new
    new._relocate(file.file, file.file.sink)
    return tree


class _WideTree(Tree):  # type: ignore[misc]
    _metadata_start: int

    def _build_out(self) -> list[bytes]:
        """Give the bytes that uproot gives, and note the same positions."""
        single, branches, size = copy.copy(self), [], 0
        for branch in self._branch_data:
            single._branch_data = [branch]
            pieces = Tree._build_out(single)
            start = pieces.index(b"TBranch\0") - 1
            for position in _POSITIONS:
                branch[position] += size
            branches.append(b"".join(pieces[start:-3]))
            size += len(branches[-1])
        self._metadata_start = single._metadata_start
        leaves = [branch["tleaf_reference_number"] for branch in self._branch_data]
        count = struct.pack(">ii", len(leaves), 0)
        # Around the branches are the tree's fields, the heads of two arrays, and a blank end.
        _, *fields, _, branches_head, _ = pieces[:start]
        leaves_head, _, end = pieces[-3:]
        references = struct.pack(f">{len(leaves)}I", *leaves)
        arrays = [
            _object(3, [branches_head, count, *branches]),
            _object(3, [leaves_head[6:-8], count, references]),
        ]
        return [_object(20, [*fields, *arrays, end])]


def _object(version: int, pieces: list[bytes]) -> bytes:
    content = b"".join(pieces)
    return uproot.serialization.numbytes_version(len(content), version) + content
