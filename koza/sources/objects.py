"""Lists fill a model's input of objects, such as the tracks of a deep set, cut or padded."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from koza.errors import KozaError, listing, naming
from koza.model.arrays import Shape
from koza.model.base import Model
from koza.model.expression import Expression
from koza.sources.padding import masked_number

_WITH_PADDING = re.compile(r"Alt\$\((?P<column>.+),(?P<padding>[^,]+)\)")
_NAME = re.compile(r"([\w.]+|`[^`]+`)(\[\])?")
_NOT_FINITE = {"nan": "0/0", "inf": "1/0", "-inf": "-1/0"}


class _Feature(NamedTuple):
    column: str  # an expression
    padding: str  # empty unless it has its own
    type: str


def flattened(model: Model, by_input: Mapping[str, Sequence[Any]]) -> tuple[list[Any], list[str]]:
    """Name each number of a graph's inputs, and give a note on each that is padded by default."""
    shapes = dict(model.input_shapes)
    if shapes.keys() != by_input.keys():
        raise KozaError(
            f"variables= names the inputs {listing(by_input)}, but the model has {listing(shapes)}"
        )
    variables: list[Any] = []
    notes, taken = [], set()
    for name, shape in shapes.items():
        columns, size, padding = by_input[name], math.prod(shape), None
        if len(columns) > 1 and isinstance(columns[-1], Real):
            columns, padding = columns[:-1], float(columns[-1])
        elif len(columns) == size:
            variables += columns
            continue
        with naming(f"input {name!r}"):
            features = [_feature(each) for each in columns]
            order = _order(shape, len(features))
            if padding is None and not all(each.padding for each in features):
                places = range(len(variables), len(variables) + size)
                if (padding := masked_number(model, places, len(features))) is None:
                    notes.append(
                        f"the input {name!r} is padded with 0; if training used another number, "
                        "give that after its columns in variables="
                    )
        lists = _of_one_collection(features)
        for index, place in order:
            own = features[place]
            text = f"Alt$({lists[place]}[{index}],{own.padding or _spelled(padding or 0.0)})"
            while text in taken:  # two inputs may share a feature, but not a variable's name
                text = f"({text})"
            taken.add(text)
            variables.append((text, own.type))
    return variables, notes


def _order(shape: Shape, n_features: int) -> list[tuple[int, int]]:
    """Give the object and the feature of each number of an input."""
    if shape and math.prod(shape[1:]) == n_features:
        return [(index, place) for index in range(shape[0]) for place in range(n_features)]
    if len(shape) == 2 and shape[0] == n_features:  # as PyTorch's convolutions take them
        return [(index, place) for place in range(n_features) for index in range(shape[1])]
    raise KozaError(
        f"has the shape {shape}, but {n_features} columns; name each number, or each feature of "
        "its objects"
    )


def _feature(entry: Any) -> _Feature:
    match entry:
        case str():
            text, letter = entry.strip(), "F"
        case (str() as text, str() as letter):
            pass
        case _:
            raise KozaError(f"a variable is a name, or a name and its type, not {entry!r}")
    padding = ""
    if (found := _WITH_PADDING.fullmatch(text)) and all(map(_is_expression, found.groups())):
        text, padding = found["column"].strip(), found["padding"].strip()
    return _Feature(text if _is_expression(text) else f"`{text}`", padding, letter)


def _of_one_collection(features: Sequence[_Feature]) -> list[str]:
    """Spell the columns so that they take an index, and are refused unless their lengths agree."""
    columns = [each.column for each in features]
    nested = [each for each in columns if "[]" in each]
    first, inner = (nested[0], "[]") if nested else (columns[0], "")
    leading = first if _NAME.fullmatch(first) else f"({first}){inner}"
    return [leading if each == first else f"Each$({first},{each}){inner}" for each in columns]


def _spelled(number: float) -> str:
    return _NOT_FINITE.get(text := repr(number), text.removesuffix(".0"))


def _is_expression(text: str) -> bool:
    try:
        Expression(text)
    except KozaError:
        return False
    return True
