"""The importer turns an ONNX graph into koza's nodes. PyTorch and TensorFlow use it too."""

from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.interface import Interface, read_interface
from koza.formats.onnx.reader.events import MixesEvents, one_event
from koza.formats.onnx.reader.functions import inlined
from koza.formats.onnx.reader.tracing import Tracer
from koza.model import Graph, Missing, Model, Origin
from koza.model.operators import Node
from koza.model.traversal import evaluate, ordered
from koza.spec.options import Options


def read_proto(proto: Any, options: Options) -> Model:
    """Import a `ModelProto` whose weights are loaded, following `heads` and `shapes`."""
    proto = inlined(proto)
    interface = read_interface(proto.graph, options)
    return Graph.of(
        _scores(Tracer(proto, interface), interface),
        origin=Origin("ONNX", "", "graph"),
        missing=Missing.refused(interface.width),
        input_shapes=tuple((each.name, each.shape) for each in interface.inputs),
        takes_doubles=interface.takes_doubles,
        metadata=tuple((each.key, each.value) for each in proto.metadata_props),
    )


def _scores(tracer: Tracer, interface: Interface) -> Node:
    """Build one event's scores, which must not depend on its batch or on its place in that."""
    versions, refusals = [], []
    for n_events in [interface.batch] if interface.batch else [1, 2]:
        try:
            trace = tracer.trace(n_events)
        except KozaError as refusal:  # an open batch size often works for only one of the two
            refusals.append(refusal)
        else:
            versions += [one_event(trace, event) for event in sorted({0, n_events - 1})]
    if not versions:
        raise refusals[0]
    first, *others = versions
    if others:
        events = np.random.default_rng(0).uniform(0, 1, (4, interface.width))
        events *= [[1], [1], [100], [-1]]
        expected = evaluate(ordered(first), events)
        for other in others:
            scores = evaluate(ordered(other), events)
            if other.shape != first.shape or not np.allclose(scores, expected, 1e-9, 1e-12, True):
                raise MixesEvents("the graph")
    return first
