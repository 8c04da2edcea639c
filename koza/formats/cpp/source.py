"""These functions spell numbers and tables as C++ source."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koza.model.arrays import Events, Floats, to_float32

INFINITY_KEY = 0x7F800000
PANEL = 16
_FLOAT = "{:#.9g}f"

# For each type: how a number is spelt, and how many go on a line.
_SPELLINGS: dict[str, tuple[Callable[[Any], str], int]] = {
    "double": (repr, 4),
    "float": (_FLOAT.format, 8),
    "Node": (hex, 4),
    "std::uint64_t": (hex, 4),
    "Key64": (hex, 4),
}


class Tables:
    """The arrays of numbers that a model's code refers to. Equal ones are written once."""

    def __init__(self) -> None:
        self.members: list[str] = []
        self._names: dict[tuple[str, str, bytes], str] = {}

    def add(self, type: str, values: NDArray[Any]) -> str:
        key = type, values.dtype.str, values.tobytes()
        if key not in self._names:
            self._names[key] = name = f"table{len(self._names)}"
            self.members.append(table(type, name, values))
        return self._names[key]

    def doubles(self, values: Floats) -> str:
        """Add a table to read with `as_double`. Under -ffast-math, only bits can stand for NaN."""
        if np.isfinite(values).all():
            return self.add("double", values)
        return self.add("std::uint64_t", values.view(np.uint64))


def keys_of(values: Events) -> NDArray[Any]:
    """Make integers in the order of these numbers, as the header's `key_of` does."""
    bits = values.view(f"i{values.itemsize}")
    return np.where(bits < 0, -(bits & np.iinfo(bits.dtype).max), bits)


def starts_of(sizes: ArrayLike) -> NDArray[Any]:
    """Tell where each part starts, if parts of these sizes follow each other."""
    return np.cumsum(sizes) - np.asarray(sizes)


def float_literal(value: float) -> str:
    return _FLOAT.format(float(to_float32(value)))


def constant(type: str, name: str, value: object) -> str:
    text = str(value).lower() if type == "bool" else value
    return f"static constexpr {type} {name} = {text};"


def table(type: str, name: str, values: ArrayLike) -> str:
    """Spell a flat array of numbers."""
    spell, per_line = _SPELLINGS.get(type, (str, 16))
    flat = np.ravel(to_float32(values) if type == "float" else values)
    words = list(map(spell, flat.tolist()))
    lines = (",".join(words[i : i + per_line]) for i in range(0, len(words), per_line))
    return _array(type, name, len(words), lines)


def records(type: str, name: str, *fields: NDArray[Any]) -> str:
    """Spell an array of structs, from an array for each of their members."""
    rows = zip(*(field.tolist() for field in fields), strict=True)
    braces = str.maketrans("[]", "{}")
    return _array(type, name, len(fields[0]), (str(list(row)).translate(braces) for row in rows))


def _array(type: str, name: str, size: int, lines: Iterable[str]) -> str:
    body = ",\n  ".join(lines)
    return f"alignas(64) static constexpr {type} {name}[{size}] = {{\n  {body}}};"


def struct(name: str, members: Iterable[str]) -> str:
    return braced(f"struct {name}", members) + ";"


def braced(head: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines).replace("\n", "\n  ")
    return f"{head} {{\n  {body}\n}}"


def padded(values: NDArray[Any], filler: int = 0) -> NDArray[Any]:
    """Add rows up to a whole number of panels, so that vectors can be read to the end."""
    rows = np.full((-len(values) % PANEL, *values.shape[1:]), filler, values.dtype)
    return np.concatenate([values, rows])
