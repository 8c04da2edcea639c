"""The writer turns any model into ONNX."""

import json
from pathlib import Path

import numpy as np

from koza.errors import KozaError
from koza.formats.onnx.spec import INPUT, OUTPUT, OUTPUTS_KEY, VARIABLES_KEY
from koza.formats.onnx.writer.builder import Builder, Value
from koza.formats.onnx.writer.nodes import add_model
from koza.model import Graph, Model
from koza.spec import provenance
from koza.spec.cpp_text import literal, score_function
from koza.version import VERSION

_IR_VERSION = 8


def prepare(model: Model) -> None:
    """Only a graph can hold a function that ONNX lacks, so the plain forms need no import of it."""
    if isinstance(model, Graph):
        add_model(Builder(), Value(INPUT, np.float32), model)


def write(model: Model, path: Path) -> None:
    builder = Builder()
    scores = builder.cast(add_model(builder, Value(INPUT, np.float32), model), np.float32)
    if scores.name == INPUT:
        builder.apply("Identity", scores)
    builder.graph.node[-1].output[0] = OUTPUT
    _describe(builder, model)
    from google.protobuf.message import EncodeError  # comes with onnx

    try:
        path.write_bytes(builder.file.SerializeToString(deterministic=True))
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


def _describe(builder: Builder, model: Model) -> None:
    file, helper, float32 = builder.file, builder.onnx.helper, builder.onnx.TensorProto.FLOAT
    file.ir_version, file.producer_name, file.producer_version = _IR_VERSION, "koza", VERSION
    for domain, version in sorted(builder.opsets.items()):
        file.opset_import.add(domain=domain, version=version)
    builder.graph.name = type(model).__name__.lower()
    for side, name, width in (
        (builder.graph.input, INPUT, model.n_inputs),
        (builder.graph.output, OUTPUT, model.n_outputs),
    ):
        side.append(helper.make_tensor_value_info(name, float32, ["events", width]))
    names = {VARIABLES_KEY: model.variables, OUTPUTS_KEY: model.outputs}
    texts = {key: json.dumps(listed, ensure_ascii=False) for key, listed in names.items()}
    helper.set_model_props(file, texts | provenance.record(model))
