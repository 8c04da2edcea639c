"""These layers are dense, look up embeddings, mask, reshape, or act only in training."""

from collections.abc import Sequence

import numpy as np

from koza.frameworks.keras.activations import activated
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.tensors import Kind, Mask, Tensor, dropping_mask, keeping_mask, only
from koza.model.building import dense, lookup, rearrange, reduce, reshape
from koza.model.operators import Node, apply, require_size


def _dense(config: Config, x: Node) -> Node:
    units = config.size("units")
    kernel = config.weight("kernel", (x.shape[-1], units))
    return activated(config, dense(x, kernel.T, config.weight("bias", (units,))))


def _embedding(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    # One index an event needs no axis of its own.
    x = inputs[0].node if len(inputs) == 1 else only(inputs).node
    n_rows, row = config.size("input_dim"), x
    table = config.weight("embeddings", (n_rows, config.size("output_dim")))
    if config.release.major >= 3:  # which counts a negative index from the end
        row = lookup(apply("trunc", x) + n_rows, np.tile(np.arange(n_rows), 2))
    mask = apply("logical_not", apply("equal", x, 0))
    return lookup(row, table), mask if config.get("mask_zero") else None


def _masking(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    x = only(inputs).node
    is_padding = reduce("min", apply("equal", x, config.number("mask_value", 0.0)), [-1])
    mask = apply("logical_not", is_padding)
    return apply("where", reshape(mask, (*mask.shape, 1)), x, 0), mask


def _flatten(config: Config, x: Node) -> Node:
    if config.choice("data_format", "channels_last", "channels_first") == "channels_first":
        x = rearrange(lambda a: np.moveaxis(a, 0, -1), x)
    return reshape(x, -1)


def _reshape(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    x = inputs[0].node if len(inputs) == 1 else only(inputs).node
    return reshape(x, tuple(config.integers("target_shape"))), None


def _permute(config: Config, x: Node) -> Node:
    axes = [axis - 1 for axis in config.sizes("dims", len(x.shape))]
    return rearrange(lambda a: a.transpose(axes), x)


def _repeat_vector(config: Config, x: Node) -> Node:
    require_size(shape := (config.size("n"), *x.shape))
    return rearrange(lambda a: np.broadcast_to(a, shape), x)


def _identity(_: Config, x: Node) -> Node:
    return x


_DROPOUT = Kind(keeping_mask(_identity), {"rate", "noise_shape", "seed", "data_format"})

KINDS = {
    "Dense": Kind(keeping_mask(_dense), {"units", "activation", "use_bias"}, ["kernel", "bias"]),
    "Embedding": Kind(
        _embedding, {"input_dim", "output_dim", "mask_zero", "input_length"}, ["embeddings"]
    ),
    "Masking": Kind(_masking, {"mask_value"}),
    "Flatten": Kind(dropping_mask(_flatten), {"data_format"}),
    "Reshape": Kind(_reshape, {"target_shape"}),
    "Permute": Kind(dropping_mask(_permute), {"dims"}),
    "RepeatVector": Kind(dropping_mask(_repeat_vector), {"n"}),
    "Dropout": _DROPOUT,
    "AlphaDropout": _DROPOUT,
    "GaussianDropout": _DROPOUT,
    "SpatialDropout1D": _DROPOUT,
    "SpatialDropout2D": _DROPOUT,
    "GaussianNoise": Kind(keeping_mask(_identity), {"stddev", "seed"}),
    "ActivityRegularization": Kind(keeping_mask(_identity), {"l1", "l2"}),
    "Identity": Kind(keeping_mask(_identity, since="3.0")),
}
