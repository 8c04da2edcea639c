"""A functional model lists, for each layer, the arguments of each call of it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from koza.errors import KozaError
from koza.frameworks.keras.structures import decoded, flatten, map_leaves
from koza.spec.fields import Field


@dataclass(frozen=True)
class Link:
    """A link stands for one of the tensors that one call of a layer gives."""

    layer: str
    call: int = 0
    tensor: int = 0


class Call(NamedTuple):
    args: list[Any]
    kwargs: dict[str, Any]

    @property
    def links(self) -> list[Link]:
        return [leaf for leaf in flatten(self) if isinstance(leaf, Link)]


def read_call(node: Field) -> Call:
    match value := decoded(node.value):
        case {"args": list() as args, "kwargs": dict() as kwargs}:  # Keras 3
            return Call(with_links(args), with_links(kwargs))
    # Before, each tensor of the first argument comes with a copy of all the other arguments.
    items = [value] if _is_tensor(value) else value.values() if isinstance(value, dict) else value
    if not isinstance(value, list | dict) or not value or not all(map(_is_tensor, items)):
        node.refuse("must list the tensors that the layer takes")
    return Call([with_links(value)], with_links(dict(*next(iter(items))[3:])))


def _is_tensor(value: Any) -> bool:
    match value:
        case [str(), int(), _] | [str(), int(), _, dict()]:
            return True
    return False


def with_links(value: Any) -> Any:
    match value:
        case ["_CONSTANT_VALUE", -1, constant, *_]:
            return constant
        case [str() as layer, int() as call, int() as tensor, *_] | {
            "config": {"keras_history": [str() as layer, int() as call, int() as tensor]}
        }:
            return Link(layer, call, tensor)
        case dict():
            return {key: with_links(item) for key, item in value.items()}
        case list():
            return list(map(with_links, value))
    return value


def counted_from_zero(value: Any, n_calls: Mapping[str, int]) -> Any:
    """Renumber all of a model's links, since releases differ on a nested model's first number."""
    numbers = defaultdict(set)
    for link in flatten(value):
        if isinstance(link, Link):
            numbers[link.layer].add(link.call)
    for layer, used in numbers.items():
        if layer not in n_calls:
            raise KozaError(f"the layer {layer!r} is used, but the model does not hold it")
        if n_calls[layer] != 1 and not n_calls[layer] == len(used) == max(used) - min(used) + 1:
            raise KozaError(f"the file does not tell the calls of layer {layer!r} apart")

    def renumbered(leaf: Any) -> Any:
        if not isinstance(leaf, Link):
            return leaf
        call = 0 if n_calls[leaf.layer] == 1 else leaf.call - min(numbers[leaf.layer])
        return replace(leaf, call=call)

    return map_leaves(renumbered, value)
