"""Keras's own predict is the reference for a converted model."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from koza.frameworks.keras.architecture import Architecture
from koza.frameworks.keras.structures import flatten, map_leaves
from koza.model import Scorer
from koza.model.arrays import Events, Flags, Scores
from koza.model.graph import Graph
from koza.model.operators import Lookup
from koza.model.traversal import evaluate_each

_VALUES_PER_BATCH = 1 << 22


def keras_scorer(
    model: Any, version: str, architecture: Architecture, graph: Graph, heads: Sequence[str]
) -> Scorer:
    shapes = dict(graph.input_shapes)
    starts = np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1]
    batch_size = min(max(_VALUES_PER_BATCH // max(node.size for node in graph.nodes), 1), 4096)

    # predict() rounds doubles to Keras's global floatx, whatever the model's own type.
    run = partial(model.predict, batch_size=batch_size, verbose=0)
    if graph.takes_doubles:
        run = model if version.startswith("2.") else model.predict_on_batch

    def predict(events: Events) -> Scores:
        parts = zip(shapes.items(), np.split(events, starts, axis=1), strict=True)
        by_layer = {
            architecture.inputs[name].layer: part.reshape(len(events), *shape)
            for (name, shape), part in parts
        }
        if architecture.kind == "Sequential":
            [given] = by_layer.values()
        else:
            given = map_leaves(lambda x: by_layer[x._keras_history[0].name], model.input)
        with warnings.catch_warnings(action="ignore"):  # of masks that a layer drops
            results = flatten(run(given))
        by_head = dict(zip(architecture.heads, results, strict=False))
        return np.hstack([np.reshape(by_head[name], (len(events), -1)) for name in heads])

    def score(events: Events) -> Scores:
        scores = np.full((len(events), graph.n_outputs), np.nan)
        batches = (events[i : i + batch_size] for i in range(0, len(events), batch_size))
        is_scored = np.concatenate([np.ones(0, bool), *(_has_rows(graph, x) for x in batches)])
        if is_scored.any():
            scores[is_scored] = predict(events[is_scored])
        return scores

    return Scorer(f"Keras {version} predict", score)


def _has_rows(graph: Graph, events: Events) -> Flags:
    """Keras raises for a whole batch if one index lies outside the table of an Embedding."""
    has_rows = np.ones(len(events), bool)
    last = max((i for i, node in enumerate(graph.nodes) if isinstance(node, Lookup)), default=-1)
    with np.errstate(all="ignore"):
        for node, values in evaluate_each(graph.nodes[: last + 1], events):
            if isinstance(node, Lookup):
                has_rows &= ~np.isnan(values).reshape(len(values), -1).any(axis=1)
    return has_rows
