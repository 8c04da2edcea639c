"""These layers convolve, pool, pad, crop and repeat along one or two axes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from koza.errors import KozaError
from koza.frameworks.keras.activations import activated
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.tensors import Kind, Mask, Tensor, dropping_mask, only
from koza.model.arrays import Floats, Shape
from koza.model.building import convolve, dense, pad, rearrange, reduce, reshape, windows
from koza.model.operators import Node, as_node, require_size

SpatialFunction = Callable[[Config, Node, int], Node]
"""This takes (*axes, channels), and the number of those axes."""


def _in_either_order(function: SpatialFunction, rank: int, config: Config, x: Node) -> Node:
    if len(x.shape) != rank + 1:
        raise KozaError(f"takes events of {rank + 1} axes, not of shape {x.shape}")
    if config.choice("data_format", "channels_last", "channels_first") == "channels_last":
        return function(config, x, rank)
    result = function(config, rearrange(lambda a: np.moveaxis(a, 0, -1), x), rank)
    return rearrange(lambda a: np.moveaxis(a, -1, 0), result)


def _padding(config: Config, shape: Shape, spans: Shape, strides: Shape) -> list[tuple[int, int]]:
    padding = config.choice("padding", "valid", "same", "causal")
    widths = []
    for size, span, stride in zip(shape, spans, strides, strict=False):
        total = max(span - 1 - (size - 1) % stride, 0) if padding == "same" else 0
        widths.append((span - 1, 0) if padding == "causal" else (total // 2, total - total // 2))
    require_size(tuple(size + sum(pair) for size, pair in zip(shape, widths, strict=False)))
    return [*widths, (0, 0)]


def _convolved(config: Config, x: Node, kernel: Floats, bias: Floats, groups: int) -> Node:
    taps = kernel.shape[:-2]
    if config.release.is_theano and max(taps) > 1:
        raise KozaError("was trained with Theano, which mirrors kernels; koza follows TensorFlow")
    strides = config.sizes("strides", len(taps), 1)
    dilations = config.sizes("dilation_rate", len(taps), 1)
    spans = tuple((n - 1) * step + 1 for n, step in zip(taps, dilations, strict=True))
    padded = pad(x, _padding(config, x.shape, spans, strides))
    return convolve(padded, kernel, bias, strides, dilations, groups)


def _convolution(config: Config, x: Node, rank: int) -> Node:
    filters, groups = config.size("filters"), config.size("groups", 1)
    shape = (*config.sizes("kernel_size", rank), x.shape[-1] // groups, filters)
    kernel = config.weight("kernel", shape)
    return _convolved(config, x, kernel, config.weight("bias", (filters,)), groups)


def _depthwise(config: Config, x: Node, rank: int, has_bias: bool = True) -> Node:
    taps, channels = config.sizes("kernel_size", rank), x.shape[-1]
    kernel = config.weight("depthwise_kernel", (*taps, channels, config.size("depth_multiplier")))
    kernel = kernel.reshape(*taps, 1, -1)
    bias = config.weight("bias", kernel.shape[-1:]) if has_bias else np.zeros(())
    return _convolved(config, x, kernel, bias, channels)


def _separable(config: Config, x: Node, rank: int) -> Node:
    x, filters = _depthwise(config, x, rank, has_bias=False), config.size("filters")
    kernel = config.weight("pointwise_kernel", (*[1] * rank, x.shape[-1], filters))
    return dense(x, kernel.reshape(-1, filters).T, config.weight("bias", (filters,)))


def _pooling(is_average: bool, config: Config, x: Node, rank: int) -> Node:
    size = config.sizes("pool_size", rank)
    strides = config.sizes("strides", rank, size)
    widths = _padding(config, x.shape, size, strides)
    if config.release.is_theano and config.choice("padding", "valid", "same") == "same":
        raise KozaError("was trained with Theano, which pads differently; koza follows TensorFlow")
    pools = partial(windows, size=size, strides=strides, dilations=(1,) * rank)
    if not is_average:  # a copy of the edge never changes a maximum
        return reduce("max", pools(rearrange(lambda a: np.pad(a, widths, "edge"), x)), [-2])
    ones = as_node(np.ones((*x.shape[:-1], 1)))
    total, count = (reduce("sum", pools(pad(each, widths)), [-2]) for each in (x, ones))
    return total / count


def _global_pooling(is_average: bool, config: Config, x: Node, rank: int) -> Node:
    return reduce("mean" if is_average else "max", x, range(rank), bool(config.get("keepdims")))


def _average_over_objects(config: Config, inputs: Sequence[Tensor]) -> tuple[Node, Mask]:
    """GlobalAveragePooling1D alone among the poolings leaves masked objects out."""
    x = only(inputs)
    if (mask := x.known_mask()) is None:
        return _in_either_order(partial(_global_pooling, True), 1, config, x.node), None
    if len(x.node.shape) != 2 or not config.release.is_at_least("2.2.3"):
        x.require_unmasked()
    config.choice("data_format", "channels_last")
    total = reduce("sum", x.node * reshape(mask, (-1, 1)), [0], bool(config.get("keepdims")))
    return total / reduce("sum", mask, [0]), None


def _ends(config: Config, key: str, rank: int) -> list[tuple[int, int]]:
    sizes = config.sizes(key, 2 * rank, least=0)
    return list(zip(sizes[::2], sizes[1::2], strict=True))


def _zero_padding(config: Config, x: Node, rank: int) -> Node:
    return pad(x, [*_ends(config, "padding", rank), (0, 0)])


def _cropping(config: Config, x: Node, rank: int) -> Node:
    kept = tuple(slice(first, -last or None) for first, last in _ends(config, "cropping", rank))
    return rearrange(lambda a: a[kept], x)


def _up_sampling(config: Config, x: Node, rank: int) -> Node:
    config.choice("interpolation", "nearest")
    pairs = list(zip(x.shape, config.sizes("size", rank), strict=False))
    require_size((*(size * times for size, times in pairs), x.shape[-1]))
    index = np.ix_(*(np.arange(size).repeat(times) for size, times in pairs))
    return rearrange(lambda a: a[index], x)


def _kind(function: SpatialFunction, rank: int, settings: set[str], *roles: str) -> Kind:
    def call(config: Config, x: Node) -> Node:
        return activated(config, _in_either_order(function, rank, config, x))

    return Kind(dropping_mask(call), {"data_format", *settings}, roles)


_POOL = {"pool_size", "strides", "padding"}
_CONV = {"kernel_size", "strides", "padding", "dilation_rate", "groups", "activation", "use_bias"}
_DEPTH = {*_CONV, "depth_multiplier"}


def _kinds(n: int) -> dict[str, Kind]:
    return {
        f"Conv{n}D": _kind(_convolution, n, {*_CONV, "filters"}, "kernel", "bias"),
        f"DepthwiseConv{n}D": _kind(_depthwise, n, _DEPTH, "depthwise_kernel", "bias"),
        f"SeparableConv{n}D": _kind(
            _separable, n, {*_DEPTH, "filters"}, "depthwise_kernel", "pointwise_kernel", "bias"
        ),
        f"MaxPooling{n}D": _kind(partial(_pooling, False), n, _POOL),
        f"AveragePooling{n}D": _kind(partial(_pooling, True), n, _POOL),
        f"GlobalMaxPooling{n}D": _kind(partial(_global_pooling, False), n, {"keepdims"}),
        f"GlobalAveragePooling{n}D": _kind(partial(_global_pooling, True), n, {"keepdims"}),
        f"ZeroPadding{n}D": _kind(_zero_padding, n, {"padding"}),
        f"Cropping{n}D": _kind(_cropping, n, {"cropping"}),
        f"UpSampling{n}D": _kind(_up_sampling, n, {"size", "interpolation"}),
    }


KINDS = {
    **_kinds(1),
    **_kinds(2),
    "GlobalAveragePooling1D": Kind(_average_over_objects, {"data_format", "keepdims"}),
}
