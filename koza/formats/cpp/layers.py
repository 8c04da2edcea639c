"""The weights of a dense node become the members of a C++ struct."""

import numpy as np

from koza.formats.cpp.source import PANEL, constant, padded, table
from koza.model.arrays import to_float32
from koza.model.operators import Dense


def layer_members(node: Dense, with_float32: bool) -> list[str]:
    n_out, n_in = node.weights.shape
    panels = padded(node.weights).reshape(-1, PANEL, n_in).transpose(0, 2, 1)
    is_float32 = np.array_equal(to_float32(panels), panels)
    members = [
        f"using Shape = LayerShape<{n_in}, {n_out}>;",
        table("double", "bias", padded(node.bias)),
        table("float" if is_float32 else "double", "weights", panels),
    ]
    if with_float32:
        members += [
            table("float", "bias32", padded(node.bias)),
            constant("const float*", "weights32", "weights")
            if is_float32
            else table("float", "weights32", panels),
        ]
    return members
