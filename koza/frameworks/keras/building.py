"""These functions run an architecture on nodes in place of events, which gives koza's graph."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError, naming, refuse_unknown
from koza.frameworks.keras.architecture import (
    Address,
    Architecture,
    InputEntry,
    LayerEntry,
    refuse_unsupported,
)
from koza.frameworks.keras.calls import Link
from koza.frameworks.keras.distributing import time_distributed
from koza.frameworks.keras.layers import KINDS
from koza.frameworks.keras.limits import MAX_VALUES
from koza.frameworks.keras.operator_layers import call_operator
from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.structures import flatten, map_leaves
from koza.frameworks.keras.tensors import (
    NEW_MASK_ARGUMENT,
    Tensor,
    UnknownMask,
    cast,
    mask_by_release,
    only,
)
from koza.model import Missing, Origin
from koza.model.arrays import Shape
from koza.model.building import head_columns, join_heads, split_row
from koza.model.graph import Graph
from koza.model.limits import MAX_INPUTS, MAX_OUTPUTS, MAX_WEIGHTS
from koza.model.operators import Input, Node, Rearrange
from koza.model.rewrites.patterns import round_before_decisions
from koza.model.traversal import ordered
from koza.spec.options import Options

Stored = Mapping[Address, Sequence[NDArray[Any]]]
"""These are the arrays of each layer that has weights, in Keras's order."""


def require_supported(architecture: Architecture, options: Options) -> None:
    """Layers that lead only to heads which the user leaves out may be of any kind."""
    calls = architecture.calls_for(_wanted_heads(architecture, options).values())
    refuse_unsupported(inner for layer, _ in calls for inner in layer.walk())


def to_graph(
    architecture: Architecture, stored: Stored, release: Release, options: Options
) -> tuple[Graph, list[str]]:
    """Give the graph, and the heads that make up its outputs."""
    if sum(array.size for arrays in stored.values() for array in arrays) > MAX_WEIGHTS:
        raise KozaError(f"the network exceeds koza's limit of {MAX_WEIGHTS:,} weights")
    shapes = _input_shapes(architecture, options.shapes or {})
    has_doubles = any(entry.dtype == "float64" for entry in architecture.inputs.values())
    inputs = [
        Tensor(x, "float64" if has_doubles else "float32") for x in split_row(shapes).values()
    ]
    builder, wanted = _Builder(stored, release), _wanted_heads(architecture, options)
    with np.errstate(all="ignore"):
        results = builder.model(architecture, inputs, list(wanted.values()))
    heads = {
        name: x.node
        for name, x in zip(wanted, _tensors(results), strict=True)
        if options.heads or x.dtype != "bool"
    }
    if not 0 < sum(node.size for node in heads.values()) <= MAX_OUTPUTS:
        raise KozaError(f"the model must give from 1 to {MAX_OUTPUTS:,} floating-point outputs")
    output = join_heads(heads)
    if not builder.uses_doubles:
        output = round_before_decisions(ordered(output))
    [first_shape, *others] = shapes.values()
    note = f"the inputs are Keras's {', '.join(map(str, shapes.values()))}, flattened row by row"
    graph = Graph.of(
        output,
        origin=Origin("Keras", release.version, architecture.kind),
        missing=Missing.refused(sum(map(math.prod, shapes.values()))),
        input_shapes=tuple(shapes.items()),
        takes_doubles=has_doubles and _reads_unrounded_input(output),
        output_names=head_columns(list(heads), [x.size for x in heads.values()])
        if len(architecture.heads) > 1
        else (),
        notes=(note,) * (len(first_shape) > 1 or bool(others)),
    )
    return graph, list(heads)


def _wanted_heads(architecture: Architecture, options: Options) -> dict[str, Link]:
    refuse_unknown("head", options.heads or (), architecture.heads)
    return {name: architecture.heads[name] for name in options.heads or architecture.heads}


def _input_shapes(architecture: Architecture, given: Mapping[str, Any]) -> dict[str, Shape]:
    refuse_unknown("input", given, architecture.inputs)
    shapes = {name: _shape(name, x, given.get(name)) for name, x in architecture.inputs.items()}
    if sum(map(math.prod, shapes.values())) > MAX_INPUTS:
        raise KozaError(f"the model exceeds koza's limit of {MAX_INPUTS:,} inputs")
    return shapes


def _shape(name: str, entry: InputEntry, given: Shape | None) -> Shape:
    if entry.shape is None and given is None:
        raise KozaError("the model is not built: it does not know the shape of its input")
    own = tuple(given or () if entry.shape is None else entry.shape)
    shape = given or own
    if len(shape) != len(own) or any(n not in (None, m) for n, m in zip(own, shape, strict=True)):
        raise KozaError(f"shapes= gives {given} for the input {name!r}, whose shape is {own}")
    if len(shape) > 16 or not all(n is None or (type(n) is int and n > 0) for n in shape):
        raise KozaError(f"the input {name!r} has the impossible shape {shape!r:.80}")
    if None in shape:
        example = tuple(40 if size is None else size for size in own)
        raise KozaError(
            f"events of shape {own} have no fixed size; give one, as in "
            f"shapes={{{name!r}: {example}}} (--shapes {name}={'x'.join(map(str, example))})"
        )
    return shape


def _reads_unrounded_input(output: Node) -> bool:
    raw: set[Node] = set()
    for node in ordered(output):
        takes_raw = not raw.isdisjoint(node.operands)
        if isinstance(node, Input) or (takes_raw and isinstance(node, Rearrange)):
            raw.add(node)
        elif takes_raw and node.kind != "float32":
            return True
    return output in raw


