"""These operators make constants, do shape arithmetic, and move elements by fixed rules."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.formats.onnx.reader.operation import Operation, Operator, Tensor, move, tensor
from koza.model.operators import require_size


def _require_room(shape: Any) -> None:
    require_size(tuple(max(int(size), 1) for size in shape))


def _constant(op: Operation) -> Tensor:
    [(name, value)] = op.attributes.items()
    types = {"value": None, "value_int": np.int64, "value_float": np.float32}
    return tensor(value, types[name.removesuffix("s")])


def _constant_of_shape(op: Operation) -> Tensor:
    _require_room(shape := op.get("shape", position=0))
    return tensor(np.full(shape, op.get("value", np.float32(0)).reshape(())))


def _shape(op: Operation) -> Tensor:
    return tensor(op[0].shape[op.get("start") : op.get("end")], np.int64)


def _range(op: Operation) -> NDArray[Any]:
    start, limit, step = (op.constant(i, "range").item() for i in range(3))
    _require_room([count := math.ceil((limit - start) / step)])
    return start + step * np.arange(count)


def _reshape(op: Operation) -> Tensor:
    asked, own = op.get("shape", position=1), op[0].shape
    shape = [own[i] if n == 0 and not op.get("allowzero") else n for i, n in enumerate(asked)]
    return move(lambda a: a.reshape(shape), op[0])


def _flatten(op: Operation) -> Tensor:
    rows = math.prod(op[0].shape[: op.get("axis", 1)])
    return move(lambda a: a.reshape(rows, -1), op[0])


def _squeeze(op: Operation) -> Tensor:
    return move(lambda a: a.squeeze(tuple(op.get("axes", (), 1)) or None), op[0])


def _unsqueeze(op: Operation) -> Tensor:
    return move(lambda a: np.expand_dims(a, op.get("axes", position=1)), op[0])


def _concat(op: Operation) -> Tensor:
    parts = [each for each in op.tensors if 0 not in each.shape] or op.tensors
    _require_room([sum(math.prod(each.shape) for each in parts)])
    return move(lambda *arrays: np.concatenate(arrays, op.get("axis")), *parts)


def _split(op: Operation) -> list[Tensor]:
    axis = op.axis(0)
    length = op[0].shape[axis]
    sizes = op.get("split", position=1) or [-(-length // op.n_outputs)] * op.n_outputs
    parts = np.split(np.arange(length), np.cumsum(sizes)[:-1])
    return [_take(op[0], part, axis) for part in parts]


def _slice(op: Operation) -> Tensor:
    starts, ends = op.get("starts", position=1), op.get("ends", position=2)
    axes, steps = op.get("axes", range(len(starts)), 3), op.get("steps", [1] * len(starts), 4)
    x = op[0]
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        length = x.shape[axis]
        # Going backwards from before the first element, Python gives nothing and ONNX that one.
        x = _take(x, np.arange(length)[max(start, -length) : end : step], axis)
    return x


def _take(x: Tensor, index: NDArray[Any], axis: int) -> Tensor:
    if not index.size:
        x = tensor(np.broadcast_to(0, x.shape), x.dtype)  # a node cannot be empty
    return move(lambda a: a.take(index, axis), x)


def _expand(op: Operation) -> Tensor:
    _require_room(shape := np.broadcast_shapes(op[0].shape, op.get("shape", position=1)))
    return move(lambda a: np.broadcast_to(a, shape), op[0])


def _tile(op: Operation) -> Tensor:
    repeats = op.get("repeats", position=1)
    _require_room([*op[0].shape, *repeats])
    return move(lambda a: np.tile(a, repeats), op[0])


def _pad(op: Operation) -> Tensor:
    x, mode = op[0], op.get("mode", "constant")
    widths = np.zeros((len(x.shape), 2), int)
    widths[op.get("axes", slice(None), 3)] = np.reshape(op.get("pads", position=1), (2, -1)).T
    _require_room(widths.clip(0).sum(axis=1) + x.shape)
    kept = tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in widths)
    if mode != "constant":
        return move(lambda a: np.pad(a[kept], widths.clip(0), mode), x)
    filler = op.optional(2) or tensor(op.get("value", 0), x.dtype)
    return move(lambda a, b: np.pad(a[kept], widths.clip(0), constant_values=b.item()), x, filler)


def _triangle(op: Operation) -> Tensor:
    cut = np.triu if op.get("upper", 1) else np.tril
    is_kept = cut(np.ones(op[0].shape[-2:], bool), op.get("k", 0, 1))
    return move(lambda a, zero: np.where(is_kept, a, zero), op[0], tensor(0, op[0].dtype))


def _resize(op: Operation) -> Tensor:
    """Repeat each element a whole number of times, as layers for upsampling do."""
    x, rank = op[0], len(op[0].shape)
    axes = op.get("axes", range(rank))
    factors = op.get("scales", position=1 if op.opset < 11 else 2) or [
        size / x.shape[axis] for axis, size in zip(axes, op.get("sizes", (), 3), strict=True)
    ]
    placing = op.get("coordinate_transformation_mode", "half_pixel")
    rounding = op.get("nearest_mode", "round_prefer_floor")
    is_repeat = (
        op.opset < 11
        or (placing in ("asymmetric", "tf_half_pixel_for_nn") and rounding == "floor")
        or (placing in ("half_pixel", "pytorch_half_pixel") and rounding.startswith("round"))
    )
    is_plain = op.get("keep_aspect_ratio_policy", "stretch") == "stretch" and is_repeat
    if op.get("mode", "nearest") != "nearest" or not is_plain or any(f % 1 for f in factors):
        raise KozaError("koza resizes only by repeating each element a whole number of times")
    _require_room([*x.shape, *factors])
    for axis, factor in zip(axes, factors, strict=True):
        x = _take(x, np.arange(x.shape[axis]).repeat(int(factor)), axis)
    return x


OPERATORS: dict[str, Operator] = {
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Shape": _shape,
    "Size": lambda op: tensor(math.prod(op[0].shape), np.int64),
    "Range": _range,
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Transpose": lambda op: move(lambda a: a.transpose(op.get("perm")), op[0]),
    "Concat": _concat,
    "Split": _split,
    "Slice": _slice,
    "Expand": _expand,
    "Tile": _tile,
    "Pad": _pad,
    "Trilu": _triangle,
    "Resize": _resize,
    "Upsample": _resize,
}
