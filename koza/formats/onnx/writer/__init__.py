"""Forests and networks to ONNX."""

import json
from pathlib import Path

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.spec import INPUT, OUTPUT, OUTPUTS_KEY, VARIABLES_KEY
from koza.formats.onnx.writer.forest import DOMAIN, add_forest
from koza.formats.onnx.writer.graph import Graph, Value
from koza.formats.onnx.writer.network import add_network
from koza.model import Forest, Missing, Model, Network
from koza.spec import provenance
from koza.spec.cpp_text import literal, score_function
from koza.version import VERSION

# The oldest that have what is needed, since experiments' releases lag by years.
_IR_VERSION = 8
_OPSETS = {"": 13, DOMAIN: 3}


def write(model: Model, path: Path) -> None:
    graph = Graph()
    events = Value(INPUT, np.float32)
    values = _sentinels_as_nan(graph, events, model.missing)
    if isinstance(model, Forest):
        scores = add_forest(graph, values, model)
    else:
        assert isinstance(model, Network)
        scores = add_network(graph, values, model)
    _nan_if_unscored(graph, events, graph.cast(scores, np.float32), model.missing)
    graph.proto.node[-1].output[0] = OUTPUT
    _describe(graph, model)
    from google.protobuf.message import EncodeError  # comes with onnx

    try:
        path.write_bytes(graph.model.SerializeToString(deterministic=True))
    except EncodeError as error:
        raise KozaError("the model is over ONNX's limit of 2 GiB") from error


def usage(model: Model, path: Path) -> str:
    body = f"""
        static Ort::Env environment;
        static Ort::Session session = [] {{
          Ort::SessionOptions options;
          options.SetIntraOpNumThreads(1);
          return Ort::Session(environment, {literal(path)}, options);
        }}();
        const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
        const std::int64_t shape[] = {{1, {model.n_inputs}}};  // events, inputs
        const auto event = Ort::Value::CreateTensor(
            memory, const_cast<float*>(inputs.data()), inputs.size(), shape, 2);
        const char* input = {literal(INPUT)};
        const char* output = {literal(OUTPUT)};
        auto results = session.Run(Ort::RunOptions{{nullptr}}, &input, &event, 1, &output, 1);
        const float* scores = results[0].GetTensorMutableData<float>();
        return std::vector<double>(scores, scores + {model.n_outputs});
    """
    return score_function(model, ["<onnxruntime_cxx_api.h>", "<cstdint>"], body)


def _sentinels_as_nan(graph: Graph, events: Value, missing: Missing) -> Value:
    if not missing.has_sentinel:
        return events
    # An input without a sentinel has NaN for both ends, which no value passes.
    is_above = graph.apply("GreaterOrEqual", events, missing.sentinel, gives=bool)
    is_below = graph.apply("LessOrEqual", events, missing.sentinel_end, gives=bool)
    return graph.where(graph.apply("And", is_above, is_below), np.nan, events)


def _nan_if_unscored(graph: Graph, events: Value, scores: Value, missing: Missing) -> Value:
    """Networks need this too: ONNX does not promise that an operator passes NaN on."""
    if missing.takes_nan.all():
        return scores
    is_nan = graph.cast(graph.apply("IsNaN", events, gives=bool), np.float32)
    n_refused = graph.apply("MatMul", is_nan, ~missing.takes_nan[:, None])
    return graph.where(graph.cast(n_refused, bool), np.nan, scores)


def _describe(graph: Graph, model: Model) -> None:
    file, helper, float32 = graph.model, graph.onnx.helper, graph.onnx.TensorProto.FLOAT
    file.ir_version, file.producer_name, file.producer_version = _IR_VERSION, "koza", VERSION
    for domain in sorted({"", *(node.domain for node in graph.proto.node)}):
        file.opset_import.add(domain=domain, version=_OPSETS[domain])
    graph.proto.name = type(model).__name__.lower()
    for side, name, width in (
        (graph.proto.input, INPUT, model.n_inputs),
        (graph.proto.output, OUTPUT, model.n_outputs),
    ):
        side.append(helper.make_tensor_value_info(name, float32, ["events", width]))
    names = {VARIABLES_KEY: model.variables, OUTPUTS_KEY: model.outputs}
    texts = {key: json.dumps(listed, ensure_ascii=False) for key, listed in names.items()}
    helper.set_model_props(file, texts | provenance.record(model))
