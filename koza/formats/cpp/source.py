"""Numbers and tables as C++ source."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from koza.model import Activation
from koza.model.arrays import Floats32, Indices, to_float32

INFINITY_KEY = 0x7F800000
PANEL = 16

# For each type: how a number is spelt, and how many go on a line.
_SPELLINGS: dict[str, tuple[Callable[[Any], str], int]] = {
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


def activation(name: str, function: Activation) -> str:
    return constant("Activation", name, f"Activation::{function.name.lower()}")


def table(type: str, name: str, values: ArrayLike) -> str:
    """A flat array of numbers."""
    spell, per_line = _SPELLINGS.get(type, (str, 16))
    flat = np.ravel(to_float32(values) if type == "float" else values)
    words = list(map(spell, flat.tolist()))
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


def struct(name: str, members: Iterable[str]) -> str:
    body = "\n".join(members).replace("\n", "\n  ")
    return f"struct {name} {{\n  {body}\n}};"


def padded(values: NDArray[Any], filler: int = 0) -> NDArray[Any]:
    """With rows added up to a whole number of panels, so that vectors can be read to the end."""
    rows = np.full((-len(values) % PANEL, *values.shape[1:]), filler, values.dtype)
    return np.concatenate([values, rows])