def _tensors(values: Any) -> list[Tensor]:
    tensors = flatten(values)
    if not tensors or not all(isinstance(x, Tensor) for x in tensors):
        raise KozaError("a constant stands where koza converts only a tensor of events")
    return tensors


@dataclass
class _Builder:
    stored: Stored
    release: Release
    uses_doubles: bool = False
    _seen: set[Node] = field(default_factory=set)
    _n_values: int = 0

    def model(self, model: Architecture, inputs: Sequence[Tensor], heads: list[Link]) -> list[Any]:
        if len(inputs) != len(model.inputs):
            raise KozaError(f"takes {len(model.inputs)} inputs, but is given {len(inputs)}")
        results: dict[tuple[str, int], list[Any]] = {}
        for (name, entry), x in zip(model.inputs.items(), inputs, strict=True):
            if entry.shape is not None and len(entry.shape) != len(x.node.shape):
                raise KozaError(f"takes events of shape {tuple(entry.shape)}, not {x.node.shape}")
            with naming(f"the input {name!r}"):
                results[entry.layer, 0] = [cast(x, entry.dtype) if entry.dtype else x]

        def value_of(leaf: Any) -> Any:
            if not isinstance(leaf, Link):
                return leaf
            if not 0 <= leaf.tensor < len(given := results[leaf.layer, leaf.call]):
                raise KozaError(f"layer {leaf.layer!r} has no output {leaf.tensor}")
            return given[leaf.tensor]

        for layer, index in model.calls_for(heads):
            with naming(layer):
                args, kwargs = map_leaves(value_of, layer.calls[index])
                results[layer.name, index] = self._call(layer, args, kwargs)
                self._count(results[layer.name, index])
        return list(map(value_of, heads))

    def _call(self, layer: LayerEntry, args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
        if layer.is_operator:
            return call_operator(layer.kind, layer.config.settings, args, kwargs)
        inner = layer.inner
        if "inputs" in kwargs:
            args = [kwargs.pop("inputs"), *args]
        match args, inner:
            case [dict() as by_name], Architecture() if by_name.keys() == inner.inputs.keys():
                args = [by_name[name] for name in inner.inputs]
        inputs = _with_arguments(given := _tensors(args), kwargs)
        if isinstance(inner, Architecture):
            return self.model(inner, inputs, list(inner.heads.values()))
        result = self._distribute(inner, only(inputs)) if inner else self._apply(layer, inputs)
        if self.release.major >= 3 and result.mask and result.mask is inputs[0].mask:
            # At first, Keras 3 handed on the tensor's own mask, and not that of the call.
            mask = mask_by_release(self.release, NEW_MASK_ARGUMENT, given[0].mask, result.mask)
            return [replace(result, mask=mask)]
        return [result]

    def _distribute(self, inner: LayerEntry, x: Tensor) -> Tensor:
        def for_one(one: Tensor) -> Tensor:
            with naming(inner):
                return only(_tensors(self._call(inner, [one], {})))

        return time_distributed(for_one, x, self.release)

    def _apply(self, layer: LayerEntry, inputs: list[Tensor]) -> Tensor:
        arrays = self.stored.get(layer.address, ())
        if len(arrays) != len(layer.roles):
            raise KozaError(
                f"needs the weights {list(layer.roles)}, but {len(arrays)} arrays are stored"
            )
        config = replace(layer.config, arrays=dict(zip(layer.roles, arrays, strict=True)))
        dtype = "float64" if config.dtype == "float64" else "float32"
        node, mask = KINDS[layer.kind].function(config, [cast(x, dtype) for x in inputs])
        if isinstance(mask, Node) and mask.shape != node.shape[:-1]:
            mask = UnknownMask(f"it no longer fits the output of {layer}")
        return Tensor(node, "float64" if dtype == "float64" else "float32", mask)

    def _count(self, results: list[Any]) -> None:
        tensors = [x for x in results if isinstance(x, Tensor)]
        self.uses_doubles |= any(x.dtype == "float64" for x in tensors)
        pending = [x.node for x in tensors]
        while pending:
            if (node := pending.pop()) not in self._seen:
                self._seen.add(node)
                self._n_values += node.size
                pending += node.operands
        if self._n_values > MAX_VALUES:
            raise KozaError(f"the network exceeds koza's limit of {MAX_VALUES:,} values an event")


def _with_arguments(inputs: list[Tensor], kwargs: dict[str, Any]) -> list[Tensor]:
    """`dropout(x, training=True)` stays random in predict. A mask replaces the tensor's own."""
    for key, value in kwargs.items():
        if key != "mask" and value is not None and value is not False:
            raise KozaError(f"is called with {key}={value!r:.80}, which changes its scores")
    masks = flatten(kwargs.get("mask"))
    if all(mask is None for mask in masks):
        return inputs
    if len(masks) != len(inputs):
        raise KozaError(f"is given {len(masks)} masks for {len(inputs)} inputs")

    def with_mask(x: Tensor, mask: Any) -> Tensor:
        if isinstance(mask, Tensor) and (mask.dtype, mask.node.shape) == (
            "bool",
            x.node.shape[:-1],
        ):
            return replace(x, mask=mask.node)
        return replace(x, mask=UnknownMask("mask= must be a condition for each object"))

    return [x if m is None else with_mask(x, m) for x, m in zip(inputs, masks, strict=True)]
