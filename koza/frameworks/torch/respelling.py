"""The exporter writes some steps wrongly or in a roundabout way, so koza spells them for it."""

import math
from typing import Any

import torch

from koza.common.optional import require

_ATEN = torch.ops.aten
_UNSEEN_THRESHOLD = 20  # above which a softplus is its argument, in float32


def fill_by_masks(program: Any) -> None:
    """Turn `x[mask] = 0` into `masked_fill_`, which needs no list whose length the data decide."""
    graph = program.graph
    for node in graph.find_nodes(op="call_function", target=_ATEN.index_put_.default):
        match node.args:
            case (x, [torch.fx.Node() as mask], value) if not node.kwargs:
                whole, flags, filler = (each.meta["val"] for each in (x, mask, value))
                if flags.dtype != torch.bool or filler.ndim:
                    continue
                shape = [*flags.shape, *[1] * (whole.ndim - flags.ndim)]
                with graph.inserting_before(node):
                    aligned = graph.call_function(_ATEN.reshape.default, (mask, shape))
                node.target, node.args = _ATEN.masked_fill_.Tensor, (x, aligned, value)
    program.graph_module.recompile()


def translations() -> dict[Any, Any]:
    """Map PyTorch's operators to the functions that write them in ONNX."""
    usual = require("onnxscript.function_libs.torch_lib.ops.nn", "torch").aten_softplus
    op = require("onnxscript", "torch").opset18

    def softplus(x: Any, beta: float = 1, threshold: float = _UNSEEN_THRESHOLD) -> Any:
        """A `Network` can hold only the plain one."""
        is_plain = beta == 1 and threshold >= _UNSEEN_THRESHOLD
        return op.Softplus(x) if is_plain else usual(x, beta, threshold)

    def remainder(x: Any, y: Any) -> Any:
        """The exporter floors a rounded quotient, and so may be a whole period off."""
        return op.Mod(x, y)

    def floor_divide(x: Any, y: Any) -> Any:
        return op.Round(op.Div(op.Sub(x, op.Mod(x, y)), y))

    def has_minus(x: Any) -> Any:
        return op.Less(op.Add(x, op.Reciprocal(x)), 0.0)  # also for -0

    def atan2(y: Any, x: Any) -> Any:
        """The exporter gives -pi on the negative axis, and 0 for NaN."""
        angle = op.Atan(op.Div(y, op.Where(op.And(op.Equal(y, 0.0), op.Equal(x, 0.0)), 1.0, x)))
        turned = op.Where(has_minus(y), op.Sub(angle, math.pi), op.Add(angle, math.pi))
        return op.Where(has_minus(x), turned, angle)

    return {
        _ATEN.softplus.default: softplus,
        _ATEN.remainder.Scalar: remainder,
        _ATEN.remainder.Tensor: remainder,
        _ATEN.floor_divide.default: floor_divide,
        _ATEN.atan2.default: atan2,
    }
