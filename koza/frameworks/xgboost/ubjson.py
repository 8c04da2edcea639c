"""This parses Universal Binary JSON (draft 12), as far as XGBoost writes it."""

import struct
from typing import Any, NoReturn

import numpy as np

from koza.errors import KozaError
from koza.frameworks.xgboost.spec import MAX_NESTING

_INTEGERS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q"}
_NUMBERS = {**_INTEGERS, b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def parse(content: bytes) -> Any:
    return _Decoder(content).value(depth=0)


class _Decoder:
    """Every value takes up a byte or more, so no declared count can outgrow the content."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._position = 0

    def value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            self._refuse(f"nested deeper than koza's limit of {MAX_NESTING} levels")
        marker = self._take(1)
        if marker in _NUMBERS:
            return self._number(_NUMBERS[marker])
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self._text()
        if marker == b"[":
            return self._array(depth + 1)
        if marker != b"{":
            self._refuse(f"unknown marker {marker!r}")
        return self._object(depth + 1)

    def _array(self, depth: int) -> Any:
        if self._skip(b"$"):
            layout = _NUMBERS.get(self._take(1))
            if layout is None or not self._skip(b"#"):
                self._refuse("a typed array must hold numbers, and state how many")
            size = self._count() * struct.calcsize(layout)
            return np.frombuffer(self._take(size), layout)
        if self._skip(b"#"):
            return [self.value(depth) for _ in range(self._count())]
        values = []
        while not self._skip(b"]"):
            values.append(self.value(depth))
        return values

    def _object(self, depth: int) -> dict[str, Any]:
        entries = {}
        while not self._skip(b"}"):
            key = self._text()
            entries[key] = self.value(depth)
        return entries

    def _text(self) -> str:
        try:
            return self._take(self._count()).decode()
        except UnicodeDecodeError:
            self._refuse("text that is not UTF-8")

    def _count(self) -> int:
        layout = _INTEGERS.get(self._take(1))
        if layout is None or (count := self._number(layout)) < 0:
            self._refuse("a length that is not a count")
        return count

    def _number(self, layout: str) -> Any:
        return struct.unpack(layout, self._take(struct.calcsize(layout)))[0]

    def _skip(self, marker: bytes) -> bool:
        is_next = self._content.startswith(marker, self._position)
        self._position += is_next
        return is_next

    def _take(self, size: int) -> bytes:
        start, end = self._position, self._position + size
        if end > len(self._content):
            self._refuse("the file is cut short")
        self._position = end
        return self._content[start:end]

    def _refuse(self, problem: str) -> NoReturn:
        raise KozaError(f"is not valid UBJSON at byte {self._position:,}: {problem}")
