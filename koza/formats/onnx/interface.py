"""The interface says how a graph's input and output tensors map onto flat rows of events."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from koza.common.optional import require
from koza.errors import KozaError, listing, refuse_unknown
from koza.formats.onnx.limits import MAX_FIXED_BATCH
from koza.formats.onnx.protos import needed, refusing_damage
from koza.model.arrays import Shape
from koza.model.labels import label_text
from koza.model.limits import MAX_INPUTS
from koza.spec.options import Options

_Axes = list[int | None]  # None where the file leaves a size open


class InputTensor(NamedTuple):
    name: str
    dtype: str
    shape: Shape  # of one event
    has_event_axis: bool  # which is then the first


class Interface(NamedTuple):
    inputs: list[InputTensor]
    heads: list[str]
    batch: int | None  # the number of events in a call, if the file fixes it
    classes: tuple[str, ...]  # of a classifier, whose one head has a column for each

    @property
    def width(self) -> int:
        return sum(math.prod(each.shape) for each in self.inputs)

    @property
    def takes_doubles(self) -> bool:
        """Tell whether an input holds numbers that float32 would round."""
        return not all(np.can_cast(each.dtype, np.float32) for each in self.inputs)


def read_interface(graph: Any, options: Options) -> Interface:
    weights = {tensor.name for tensor in graph.initializer}  # old files list them as inputs
    values = {value.name: value for value in graph.input if value.name not in weights}
    if not values or not graph.output:
        raise KozaError("the graph has no inputs or no outputs; the file may be damaged")
    shapes = options.shapes or {}
    refuse_unknown("input", shapes, values)
    declared = {name: _axes(value, shapes.get(name)) for name, value in values.items()}
    inputs = [_input(value, declared, shapes) for value in values.values()]
    heads = _heads(graph, options.heads)
    with refusing_damage():
        classes = _classes(graph, heads)
    interface = Interface(inputs, heads, _batch(inputs, declared), classes)
    if interface.width > MAX_INPUTS:
        raise KozaError(f"an event has {interface.width:,} inputs; koza's limit is {MAX_INPUTS:,}")
    return interface


def numpy_type(code: int) -> np.dtype[Any]:
    """Translate ONNX's number for a type, and refuse those that koza does not compute in."""
    onnx = require("onnx", "onnx")
    name = {code: name for name, code in onnx.TensorProto.DataType.items()}.get(code, "UNDEFINED")
    if name in ("FLOAT", "DOUBLE", "BOOL") or name.endswith(("INT8", "INT16", "INT32", "INT64")):
        return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(code))
    raise KozaError(
        f"values of type {name.lower()} are not supported; "
        "export the model with float32, float64, integer and boolean tensors"
    )


def _axes(value: Any, given: Sequence[int] | None) -> _Axes:
    if not value.type.tensor_type.HasField("shape"):
        return [None] * (2 if given is None else len(given) + 1)
    return [
        axis.dim_value if axis.dim_value > 0 else None for axis in value.type.tensor_type.shape.dim
    ]


def _input(
    value: Any, declared: Mapping[str, _Axes], shapes: Mapping[str, Sequence[int]]
) -> InputTensor:
    name, axes = value.name, declared[value.name]
    dtype = numpy_type(value.type.tensor_type.elem_type).name
    if name in shapes:
        shape = tuple(shapes[name])
        has_event_axis = len(shape) < len(axes)
        own = axes[has_event_axis:]
        if len(own) != len(shape) or any(
            a not in (None, b) for a, b in zip(own, shape, strict=True)
        ):
            raise KozaError(f"shapes= gives {name!r} the shape {shape}, but it has {_text(axes)}")
        return InputTensor(name, dtype, shape, has_event_axis)
    # A lone vector of fixed length holds the variables of one event.
    batches = {None, 1, *(each[0] for each in declared.values() if len(each) > 1)}
    has_event_axis = bool(axes) and axes[0] in batches
    own = axes[has_event_axis:]
    if None in own:
        example = tuple(size or 40 for size in own)
        raise KozaError(
            f"the input {name!r} has the shape {_text(axes)}, with an open axis beside that of the "
            f"events; give the shape of one event, as in shapes={ {name: example} } "
            f"(--shapes {name}={'x'.join(map(str, example))})"
        )
    return InputTensor(name, dtype, tuple(filter(None, own)), has_event_axis)


def _text(axes: _Axes) -> str:
    return f"({', '.join(str(size or '?') for size in axes)})"


def _batch(inputs: Sequence[InputTensor], declared: Mapping[str, _Axes]) -> int | None:
    sizes = {each.name: declared[each.name][0] if each.has_event_axis else 1 for each in inputs}
    fixed = set(filter(None, sizes.values()))
    if len(fixed) > 1:
        raise KozaError(
            f"the inputs differ in their number of events, {sizes}; if they make up one event, "
            "give their whole shapes with shapes= (--shapes)"
        )
    if max(fixed, default=0) > MAX_FIXED_BATCH:
        raise KozaError(
            f"the batch is fixed at {max(fixed):,} events, past koza's limit of "
            f"{MAX_FIXED_BATCH:,}; export the model with an open batch size"
        )
    return max(fixed, default=None)


def _heads(graph: Any, wanted: Sequence[str] | None) -> list[str]:
    names = [value.name for value in graph.output]
    refuse_unknown("head", wanted or (), names)
    if not (heads := wanted or _float_outputs(graph)):
        raise KozaError(
            f"none of the outputs {listing(names)} holds floats; choose with heads= (--heads)"
        )
    return list(heads)


def _float_outputs(graph: Any) -> list[str]:
    kinds = require("onnx", "onnx").TensorProto
    # What ZipMap gives is no tensor, and so counts as undefined.
    floats = (kinds.FLOAT, kinds.DOUBLE, kinds.FLOAT16, kinds.BFLOAT16, kinds.UNDEFINED)
    return [value.name for value in graph.output if value.type.tensor_type.elem_type in floats]


def _classes(graph: Any, heads: list[str]) -> tuple[str, ...]:
    """Find the labels on the operator that gives the scores, or on the way to the label."""
    if heads != _float_outputs(graph) or len(heads) > 1:
        return ()
    onnx = require("onnx", "onnx")
    weights = {tensor.name: tensor for tensor in graph.initializer}
    labels = [value.name for value in graph.output if value.name not in heads]
    last = [node for node in needed(graph.node, heads) if node.op_type not in ("Identity", "Cast")]
    for node in reversed(needed(graph.node, labels) + last[-1:]):
        lists = (each for each in node.attribute if each.name.startswith("classlabels"))
        found = [label for each in lists for label in (*each.ints, *each.strings)]
        if node.op_type == "ArrayFeatureExtractor" and node.input[0] in weights:
            found = onnx.numpy_helper.to_array(weights[node.input[0]]).ravel().tolist()
        if found:
            return tuple(map(label_text, found))
    return ()
