"""The importer turns an ONNX graph into koza's nodes. PyTorch and TensorFlow use it too."""

import re
from typing import Any

from koza.errors import KozaError
from koza.formats.onnx.interface import read_interface
from koza.formats.onnx.protos import is_own
from koza.formats.onnx.reader.events import any_event
from koza.formats.onnx.reader.functions import inlined
from koza.formats.onnx.reader.meaning import describe
from koza.formats.onnx.reader.own_files import restored
from koza.formats.onnx.reader.tracing import Trace, Tracer
from koza.model import Model, Origin
from koza.spec.options import Options


def read_proto(proto: Any, options: Options) -> Model:
    """Import a `ModelProto` whose weights are loaded, following `heads` and `shapes`."""
    proto = inlined(proto)
    interface = read_interface(proto.graph, options)
    tracer = Tracer(proto, interface)
    if is_own(proto):
        return restored(any_event([tracer.trace(1)]), interface.width, proto)
    traces = _traces(tracer, interface.batch)
    sizes = [head.size // traces[0].n_events for head in traces[0].heads.values()]
    version = re.findall(r"^[\d.]+", str(proto.producer_version))  # some write a whole page
    producer = ["from", str(proto.producer_name), *version] if proto.producer_name else []
    origin = Origin("ONNX", "", " ".join(["graph", *producer]))
    metadata = tuple((str(each.key), str(each.value)) for each in proto.metadata_props)
    return describe(any_event(traces), sizes, interface, origin=origin, metadata=metadata)


def _traces(tracer: Tracer, batch: int | None) -> list[Trace]:
    """Trace an open batch at two sizes. Some files fail for one event, and some for several."""
    traces, refusals = [], []
    for n_events in [batch] if batch else [1, 2, 3]:
        try:
            traces.append(tracer.trace(n_events))
        except KozaError as refusal:
            refusals.append(refusal)
        if len(traces) == 2:
            break
    if traces:
        return traces
    if batch and batch > 1:
        raise KozaError(f"with its fixed batch of {batch:,} events, {refusals[0]}")
    raise refusals[0]
