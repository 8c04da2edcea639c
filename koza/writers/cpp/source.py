"""Numbers, tables and text as C++ source."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koza.model.arrays import Floats32, Indices

INFINITY_KEY = 0x7F800000

# For each type: how a number is spelt, and how many go on a line.
_SPELLINGS: dict[str, tuple[Callable[[Any], str], int]] = {
    "bool": (lambda flag: str(flag).lower(), 16),
    "double": (repr, 4),
    "float": ("{:#.9g}f".format, 8),
    "Node": (hex, 4),
}


def keys_of(values: Floats32) -> Indices:
    """Integers in the order of these floats, as the header's `key_of` makes them."""
    bits = values.view(np.int32)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def constant(type: str, name: str, value: object) -> str:
    text = str(value).lower() if type == "bool" else value
    return f"static constexpr {type} {name} = {text};"


def table(type: str, name: str, values: ArrayLike) -> str:
    """A flat array of numbers."""
    spell, per_line = _SPELLINGS.get(type, (str, 16))
    words = list(map(spell, np.ravel(values).tolist()))
    lines = (",".join(words[i : i + per_line]) for i in range(0, len(words), per_line))
    return _array(type, name, len(words), lines)


def records(type: str, name: str, *fields: NDArray[Any]) -> str:
    """An array of structs, from an array for each of their members."""
    rows = zip(*(field.tolist() for field in fields), strict=True)
    braces = str.maketrans("[]", "{}")
    return _array(type, name, len(fields[0]), (str(list(row)).translate(braces) for row in rows))


def _array(type: str, name: str, size: int, lines: Iterable[str]) -> str:
    body = ",\n  ".join(lines)
    return f"alignas(64) static constexpr {type} {name}[{size}] = {{\n  {body}}};"


def indented(members: Iterable[str]) -> str:
    return "  " + "\n".join(members).replace("\n", "\n  ")


def string_literal(text: str) -> str:
    """In ASCII, so that it holds the same UTF-8 bytes whatever the compiler's character set."""
    return '"' + "".join(map(_escaped, text.encode())) + '"'


def comment(text: object) -> str:
    """Text that cannot end a `//` comment, or carry it on to the next line."""
    return string_literal(str(text))[1:-1]


def _escaped(byte: int) -> str:
    # Two question marks would start a trigraph.
    is_plain = 32 <= byte < 127 and chr(byte) not in '"\\?'
    return chr(byte) if is_plain else f"\\{byte:03o}"
