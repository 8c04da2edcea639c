"""These rewrites leave a graph with only the nodes that the header's loops and kernels compute."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from koza.formats.cpp.loops import run_length
from koza.model.building import reduce
from koza.model.operators import Apply, Constant, Dense, Node, Rearrange, Reduce, Softmax, apply
from koza.model.traversal import count_users, ordered


def lower(nodes: Sequence[Node]) -> tuple[Node, ...]:
    new: dict[Node, Node] = {}
    users = count_users(nodes)
    for node in nodes:
        operands = tuple(new[each] for each in node.operands)
        # Unlike `rewrite`, this leaves rearrangements apart.
        copy = node if operands == node.operands else replace(node, operands=operands)
        new[node] = _lowered(copy, all(users[each] == 1 for each in node.operands))
    return ordered(new[nodes[-1]])


def _lowered(node: Node, is_only_user: bool) -> Node:
    match node:
        case Softmax(operands=(x,)):
            powers = apply("exp", x - reduce("max", x, [-1], keepdims=True))
            return powers / reduce("sum", powers, [-1], keepdims=True)
        case Apply(function="power", operands=(x, Constant(values=y))) if x.shape == node.shape:
            return apply("square", x) if (y == 2).all() else node
        case Reduce(reduction="sum", operands=(Dense() as layer,)) if is_only_user:
            # A deep set's last layer is linear, so it can take the sum and not each object.
            if node.axis < len(layer.shape) - 1:
                total = replace(node, operands=layer.operands)
                return Dense((total,), layer.weights, layer.shape[node.axis] * layer.bias)
        case Rearrange():
            return _from_distinct(node)
    return node


def _from_distinct(node: Rearrange) -> Node:
    """Make the windows of a convolution a view of one value, which holds their padding too.

    A window is then read where it lies, in runs of channels, and is never copied.
    """
    index = node.index.ravel()
    sizes = [each.size for each in node.operands]
    is_filler = [isinstance(each, Constant) and each.size == 1 for each in node.operands]
    is_padding = np.repeat(is_filler, sizes)[index]
    is_used = np.bincount(index, minlength=sum(sizes)) > 0
    is_repeated = np.bincount(index[~is_padding], minlength=1).max() > 1
    if not is_repeated or (len(sizes) == 1 and is_used.all()):
        return node
    run = run_length(np.diff(index) == ~is_padding[1:], node.shape[-1])
    copies = is_used * np.repeat(np.where(is_filler, run, 1), sizes)
    distinct = Rearrange(node.operands, np.repeat(np.arange(len(copies)), copies))
    places = (np.cumsum(copies) - copies)[index] + is_padding * (np.arange(len(index)) % run)
    return Rearrange((distinct,), places.reshape(node.shape))
