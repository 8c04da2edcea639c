"""TimeDistributed applies one layer or model to each object of an event."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.tensors import (
    NEW_TIME_DISTRIBUTED,
    Mask,
    Tensor,
    UnknownMask,
    mask_by_release,
)
from koza.model.building import input_row, rearrange, reshape
from koza.model.operators import Apply, Constant, Input, Node, Rearrange, Reduce, require_size
from koza.model.traversal import ordered


def time_distributed(inner: Callable[[Tensor], Tensor], x: Tensor, release: Release) -> Tensor:
    count, *shape = x.node.shape
    inner_mask = x.mask and UnknownMask("it enters a TimeDistributed")
    one = inner(Tensor(reshape(input_row(x.node.size // count), tuple(shape)), x.dtype, inner_mask))
    node = _for_each_row(one.node, reshape(x.node, (count, -1)))

    mask: Mask = x.mask
    if release.major >= 3:
        mask = mask_by_release(release, NEW_TIME_DISTRIBUTED, mask, None)
    elif one.mask not in (None, inner_mask) or (mask and len(shape) != 1):
        mask = UnknownMask("it leaves a TimeDistributed")
    return Tensor(node, one.dtype, mask)


def _for_each_row(output: Node, rows: Node) -> Node:
    """Rebuild a graph for all rows at once: each value that is no constant gets a first axis."""
    count = rows.shape[0]
    require_size((count, *output.shape))
    new: dict[Node, Node] = {}
    for node in ordered(output):
        require_size((count, *node.shape))
        operands = tuple(new[each] for each in node.operands)
        match node:
            case Input():
                new[node] = rows
            case Constant():
                new[node] = node
            case Rearrange():
                new[node] = _rearranged(node, operands, count)
            case Reduce():
                new[node] = replace(node, operands=operands, axis=node.axis + 1)
            case Apply():
                aligned = (_with_rank(each, len(node.shape) + 1) for each in operands)
                new[node] = replace(node, operands=tuple(aligned))
            case _:  # the others act on the last axis, or on each element
                new[node] = replace(node, operands=operands)
    if isinstance(output, Constant):
        return rearrange(lambda a: np.broadcast_to(a, (count, *a.shape)), output)
    return new[output]


def _with_rank(x: Node, rank: int) -> Node:
    if isinstance(x, Constant) or len(x.shape) == rank:
        return x
    return reshape(x, (x.shape[0], *[1] * (rank - len(x.shape)), *x.shape[1:]))


def _rearranged(node: Rearrange, operands: tuple[Node, ...], count: int) -> Node:
    def arrange(*parts: NDArray[np.intp]) -> NDArray[np.intp]:
        rows = [
            np.broadcast_to(part.reshape(-1, old.size), (count, old.size))
            for part, old in zip(parts, node.operands, strict=True)
        ]
        return np.hstack(rows)[:, node.index]

    return rearrange(arrange, *operands)
