"""The reader imports what tf2onnx makes of a file, and keeps TensorFlow as the original."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from koza.common.optional import require
from koza.formats.onnx.interface import read_interface
from koza.formats.onnx.reader import read_proto
from koza.frameworks.tensorflow.process import call
from koza.frameworks.tensorflow.spec import saved_model_file
from koza.model import Origin, Scorer, Source
from koza.spec.options import Options


def read_file(path: Path, options: Options) -> Source:
    onnx = require("onnx", "tensorflow")
    path = path.absolute()
    request = Options(heads=options.heads, shapes=options.shapes)
    content, version, own_version = call("convert", path, request)
    proto = onnx.ModelProto.FromString(content)
    chosen = Options(heads=[head.name for head in proto.graph.output], shapes=options.shapes)
    origin = Origin("TensorFlow", version, "SavedModel" if saved_model_file(path) else "graph")
    model = replace(read_proto(proto, chosen), origin=origin)
    interface = read_interface(proto.graph, chosen)
    scorer = Scorer(f"TensorFlow {own_version}", partial(call, "score", path, request, interface))
    return Source(model, lambda: scorer, live=True)  # since a converter stands in between
