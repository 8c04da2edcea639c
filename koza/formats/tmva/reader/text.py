"""A weight file's text, which is taken in blocks, and never held as a whole.

A BDT's trees are nearly all of its file. A first pass keeps what lies around them, since that says
how they are to be read, and a second one goes through them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from koza.common.files import read_blocks
from koza.errors import KozaError

MAX_RUN = 1 << 26  # bytes from one tag to the next; a matrix of four million weights fits

_COMMENT = re.compile(rb"<!--.*?(-->|\Z)", re.DOTALL)
_TREE_OPENING, _TREE_CLOSING = b"<BinaryTree", b"</BinaryTree>"


@dataclass(frozen=True)
class TreeText:
    """The part of a file from its first tree to its last."""

    path: Path
    span: range
    first_line: int

    def __iter__(self) -> Iterator[bytes]:
        position = 0
        for block in _blocks(self.path):
            if part := block[
                max(self.span.start - position, 0) : max(self.span.stop - position, 0)
            ]:
                yield part
            position += len(block)


def split_off_trees(path: Path) -> tuple[bytes, TreeText | None]:
    """The file with one empty BinaryTree in place of them all, and its lines where they were."""
    head: list[bytes] = []
    tail: list[bytes] = []
    position = stop = n_lines = 0
    for block in _blocks(path):
        position += len(block)
        if not tail:
            start = block.find(_TREE_OPENING)
            head.append(block if start < 0 else block[:start])
            if start < 0:
                continue
            block = block[start:]
        if (end := block.rfind(_TREE_CLOSING)) >= 0:
            n_lines += sum(map(_count_lines, [*tail, block[:end]]))
            block, tail = block[end + len(_TREE_CLOSING) :], []
            stop = position - len(block)
        tail.append(block)
    before = b"".join(head)
    if not stop:
        return b"".join([before, *tail]), None
    frame = b"".join([before, b"<BinaryTree/>", b"\n" * n_lines, *tail])
    return frame, TreeText(path, range(len(before), stop), 1 + _count_lines(before))


def _blocks(path: Path) -> Iterator[bytes]:
    """The text without its comments, in blocks that split no tag."""
    is_in_comment = False
    for block in _whole_tags(read_blocks(path)):
        if is_in_comment:
            block = b"<!--" + block
        if b"!" in block:
            is_in_comment = block.rfind(b"<!--") > block.rfind(b"-->")
            block = _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), block)
        yield block


def _whole_tags(blocks: Iterator[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    for block in blocks:
        if (end := block.rfind(b"<")) >= 0:
            yield b"".join([*pending, memoryview(block)[:end]])
            block, pending = block[end:], []
        pending.append(block)
        if sum(map(len, pending)) > MAX_RUN:
            raise KozaError(f"has more than koza's limit of {MAX_RUN >> 20} MiB without a new tag")
    yield b"".join(pending)


def _count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # ten times `count`
