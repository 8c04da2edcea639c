"""These functions put steps in front of a model, and reduce the result to its plainest form."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from koza.model.arrays import Flags, Floats
from koza.model.base import Model
from koza.model.forest import Forest
from koza.model.graph import Graph
from koza.model.missing import Missing
from koza.model.operators import Input, Node
from koza.model.rewrites.categories import as_small_forest
from koza.model.rewrites.chains import to_network
from koza.model.rewrites.forests import to_forest, within_domain
from koza.model.rewrites.patterns import fold_into_dense, join_activations
from koza.model.traversal import evaluate, ordered, rewrite

_VALUES_PER_BLOCK = 1 << 20


def simplify(model: Model) -> Model:
    """Reduce a graph to a `Forest` or a `Network` where that changes no score."""
    if type(model) is not Graph:
        return model
    graph = replace(model, nodes=ordered(join_activations(model.nodes)))
    plain = to_forest(graph) or as_small_forest(graph) or to_network(graph)
    return plain or replace(graph, nodes=ordered(fold_into_dense(graph.nodes)))


def prepend(columns: Node, model: Model, *, takes_doubles: bool) -> Graph:
    """Make the graph that gives `model` these columns, which are computed from a raw row."""
    nodes = ordered(columns)
    [n_inputs] = [node.width for node in nodes if isinstance(node, Input)]
    if isinstance(model, Forest) and not model.missing.takes_nan.any():
        # The source has no score for log(-1), so no cut needs to tell that from log(0).
        columns = rewrite(nodes, within_domain)
    output = model.applied_to(columns)

    accepts = inputs_that_take_nan(
        lambda events: np.isnan(evaluate(nodes, events)) & ~model.missing.takes_nan, n_inputs
    )
    is_filling = accepts.any() and any(node.kind == "fill" for node in nodes)
    missing = replace(
        Missing.refused(n_inputs),
        takes_nan=accepts,
        learned=model.missing.learned or bool(is_filling),
        may_have_learned=model.missing.may_have_learned,
        sentinel_unknown=model.missing.sentinel_unknown,
    )
    return Graph.like(
        model,
        output,
        missing=missing,
        takes_doubles=takes_doubles,
        rounds_integer_arrays=False,
        inputs=(),
        input_shapes=(),
        reference=None,
    )


def inputs_that_take_nan(refused: Callable[[Floats], Flags], n_inputs: int) -> Flags:
    """Put NaN into each input in turn. `refused` flags the values that have no score, by event."""
    inputs, size = np.arange(n_inputs), max(_VALUES_PER_BLOCK // n_inputs, 1)
    anyway = refused(np.ones((1, n_inputs)))
    blocks = (inputs[first : first + size, None] == inputs for first in range(0, n_inputs, size))
    return np.concatenate(
        [~(refused(np.where(is_nan, np.nan, 1.0)) & ~anyway).any(axis=1) for is_nan in blocks]
    )
