"""The rows that trees read are joined in as narrow a type as keeps each event on its side of a cut.

Categorical splits make them hundreds of numbers wide, which tables fill in whole runs.
"""

from collections.abc import Sequence

import numpy as np

from koza.model.arrays import to_float32
from koza.model.operators import Input, Lookup, Node, Rearrange, SumTrees


def type_of_join(node: Node, users: Sequence[Node]) -> str:
    """The type of the caller's inputs is called `Number`."""
    forests = [each for each in users if isinstance(each, SumTrees)]
    if node.kind != "join" or not forests or len(forests) < len(users):
        return "double"
    if all(each.trees.double_cut is None for each in forests):
        return "float"
    return "Number" if all(map(_fits_the_inputs_type, node.operands)) else "double"


def is_copied_whole(part: Node, join: Node, type: str) -> bool:
    """Tell whether a part of a join is one row of a table."""
    is_in_order = isinstance(join, Rearrange) and join.keeps_order
    is_row = isinstance(part, Lookup) and part.operands[0].size == 1
    return type != "double" and is_in_order and is_row


def float_rows(node: Lookup) -> np.ndarray:
    """Give the bits of the table, with a last row of NaN for the numbers outside it."""
    rows = to_float32(node.table).reshape(len(node.table), -1)
    return np.pad(rows, [(0, 1), (0, 0)], constant_values=np.nan).view(np.uint32)


def _fits_the_inputs_type(node: Node) -> bool:
    if isinstance(node, Lookup):
        return np.array_equal(to_float32(node.table), node.table, equal_nan=True)
    is_taken = isinstance(node, Rearrange) and all(map(_fits_the_inputs_type, node.operands))
    return is_taken or isinstance(node, Input)
