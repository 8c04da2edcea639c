"""These functions run PyTorch's ONNX exporter, and explain its refusals."""

import io
from collections.abc import Sequence
from textwrap import shorten
from typing import Any

import torch

from koza.common.optional import require
from koza.errors import KozaError
from koza.formats.onnx.exported import forbid_negative_indices, name_ends
from koza.frameworks.torch.inputs import Call
from koza.frameworks.torch.outputs import by_name
from koza.frameworks.torch.respelling import fill_by_masks, translations


class FlatModule(torch.nn.Module):  # type: ignore[misc]
    """This takes tensors in order and returns the chosen heads, as an ONNX graph does."""

    def __init__(self, module: Any, call: Call, heads: Sequence[str]) -> None:
        super().__init__()
        self.module, self.call, self.heads, self.training = module, call, heads, False

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        # A module may work in place on what it is given.
        outputs = by_name(self.call.run(self.module, [each.clone() for each in tensors]))
        return tuple(outputs[name] for name in self.heads)


def to_onnx(flat: FlatModule) -> Any:
    require("onnxscript", "torch")
    examples = flat.call.examples()
    _require_repeatable(flat, examples)
    export = _export_script if isinstance(flat.module, torch.jit.ScriptModule) else _export
    try:
        proto = export(flat, examples)
    except Exception as error:  # the exporter's errors have no common base
        raise _refusal(error) from error
    name_ends(proto.graph, [each.name for each in flat.call.inputs], flat.heads)
    return proto


def _export(flat: FlatModule, examples: Any) -> Any:
    # Unlike a trace, this fails at a branch on the data and does not follow one side of it.
    program = torch.export.export(flat, examples, strict=False)
    fill_by_masks(program)
    exported = torch.onnx.export(
        program, optimize=False, verbose=False, custom_translation_table=translations()
    )
    assert exported
    proto = exported.model_proto
    forbid_negative_indices(proto.graph)
    return proto


def _export_script(flat: FlatModule, examples: Any) -> Any:
    """Only the older exporter takes TorchScript. It keeps the branches of a scripted module."""
    onnx = require("onnx", "torch")
    file: Any = io.BytesIO()
    names = [f"input {place}" for place in range(len(examples))]
    traced = torch.jit.trace(flat, examples, check_trace=False)
    torch.onnx.export(traced, examples, file, dynamo=False, input_names=names)
    proto = onnx.ModelProto.FromString(file.getvalue())
    # It leaves out the inputs that no head needs, but they are part of an event.
    del proto.graph.input[:]
    for name, x in zip(names, examples, strict=True):
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.numpy().dtype)
        proto.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    # It writes table[index], which does count from the end, as it writes an embedding.
    forbid_negative_indices(proto.graph, lambda node: node.input[0].endswith(".weight"))
    return proto


def _require_repeatable(flat: FlatModule, examples: Sequence[Any]) -> None:
    first, second = ([x.numpy().tobytes() for x in flat(*examples)] for _ in range(2))
    if first != second:
        raise KozaError(
            "the module gives the same events other scores in each call, even in evaluation "
            "mode; give F.dropout training=self.training, take out other random numbers and "
            "running sums, and call eval() before any export"
        )


def _refusal(error: BaseException) -> KozaError:
    while error.__cause__:
        error = error.__cause__
    if "DataDependent" in type(error).__name__:
        return KozaError(
            "forward() takes a branch or a size from the data, so one graph cannot stand for all "
            "events; use torch.where in place of an if, and multiply by a mask in place of x[mask]"
        )
    return KozaError(f"PyTorch cannot export the module: {shorten(str(error), 300)}")
