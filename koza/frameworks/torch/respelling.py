"""The exporter writes two common steps in a roundabout way, so koza spells them for it."""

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
    """Write a plain softplus as one operator, so that a `Network` can hold it."""
    usual = require("onnxscript.function_libs.torch_lib.ops.nn", "torch").aten_softplus
    operators = require("onnxscript", "torch").opset18

    def softplus(x: Any, beta: float = 1, threshold: float = _UNSEEN_THRESHOLD) -> Any:
        is_plain = beta == 1 and threshold >= _UNSEEN_THRESHOLD
        return operators.Softplus(x) if is_plain else usual(x, beta, threshold)

    return {_ATEN.softplus.default: softplus}
