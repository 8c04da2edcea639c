"""uproot cannot read a GBRForest, so these functions follow ROOT's ways of streaming one."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from koza.spec.flat_trees import SplitTable
from koza.spec.root_buffer import Buffer

_MEMBER_WISE = 0x4000
# A length, two versions of 1, and the rest of a TObject. As a double, it is not met by chance.
_NAMED_OBJECT = rb"\x40\0..\0\x01\0\x01\0{4}.{4}"
_CLASS_TAG = rb"\xff{4}GBRTree\0|[\x80-\xbf]..."


def parse_forest(content: bytes, types: Sequence[str]) -> tuple[float, list[SplitTable]]:
    """Give the initial response and the trees."""
    buffer = Buffer(content)
    with buffer.versioned():
        if is_from_2011 := buffer.skip(_NAMED_OBJECT):
            buffer.text(), buffer.text()
        initial = buffer.number("f8")
        with buffer.versioned() as version:
            if version & _MEMBER_WISE:
                return initial, _member_by_member(buffer, types)
            read_tree = _tree_of_2011 if is_from_2011 else _tree
            return initial, [read_tree(buffer, types) for _ in range(buffer.number("i4"))]


def parse_names(content: bytes) -> list[str]:
    buffer = Buffer(content)
    return [buffer.text() for _ in range(buffer.number("i4"))]


def _member_by_member(buffer: Buffer, types: Sequence[str]) -> list[SplitTable]:
    buffer.version()
    if not (n_trees := buffer.number("i4")):
        return []

    def member(dtype: str) -> list[NDArray[Any]]:
        with buffer.versioned():
            return [buffer.vector(dtype) for _ in range(n_trees)]

    return [SplitTable(*arrays) for arrays in zip(*map(member, types), strict=True)]


def _tree(buffer: Buffer, types: Sequence[str]) -> SplitTable:
    with buffer.versioned():
        return SplitTable(*map(buffer.member, types))


def _tree_of_2011(buffer: Buffer, types: Sequence[str]) -> SplitTable:
    """The forest then pointed to its trees, and those to plain arrays."""

    def array(dtype: str, count: int) -> NDArray[Any]:
        return buffer.array(dtype, count if buffer.number("u1") else 0)

    with buffer.block():
        if not buffer.skip(_CLASS_TAG):
            buffer.refuse()
        with buffer.versioned():
            n_splits, n_leaves = buffer.number("i4"), buffer.number("i4")
            return SplitTable(*map(array, types, [n_splits] * 4 + [n_leaves]))
