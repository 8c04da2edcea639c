"""These functions put steps in front of a model, and reduce the result to its plainest form."""

from dataclasses import replace

import numpy as np

from koza.model.arrays import Flags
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


def simplify(model: Model) -> Model:
    """Reduce a graph to a `Forest` or a `Network` where that changes no score."""
    if type(model) is not Graph:
        return model
    graph = replace(model, nodes=ordered(join_activations(model.nodes)))
    plain = to_forest(graph) or as_small_forest(graph) or to_network(graph)
    return plain or replace(graph, nodes=ordered(fold_into_dense(graph.nodes)))


def prepend(
    columns: Node, model: Model, *, takes_doubles: bool, takes_nan: Flags | None = None
) -> Graph:
    """Make the graph that gives `model` these columns, which are computed from a raw row.

    `takes_nan` tells for each raw input whether the steps themselves accept NaN; by default all do.
    """
    nodes = ordered(columns)
    [n_inputs] = [node.width for node in nodes if isinstance(node, Input)]
    if isinstance(model, Forest) and not model.missing.takes_nan.any():
        # The source has no score for log(-1), so no cut needs to tell that from log(0).
        columns = rewrite(nodes, within_domain)
    output = model.applied_to(columns)

    # Row i has NaN in input i, and the last row has none.
    is_nan = np.isnan(evaluate(nodes, np.where(np.eye(n_inputs + 1, n_inputs), np.nan, 1.0)))
    is_reached = is_nan[:-1] & ~is_nan[-1]
    accepts = ~(is_reached & ~model.missing.takes_nan).any(axis=1)
    accepts &= True if takes_nan is None else takes_nan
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
