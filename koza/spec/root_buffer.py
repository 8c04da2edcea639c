"""ROOT streams an object as big-endian numbers, in blocks that each state their length."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError

_IS_LENGTH = 0x40000000


class Buffer:
    """Each read moves on, and is refused if it does not fit the lengths that the bytes state."""

    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def array(self, dtype: str, count: int) -> NDArray[Any]:
        start = self._advance(count * np.dtype(dtype).itemsize)
        return np.frombuffer(self._content, f">{dtype}", count, start).astype(dtype)

    def number(self, dtype: str) -> Any:
        return self.array(dtype, 1).item()

    def vector(self, dtype: str) -> NDArray[Any]:
        return self.array(dtype, self.number("i4"))

    def member(self, dtype: str) -> NDArray[Any]:
        """Read a vector that is a member of an object."""
        with self.versioned():
            return self.vector(dtype)

    def text(self) -> str:
        if (length := self.number("u1")) == 255:
            length = self.number("i4")
        return self.array("u1", length).tobytes().decode(errors="replace")

    def skip(self, pattern: bytes) -> bool:
        """Move past a match of the regular expression, and tell whether one begins here."""
        match = re.compile(pattern, re.DOTALL).match(self._content, self._position)
        self._position = match.end() if match else self._position
        return match is not None

    def version(self) -> int:
        """Read the version of a class. One that declares none has 0 and a checksum."""
        if not (version := self.number("u2")):
            self.number("u4")
        return version

    @contextmanager
    def block(self) -> Iterator[None]:
        end = (self.number("u4") ^ _IS_LENGTH) + self._position
        yield
        if self._position != end:
            self.refuse()

    @contextmanager
    def versioned(self) -> Iterator[int]:
        with self.block():
            yield self.version()

    def refuse(self) -> NoReturn:
        raise KozaError(
            "is damaged, or its class has a layout that koza does not know (at byte "
            f"{self._position:,} of the object)"
        )

    def _advance(self, n_bytes: int) -> int:
        if not 0 <= n_bytes <= len(self._content) - self._position:
            self.refuse()
        self._position += n_bytes
        return self._position - n_bytes
