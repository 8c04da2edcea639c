"""The tags of a BDT's trees, read straight from the bytes with whole-array operations.

An XML parser spends microseconds on each of their millions of nodes. They need none of its
generality: there are two kinds of element, and their attributes hold only numbers.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.tmva.reader.text import TreeText
from koza.model.arrays import Flags

Array = NDArray[Any]

MAX_TAGS = 15_000_000  # a node has 1.5 on average
_LONGEST_VALUE = 128
_WORD = 8


def tag_blocks(text: TreeText) -> Iterator["Tags"]:
    line, count = text.first_line, 0
    for block in text:
        yield (tags := Tags(block, line))
        line, count = tags.last_line, count + len(tags.line)
        if count > MAX_TAGS:
            raise KozaError(f"has more than koza's limit of {MAX_TAGS:,} tags in its trees")


def refuse(lines: Array, is_bad: Flags, fault: str) -> None:
    if is_bad.any():
        raise KozaError(f"line {lines[is_bad.argmax()]}: {fault}")


def _parsed(texts: Array, dtype: type[np.number[Any]]) -> Array | None:
    if b"_" in texts.tobytes():  # Python reads 1_0 as 10, and C++ as 1
        return None
    try:
        if texts.itemsize > 4:
            return texts.astype(dtype)
        # Short ones are a few codes, many times over.
        codes, inverse = np.unique(texts.astype("S4").view(np.int32), return_inverse=True)
        return codes.view("S4").astype(dtype)[inverse]
    except (ValueError, OverflowError):
        return None


class Tags:
    """The tags in one block. Unless it says otherwise, an array has an entry for each of them."""

    def __init__(self, text: bytes, first_line: int) -> None:
        raw = np.frombuffer(text, np.uint8)
        # Every blank becomes a space, and the margins let a word be read anywhere.
        self._bytes = data = np.full(_WORD + len(raw) + _LONGEST_VALUE, ord(" "), np.uint8)
        inner = data[_WORD:-_LONGEST_VALUE]
        np.maximum(raw, inner, out=inner)
        if b"'" in text:
            data[data == ord("'")] = ord('"')
        self._words = self._windows(np.dtype("<u8"))

        brackets = np.flatnonzero((data | 2) == ord(">"))  # "<" and ">" differ in that bit
        starts, ends = brackets[::2], brackets[1::2]
        line_ends = np.flatnonzero(raw == ord("\n")) + _WORD
        self.line = (first_line + np.searchsorted(line_ends, starts)).astype(np.int32)
        self.last_line, self._starts = first_line + len(line_ends), starts
        self.refuse(data[starts] != ord("<"), "a stray '>'")
        self.refuse(np.append(data[ends], 0)[: len(starts)] != ord(">"), "a tag that is not closed")

        self.is_node, self.is_tree = self._begin(b"<Node "), self._begin(b"<BinaryTree ")
        self.closes_tree = self._begin(b"</BinaryTree>")
        is_closing = self._begin(b"</Node>") | self.closes_tree
        self.refuse(
            ~(self.is_node | self.is_tree | is_closing), "a tag that has no place in a tree"
        )
        self.nesting = np.where(is_closing, -1, data[ends - 1] != ord("/")).astype(np.int8)

        quotes = np.flatnonzero(data == ord('"'))
        n_before = np.searchsorted(quotes, brackets)
        first, last = n_before[::2], n_before[1::2]
        is_stray = (last % 2 == 1) | (last < np.append(first[1:], len(quotes)))
        self.refuse(is_stray, "quotes that do not match")
        # These have an entry for each attribute.
        self._opening, self._closing = quotes[::2], quotes[1::2]
        self._owner = np.repeat(np.arange(len(starts)), (last - first) // 2)
        self._name = self._words[self._opening - _WORD]

    def has(self, name: str) -> Flags:
        found = np.zeros(len(self.line), bool)
        found[self._owner[self._named(name)]] = True
        return found

    def texts(self, name: str, wanted: Flags) -> Array:
        """An attribute of just the wanted tags, as strings that spaces fill to one length."""
        named = self._named(name)
        named = named[wanted[self._owner[named]]]
        counts = np.bincount(self._owner[named], minlength=len(wanted))
        self.refuse(wanted & (counts == 0), f"no {name}")
        self.refuse(counts > 1, f"more than one {name}")
        starts = self._opening[named] + 1
        lengths = self._closing[named] - starts
        if (width := int(lengths.max(initial=1))) > _LONGEST_VALUE:
            refuse(
                self.line[wanted], lengths == width, f"{name} has over {_LONGEST_VALUE} characters"
            )
        texts = self._windows(np.dtype(f"S{width}"))[starts]
        is_beyond = np.arange(width, dtype=np.uint8) >= lengths.astype(np.uint8)[:, None]
        np.putmask(texts.view(np.uint8), is_beyond, ord(" "))
        return texts

    def numbers(self, name: str, wanted: Flags, dtype: type[np.number[Any]]) -> Array:
        """An attribute of the wanted tags, and 0 for the others."""
        texts, values = self.texts(name, wanted), np.zeros(len(wanted), dtype)
        if (parsed := _parsed(texts, dtype)) is None:
            bad = next(i for i in range(len(texts)) if _parsed(texts[i : i + 1], dtype) is None)
            shown = texts[bad].decode(errors="replace").strip()
            raise KozaError(
                f"line {self.line[wanted][bad]}: {name}={shown!r} is not a valid number"
            )
        values[wanted] = parsed
        return values

    def refuse(self, is_bad: Flags, fault: str) -> None:
        refuse(self.line, is_bad, fault)

    def _windows(self, dtype: np.dtype[Any]) -> Array:
        """The value of this type that begins at each byte."""
        count = len(self._bytes) - dtype.itemsize + 1
        return np.ndarray(count, dtype, self._bytes.data, strides=(1,))

    def _begin(self, prefix: bytes) -> Flags:
        found = np.ones(len(self._starts), bool)
        for at in range(0, len(prefix), _WORD):
            part = prefix[at : at + _WORD]
            word = self._words[self._starts + at] & np.uint64(256 ** len(part) - 1)
            found &= word == np.uint64(int.from_bytes(part, "little"))
        return found

    def _named(self, name: str) -> Array:
        """The attributes of a name, which the word before their value tells."""
        end = f" {name}=".encode()[-_WORD:]
        word = self._name >> np.uint64(8 * (_WORD - len(end)))
        return np.flatnonzero(word == np.uint64(int.from_bytes(end, "little")))
