"""These layers join several tensors, and their masks."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from koza.errors import KozaError
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.tensors import (
    NEW_MERGING,
    Kind,
    Mask,
    Tensor,
    UnknownMask,
    mask_by_release,
)
from koza.model.building import concatenate, reshape
from koza.model.operators import Node, apply, as_node


def _combine(function: str, nodes: Sequence[Node]) -> Node:
    """A tensor of fewer axes gets further ones in front, which is how nodes broadcast too."""
    return reduce(partial(apply, function), nodes)


def _combine_masks(function: str, masks: Sequence[Mask]) -> Mask:
    present = list(dict.fromkeys(mask for mask in masks if mask is not None))
    if len(present) == 1 or not present:
        return next(iter(present), None)
    nodes = [mask for mask in present if isinstance(mask, Node)]
    unknown = [mask for mask in present if isinstance(mask, UnknownMask)]
    return unknown[0] if unknown else _combine(function, nodes)


def _merged_mask(config: Config, inputs: Sequence[Tensor], if_one_lacks: Mask = None) -> Mask:
    """Keras 2 wants an object to be real in all inputs, and Keras 3 in one."""
    masks = [x.mask for x in inputs]
    if config.release.major < 3 or not any(masks):
        return _combine_masks("logical_and", masks)
    either = if_one_lacks if None in masks else _combine_masks("logical_or", masks)
    return mask_by_release(config.release, NEW_MERGING, None, either)


def _reads_masks(config: Config, inputs: Sequence[Tensor]) -> bool:
    """Tell whether Multiply, Maximum and Minimum leave masked objects out."""
    masks = (mask_by_release(config.release, NEW_MERGING, None, x.mask) for x in inputs)
    return any(Tensor(x.node, mask=m).known_mask() for x, m in zip(inputs, masks, strict=True))


def _elementwise(function: str, config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    if function in ("maximum", "minimum") and _reads_masks(config, inputs):
        raise KozaError(f"koza does not convert the {function} of masked tensors")
    return _combine(function, [x.node for x in inputs]), _merged_mask(config, inputs)


def _average(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    total, mask = _elementwise("add", config, inputs)
    return total / len(inputs), mask


def _multiply(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    product, mask = _elementwise("multiply", config, inputs)
    if not _reads_masks(config, inputs):
        return product, mask
    if any(x.mask and len(x.node.shape) < len(product.shape) for x in inputs):
        raise KozaError("koza does not convert the product of a masked tensor of fewer axes")
    product = _combine("multiply", [_filled(x.node, x.known_mask(), 1) for x in inputs])
    return _filled(product, Tensor(product, mask=mask).known_mask(), 0), mask


def _filled(x: Node, mask: Node | None, filler: float) -> Node:
    return x if mask is None else apply("where", reshape(mask, (*mask.shape, 1)), x, filler)


def _concatenate(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    if len(axes := config.axes("axis", inputs[0].node.shape)) != 1:
        config.refuse("axis")
    joined = concatenate([x.node for x in inputs], axes[0])
    if axes[0] == len(joined.shape) - 1:
        return joined, _merged_mask(config, inputs, as_node(np.ones(joined.shape[:-1])))
    unknown = [x.mask for x in inputs if isinstance(x.mask, UnknownMask)]
    if unknown or not any(x.mask for x in inputs):
        return joined, next(iter(unknown), None)
    masks = [x.known_mask() or np.ones(x.node.shape[:-1]) for x in inputs]
    mask = concatenate(masks, axes[0])
    before = mask if config.release.major < 3 else None
    return joined, mask_by_release(config.release, NEW_MERGING, before, mask)


KINDS = {
    "Add": Kind(partial(_elementwise, "add")),
    "Subtract": Kind(partial(_elementwise, "subtract")),
    "Maximum": Kind(partial(_elementwise, "maximum")),
    "Minimum": Kind(partial(_elementwise, "minimum")),
    "Multiply": Kind(_multiply),
    "Average": Kind(_average),
    "Concatenate": Kind(_concatenate, {"axis"}),
}
