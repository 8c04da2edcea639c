"""Layers hand each other tensors: nodes, with the type and the mask that Keras attaches."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from koza.errors import KozaError
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.releases import Release
from koza.model.operators import Node, apply


@dataclass(frozen=True, eq=False)
class UnknownMask:
    """This stands for a mask that koza cannot follow. It matters only if a layer reads it."""

    cause: str


Mask = Node | UnknownMask | None
"""A mask lacks its tensor's last axis, and is 1 for real objects and 0 for padding."""

# Masks pass through layers differently from each of these releases on.
NEW_MERGING, NEW_MASK_ARGUMENT, NEW_TIME_DISTRIBUTED = MASK_CHANGES = "3.4", "3.11", "3.16"


@dataclass(frozen=True, eq=False)
class Tensor:
    node: Node
    dtype: Literal["float32", "float64", "int", "bool"] = "float32"
    mask: Mask = None

    def known_mask(self) -> Node | None:
        if isinstance(self.mask, UnknownMask):
            raise KozaError(f"reads a mask that koza cannot follow: {self.mask.cause}")
        return self.mask

    def require_unmasked(self) -> None:
        if self.mask is not None:
            raise KozaError("is given a mask, which changes its scores from release to release")


def cast(x: Tensor, dtype: str) -> Tensor:
    match dtype:
        case "float64":
            return replace(x, dtype="float64")
        case "float32":
            node = apply("float32", x.node) if x.dtype == "float64" else x.node
            return Tensor(node, "float32", x.mask)
        case "int" | "int32" | "int64":
            return Tensor(apply("trunc", x.node), "int", x.mask)
        case "bool":
            node = x.node if x.dtype == "bool" else apply("logical_not", apply("equal", x.node, 0))
            return Tensor(node, "bool", x.mask)
    raise KozaError(f"koza does not convert the quantised or rounded dtype {dtype!r}")


def mask_by_release(release: Release, change: str, before: Mask, after: Mask) -> Mask:
    """Choose between the masks that a layer gives before a release of Keras 3 and from it on."""
    if before is not after and release.major == 3 and not release.version:
        return UnknownMask(
            f"Keras {change} changed it, and the file does not state its release; save the model "
            "as a .keras file"
        )
    return after if release.is_at_least(change) else before


LayerFunction = Callable[[Config, Sequence[Tensor]], tuple[Node, Mask]]
NodeFunction = Callable[[Config, Node], Node]


class Kind(NamedTuple):
    """This describes one of Keras's classes of layer."""

    function: LayerFunction
    settings: Collection[str] = ()  # that the function reads, or that act only in training
    roles: Sequence[str] = ()  # of all the weights that it may have, in Keras's order
    switched_off: Sequence[str] = ()  # settings that must be False or 0


def only(inputs: Sequence[Tensor]) -> Tensor:
    if len(inputs) != 1:
        raise KozaError(f"takes one input, but is given {len(inputs)}")
    if not inputs[0].node.shape:
        raise KozaError("takes an input that has an axis beside that of the events")
    return inputs[0]


def keeping_mask(function: NodeFunction, since: str = "1.0") -> LayerFunction:
    def call(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
        x = only(inputs)
        return function(config, x.node), x.mask if config.release.is_at_least(since) else None

    return call


def dropping_mask(function: NodeFunction) -> LayerFunction:
    return lambda config, inputs: (function(config, only(inputs).node), None)
