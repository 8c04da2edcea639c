"""This formats many trees in bulk: their lines hold nothing but numbers."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from koza.formats.tmva.writer.frame import as_stored
from koza.model import Trees
from koza.model.arrays import Floats

_SPLIT, _SIGNAL, _BACKGROUND, _CLOSING = range(4)
_SIDES = "slr"
_DEEPEST_INDENT = 12
_LINES_PER_PIECE = 1 << 15


def tree_lines(trees: Trees, weights: Floats, leaf: Literal["res", "purity"]) -> Iterator[str]:
    """Yield the trees' text in pieces. Leaves hold their value in `leaf`, and its sign in nType.

    Each line is a template for one integer and one float, so that a single `%` fills thousands.
    """
    opening, closing = _line_numbers(trees)
    value = trees.value[:, 0]
    side = np.where(trees.parent < 0, 0, 1 + np.arange(len(value)) - trees.child[trees.parent])
    place = (trees.depth * len(_SIDES) + side) * 4
    first, last = opening[trees.roots] - 1, closing[trees.roots] + 1

    form, integer = np.zeros((2, last[-1] + 1), np.int32)
    number = np.zeros(len(form), np.float32)
    form[closing] = place + _CLOSING
    form[opening] = place + np.select([~trees.is_leaf, value > 0], [_SPLIT, _SIGNAL], _BACKGROUND)
    form[first], form[last] = -2, -1
    integer[opening], integer[first] = trees.feature, np.arange(len(trees))
    number[opening], number[first] = np.where(trees.is_leaf, as_stored(value), trees.cut), weights

    templates = np.array(_templates(int(trees.depth.max()), leaf), object)
    has_numbers = np.zeros(len(form), bool)
    has_numbers[opening] = has_numbers[first] = True
    for start in range(0, len(form), _LINES_PER_PIECE):
        lines = slice(start, start + _LINES_PER_PIECE)
        filled = start + np.flatnonzero(has_numbers[lines])
        fields = np.empty((len(filled), 2), object)
        fields[:, 0], fields[:, 1] = integer[filled], number[filled]
        yield "".join(templates[form[lines]].tolist()) % tuple(fields.ravel().tolist())


def _line_numbers(trees: Trees) -> tuple[NDArray[Any], NDArray[Any]]:
    """Find the first and last line of each node. A tree adds one before and after its root's."""
    levels = [nodes[~trees.is_leaf[nodes]] for nodes in trees.levels()]
    length = np.ones(len(trees.child), np.int64)
    for splits in reversed(levels):
        length[splits] = 2 + length[trees.child[splits]] + length[trees.child[splits] + 1]
    opening = np.empty_like(length)
    opening[trees.roots] = np.cumsum(length[trees.roots] + 2) - length[trees.roots] - 1
    for splits in levels:
        left = trees.child[splits]
        opening[left] = opening[splits] + 1
        opening[left + 1] = opening[left] + length[left]
    return opening, opening + length - 1


def _templates(deepest: int, leaf: str) -> list[str]:
    """List them by depth, side and kind, and then the two lines of a tree itself."""
    values = 'res="%.9g" rms="0" purity="0"' if leaf == "res" else 'res="0" rms="0" purity="%.9g"'
    templates = []
    for depth in range(deepest + 1):
        indent = "  " * (3 + min(depth, _DEEPEST_INDENT))
        for side in _SIDES:
            start = f'{indent}<Node pos="{side}" depth="{depth}" IVar="%d"'
            templates += [
                f'{start} Cut="%.9g" cType="1" res="0" rms="0" purity="0" nType="0">\n',
                f'{start} Cut="0" cType="1" {values} nType="1"/>\n',
                f'{start} Cut="0" cType="1" {values} nType="-1"/>\n',
                f"{indent}</Node>\n",
            ]
    return [
        *templates,
        '    <BinaryTree type="DecisionTree" itree="%d" boostWeight="%.9g">\n',
        "    </BinaryTree>\n",
    ]
