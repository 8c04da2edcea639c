"""Lists fill a model's input of objects, such as the tracks of a deep set, cut or padded."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from koza.errors import KozaError, listing
from koza.model.base import Model
from koza.model.expression import Expression
from koza.model.operators import Constant, Node
from koza.model.traversal import evaluate, ordered

_WITH_PADDING = re.compile(r"Alt\$\((?P<column>.+),(?P<padding>[^,]+)\)")
_NAME = re.compile(r"([\w.]+|`[^`]+`)(\[\])?")
_TESTS = ("equal", "less", "less_equal", "isnan")
_ONLY_MOVING = ("input", "rearrange", "join", "float32")


def flattened(model: Model, by_input: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Name each number of a graph's inputs. An input of objects has one column a feature."""
    shapes = dict(model.input_shapes)
    if shapes.keys() != by_input.keys():
        raise KozaError(
            f"variables= names the inputs {listing(by_input)}, but the model has {listing(shapes)}"
        )
    names: list[Any] = []
    for name, shape in shapes.items():
        columns, size = by_input[name], math.prod(shape)
        if len(columns) == size:
            names += columns
        elif shape and len(columns) * shape[0] == size:
            features = [_feature(each) for each in columns]
            own = ""
            if not all(padding for _, padding, _ in features):
                own = _padding(model, name, set(range(len(names), len(names) + size)))
            names += [
                (f"Alt$({lists}[{index}],{padding or own})", letter)
                for index in range(shape[0])
                for lists, padding, letter in features
            ]
        else:
            raise KozaError(f"the input {name!r} has the shape {shape}, but {len(columns)} names")
    return names


def _feature(entry: Any) -> tuple[str, str, str]:
    """Give a column in a form that takes an index, its own padding if it has one, and its type."""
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
    if not _is_expression(text):
        return f"`{text}`", padding, letter
    if not _NAME.fullmatch(text):
        text = f"({text})[]" if "[]" in text else f"({text})"
    return text, padding, letter


def _is_expression(text: str) -> bool:
    try:
        Expression(text)
    except KozaError:
        return False
    return True


def _padding(model: Model, name: str, places: set[int]) -> str:
    """Give the number that the model masks in the input at these places of its row, or else 0."""
    masked, suspected = set(), set()
    for kind, number, tested in _tests_of_inputs(model):
        if kind == "equal" and places <= tested:
            masked.add(number)
        elif places & tested and (number != 0 if kind == "equal" else not number >= 0):
            suspected.add(number)
    if len(masked) > 1 or (suspected and not masked):
        raise KozaError(
            f"the model tests its input {name!r} for {listing(sorted(masked | suspected))}, so "
            "koza cannot tell what stood for an absent object in training; give that number with "
            "each column, as in Alt$(trk_pt,-999)"
        )
    return repr(masked.pop()).removesuffix(".0") if masked else "0"


def _tests_of_inputs(model: Model) -> Iterator[tuple[str, float, set[int]]]:
    """Yield each comparison of raw inputs with one number: its kind, that number, their places."""
    row = np.arange(float(model.n_inputs))[None]
    for node in model.nodes:
        if node.kind not in _TESTS:
            continue
        constants = [each.values for each in node.operands if isinstance(each, Constant)]
        numbers = np.unique(constants[0]).tolist() if constants else [math.nan]
        varying: list[Node] = [each for each in node.operands if not isinstance(each, Constant)]
        if len(varying) == len(numbers) == 1:
            nodes = ordered(varying[0])
            if all(each.kind in _ONLY_MOVING for each in nodes):
                yield node.kind, numbers[0], set(evaluate(nodes, row).astype(int).ravel().tolist())
