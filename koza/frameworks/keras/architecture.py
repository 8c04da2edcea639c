"""From a model's configuration, as Keras 2 or 3 writes it, to one flat chain of layers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from koza.errors import KozaError, naming
from koza.frameworks.keras.config import class_of, require_float, unwrapped
from koza.frameworks.keras.layers import NOT_A_CHAIN, Step, read_step
from koza.spec.fields import Field

MAX_LAYERS = 1000
MAX_NESTING = 16
MAX_WIDTH = 8192
MAX_WEIGHTS = 1 << 26

MODEL_CLASSES = ("Sequential", "Functional", "Model")
SUBCLASSED = (
    "is a subclassed model, whose call() koza cannot see into; build it as a Sequential or a "
    "functional model"
)

Address = tuple[tuple[str, int], ...]
"""The class and the position of each nested model around a layer, and then of the layer."""


@dataclass(frozen=True)
class Placed:
    """A layer in its model."""

    name: str
    address: Address
    is_trainable: bool
    step: Step

    def __str__(self) -> str:
        return f"layer {self.name!r}"


@dataclass(frozen=True)
class Architecture:
    kind: str
    input_shape: tuple[int, ...]  # of one event
    layers: tuple[Placed, ...]
    is_keras_3: bool

    @property
    def weighted(self) -> list[Placed]:
        return [layer for layer in self.layers if layer.step.shapes]

    @classmethod
    def of(cls, model: Field, version: str) -> Self:
        if (kind := class_of(model)) not in MODEL_CLASSES:
            raise KozaError(f"{kind} {SUBCLASSED}")
        entries = list(islice(_flattened(model, ()), MAX_LAYERS + 1))
        if len(entries) > MAX_LAYERS:
            raise KozaError(f"the network exceeds koza's limit of {MAX_LAYERS:,} layers")
        shape = _input_shape(model)
        is_keras_3 = not version.startswith(("1.", "2."))
        if not version:  # an architecture alone may not say, but only Keras 3 has this setting
            is_keras_3 = any(key == "batch_shape" for key, _ in parts_of(model.value))
        layers, n_weights = [], 0
        width, is_flat = math.prod(shape), len(shape) == 1
        for name, address, entry in entries:
            with naming(f"layer {name!r}"):
                if width > MAX_WIDTH:
                    raise KozaError(f"is wider than koza's limit of {MAX_WIDTH:,} units")
                step = read_step(entry, width, is_keras_3)
                is_flat |= address[-1][0] == "Flatten"
                if not is_flat and step.n_weights:
                    raise KozaError(f"takes events of shape {shape}; put a Flatten in front of it")
                if (n_weights := n_weights + step.n_weights) > MAX_WEIGHTS:
                    raise KozaError(f"the network exceeds koza's limit of {MAX_WEIGHTS:,} weights")
            is_trainable = entry["config"].value.get("trainable") is not False
            layers.append(Placed(name, address, is_trainable, step))
            width = step.width
        return cls(kind, shape, tuple(layers), is_keras_3)


def _entries(model: Field) -> list[Field]:
    config = model["config"]
    if isinstance(config.value, list):  # a Sequential before Keras 2.2.3
        return config.items(MAX_LAYERS)
    if "layers" not in config:
        raise KozaError(f"{class_of(model)} {SUBCLASSED}")
    return config["layers"].items(MAX_LAYERS)


def _flattened(model: Field, around: Address) -> Iterator[tuple[str, Address, Field]]:
    if len(around) > MAX_NESTING:
        raise KozaError(f"models are nested deeper than koza's limit of {MAX_NESTING} levels")
    entries = _entries(model)
    names = [entry["config"]["name"].text() if _has_name(entry) else "" for entry in entries]
    if class_of(model) != "Sequential":
        _require_chain(model["config"], entries)
    for position, (name, entry) in enumerate(zip(names, entries, strict=True)):
        kind = class_of(entry)
        address = (*around, (kind, position))
        if name and name in names[:position]:
            raise KozaError(f"layer {name!r} is shared: the model applies it more than once")
        if kind in MODEL_CLASSES:
            yield from _flattened(entry, address)
        elif kind == "InputLayer" and "dtype" in entry["config"]:
            with naming("the input"):
                require_float(entry["config"]["dtype"])
        elif kind != "InputLayer":
            yield name, address, entry


def _has_name(entry: Field) -> bool:
    return isinstance(entry["config"].value, dict) and "name" in entry["config"]


def _require_chain(config: Field, entries: list[Field]) -> None:
    """Each layer of a functional model takes just the one before it, and the last is the output."""
    for entry in entries:
        if len(entry["inbound_nodes"].items()) > 1:
            name = entry["name"].text()
            raise KozaError(f"layer {name!r} is shared: the model applies it more than once")
    for ends in "input", "output":
        if (count := len(_layers_named_in(config[f"{ends}_layers"]))) != 1:
            raise KozaError(f"the model has {count} {ends} layers; {NOT_A_CHAIN}")
    before: list[str] = []
    for entry in entries:
        with naming(f"layer {entry['name'].text()!r} ({class_of(entry)})"):
            sources = _layers_named_in(entry["inbound_nodes"])
            if sources != before:
                raise KozaError(f"takes its input from {sources}; {NOT_A_CHAIN}")
            for node in entry["inbound_nodes"].items():
                _require_plain_call(node)
        before = [entry["name"].text()]
    if _layers_named_in(config["output_layers"]) != before:
        raise KozaError(f"the output is not the last layer; {NOT_A_CHAIN}")


def parts_of(value: Any) -> Iterator[tuple[str, Any]]:
    """Every value within parsed JSON, with the key that it stands under."""
    pending = [("", value)]
    while pending:
        key, part = pending.pop()
        yield key, part
        if isinstance(part, dict):
            pending += part.items()
        elif isinstance(part, list):
            pending += ((key, item) for item in part if isinstance(item, dict | list))


def _layers_named_in(field: Field) -> list[str]:
    """Keras refers to a layer's output as [name, node, tensor], however deep in lists and dicts."""
    names = []
    for _, part in parts_of(field.value):
        match part:
            case [str() as name, int(), int(), *_]:
                names.append(name)
    return sorted(names)


def _require_plain_call(node: Field) -> None:
    """`dropout(x, training=True)` stays random in predict, and a mask changes a softmax."""
    match node.value:
        case {"kwargs": dict() as arguments} | [[_, _, _, dict() as arguments]]:
            for key, value in arguments.items():
                if key in ("training", "mask") and value:
                    raise KozaError(f"is called with {key}={value!r}, which changes its scores")


def _input_shape(model: Field) -> tuple[int, ...]:
    places = [model["config"]] if isinstance(model["config"].value, dict) else []
    places += [model["build_config"]] if model.value.get("build_config") else []
    first = model
    while class_of(first) in MODEL_CLASSES and (entries := _entries(first)):
        first = entries[0]
    for place in first["config"], *places:
        for key in "batch_shape", "batch_input_shape", "build_input_shape", "input_shape":
            if key in place and place[key].value:
                sizes = [size.value for size in unwrapped(place[key]).items(most=32)[1:]]
                if not all(isinstance(size, int) and size > 0 for size in sizes):
                    raise KozaError(f"events of shape {tuple(sizes)} have no fixed size")
                return tuple(sizes)
    raise KozaError("the model is not built: it does not know the shape of its input")
