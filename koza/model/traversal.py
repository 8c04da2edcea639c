"""These functions walk, rewrite and evaluate the nodes that lead to an output."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import Events, Floats
from koza.model.building import rearrange
from koza.model.evaluator.exact import in_double
from koza.model.limits import MAX_GRAPH_NODES
from koza.model.operators import Input, Node, Rearrange, folded


def ordered(output: Node) -> tuple[Node, ...]:
    """List the output and all that it needs, each node after its operands."""
    done: dict[Node, None] = {}
    pending = [output]
    while pending:
        node = pending[-1]
        if node not in done and (open_ := [each for each in node.operands if each not in done]):
            pending += reversed(open_)
        else:
            done[pending.pop()] = None
        if len(done) > MAX_GRAPH_NODES:
            raise KozaError(f"the graph has more than koza's limit of {MAX_GRAPH_NODES:,} nodes")
    return tuple(done)


def count_users(nodes: Sequence[Node]) -> Counter[Node]:
    return Counter(operand for node in nodes for operand in node.operands)


def rewrite(nodes: Sequence[Node], rule: Callable[[Node, Node], Node]) -> Node:
    """Rebuild the last node. `rule` gets each node, and its copy with rewritten operands."""
    new: dict[Node, Node] = {}
    for node in nodes:
        new[node] = rule(node, _with_operands(node, tuple(new[each] for each in node.operands)))
    return new[nodes[-1]]


def _with_operands(node: Node, operands: tuple[Node, ...]) -> Node:
    if operands == node.operands:
        return node
    if isinstance(node, Rearrange):  # which may now merge with an operand, or vanish
        index = node.index
        return rearrange(lambda *parts: np.concatenate(parts, axis=None)[index], *operands)
    return folded(replace(node, operands=operands))


def evaluate_each(nodes: Sequence[Node], events: Events) -> Iterator[tuple[Node, Floats]]:
    """Yield each node with its value, and let go of values that nothing needs any more."""
    users = count_users(nodes)
    values: dict[Node, Floats] = {}
    for node in nodes:
        given = [events] if isinstance(node, Input) else [values[each] for each in node.operands]
        # What follows a switch might magnify the rounding of its networks.
        is_inner_switch = node.kind == "switch" and node is not nodes[-1]
        values[node] = (in_double()(node.evaluate) if is_inner_switch else node.evaluate)(*given)
        for operand in node.operands:
            users[operand] -= 1
            if not users[operand]:
                del values[operand]
        yield node, values[node]


def evaluate(nodes: Sequence[Node], events: Events) -> Floats:
    """Compute the last node, (events, *shape), for rows of the input."""
    with np.errstate(all="ignore"):
        for _, value in evaluate_each(nodes, events):  # noqa: B007
            pass
    return np.broadcast_to(value, (len(events), *nodes[-1].shape))
