"""A module does not declare its inputs, so these functions work out names, shapes and types."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
import torch

from koza.errors import KozaError, listing, refuse_unknown
from koza.formats.onnx.interface import InputTensor
from koza.frameworks.torch.outputs import by_name
from koza.model.arrays import Shape
from koza.model.limits import MAX_INPUTS
from koza.spec.options import Options

N_EXAMPLES = 3  # several, so that a module which mixes events shows it
_MAX_TRIALS = 3**6  # all types of six inputs


class Call(NamedTuple):
    """This says how a module is called."""

    inputs: list[InputTensor]
    arguments: Callable[[Sequence[Any]], tuple[Sequence[Any], dict[str, Any]]]  # from tensors
    batch: int | None = None  # the number of events, if only one number works

    def examples(self) -> tuple[Any, ...]:
        """Make tensors in which integers are 0 or 1, and so valid as indices and as masks."""
        random, count = np.random.default_rng(0), self.batch or N_EXAMPLES

        def example(dtype: str, shape: Shape) -> Any:
            values = random.uniform(0.1, 0.9, shape)
            flags = np.arange(values.size).reshape(shape) % 2 == 0
            return torch.from_numpy((values if "float" in dtype else flags).astype(dtype))

        return tuple(example(each.dtype, (count, *each.shape)) for each in self.inputs)

    def run(self, module: Any, tensors: Sequence[Any]) -> Any:
        positional, named = self.arguments(tensors)
        return module(*positional, **named)


def call_of_program(program: Any, options: Options) -> Call:
    """Read the call that `torch.export` recorded."""
    nodes = program.graph.find_nodes(op="placeholder")
    specs = program.graph_signature.input_specs
    pairs = zip(nodes, specs, strict=True)
    values = {n.name: n.meta["val"] for n, spec in pairs if spec.kind.name == "USER_INPUT"}
    tensors = {name: x for name, x in values.items() if isinstance(x, torch.Tensor)}
    refuse_unknown("input", shapes := options.shapes or {}, tensors)
    inputs = []
    for name, x in tensors.items():
        shape = tuple(shapes.get(name, x.shape[1:]))
        if x.ndim < 1 or not all(isinstance(size, int) for size in shape):
            raise KozaError(
                f"the input {name!r} needs a first axis of events, and a fixed shape after it; "
                "give open sizes with shapes= (--shapes)"
            )
        inputs.append(InputTensor(name, str(x.dtype).removeprefix("torch."), shape, True))

    def arguments(given: Sequence[Any]) -> Any:
        filled = values | dict(zip(tensors, given, strict=True))
        return program.call_spec.in_spec.unflatten(list(filled.values()))

    fixed = (x.shape[0] for x in tensors.values() if isinstance(x.shape[0], int))
    return Call(inputs, arguments, next(fixed, None))


def call_of_module(module: Any, options: Options) -> Call:
    """Find the first types with which the module runs: floats, and else integers or booleans."""
    parameters = _parameters(module)
    shapes = _shapes(parameters, options)
    if (width := sum(map(math.prod, shapes.values()))) > MAX_INPUTS:
        raise KozaError(f"an event has {width:,} inputs; koza's limit is {MAX_INPUTS:,}")

    def arguments(tensors: Sequence[Any]) -> Any:
        given = dict(zip(shapes, tensors, strict=True))
        leading = (name for name, own in zip(given, parameters, strict=False) if name == own)
        by_place = {*leading} | {name for name in given if name not in parameters}
        by_place -= {name for name, own in parameters.items() if own.kind is own.KEYWORD_ONLY}
        named = {name: x for name, x in given.items() if name not in by_place}
        return [x for name, x in given.items() if name in by_place], named

    def call_with(types: Sequence[str], batch: int | None) -> Call:
        pairs = zip(shapes.items(), types, strict=True)
        return Call([InputTensor(n, t, shape, True) for (n, shape), t in pairs], arguments, batch)

    failures = []
    for batch, types in product((None, 1), islice(_types(module, len(shapes)), _MAX_TRIALS)):
        call = call_with(types, batch)
        try:
            call.run(module, call.examples())
        except Exception as error:  # forward() is the user's code
            failures.append(error)
        else:
            return _with_masks(module, call)
    raise KozaError(
        f"the module fails on events of the shapes {shapes}: {shorten(str(failures[0]), 300)}; "
        "check variables=, or give the shape of one event in each input with shapes= (--shapes)"
    ) from failures[0]


def _parameters(module: Any) -> Mapping[str, inspect.Parameter]:
    """Give the parameters of forward() that have names of their own."""
    if (schema := getattr(module.forward, "schema", None)) is None:
        found = inspect.signature(module.forward).parameters.values()
        return {x.name: x for x in found if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)}
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return {  # of TorchScript
        x.name: inspect.Parameter("x", kind, default=None if x.has_default_value() else empty)
        for x in schema.arguments[1:]
    }


def _shapes(parameters: Mapping[str, inspect.Parameter], options: Options) -> dict[str, Shape]:
    """Give the shape of one event in each input, in the order of forward()."""
    needed = [name for name, each in parameters.items() if each.default is each.empty]
    shapes = {name: tuple(shape) for name, shape in (options.shapes or {}).items()}
    if isinstance(options.variables, Mapping):
        shapes = {name: (len(columns),) for name, columns in options.variables.items()} | shapes
    elif not shapes and options.variables and len(needed) <= 1:
        shapes = {next(iter(parameters), "input"): (len(options.variables),)}
    is_lone = len(shapes) == 1 and len(needed) <= 1 and shapes.keys().isdisjoint(parameters)
    if is_lone or (shapes and not parameters):  # their places settle where they go
        return shapes
    refuse_unknown("input", shapes, parameters)
    if not shapes or not shapes.keys() >= {*needed}:
        example = dict.fromkeys(needed or ["input"], (8,))
        raise KozaError(
            f"a module does not say what it takes as {listing(example)}; name the columns with "
            f"variables=, or give the shape of one event in each input, as in shapes={example}"
        )
    return {name: shapes[name] for name in parameters if name in shapes}


def _types(module: Any, n_inputs: int) -> Iterator[list[str]]:
    """List the inputs' possible types, those with the most floats first."""
    weights = list(module.parameters()) or list(module.buffers())
    is_double = any(each.dtype == torch.float64 for each in weights)
    floats = ["float64" if is_double else "float32"] * n_inputs
    for count in range(n_inputs + 1):
        for places in combinations(range(n_inputs), count):
            for others in product(("int64", "bool"), repeat=count):
                changes = dict(zip(places, others, strict=True))
                yield [changes.get(place, dtype) for place, dtype in enumerate(floats)]


def _with_masks(module: Any, call: Call) -> Call:
    """`~mask` runs on integers too, but is then no negation. Such an input is a boolean."""
    for place, each in enumerate(call.inputs):
        if each.dtype != "int64":
            continue
        inputs = [*call.inputs[:place], each._replace(dtype="bool"), *call.inputs[place + 1 :]]
        other = call._replace(inputs=inputs)
        try:
            first, second = (by_name(x.run(module, x.examples())) for x in (call, other))
        except Exception:  # as above
            continue
        pairs = list(zip(first.values(), second.values(), strict=True))
        if all(a.shape == b.shape for a, b in pairs) and any((a != b).any() for a, b in pairs):
            call = other
    return call
