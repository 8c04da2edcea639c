"""These helpers write small ONNX files, and hold koza's reading of them to ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

import koza
from koza.formats.onnx.interface import read_interface
from koza.spec.options import Options
from tests.support import assert_same_scores


def parsed(graph, opset=18, functions=""):
    """Make a model from ONNX's own text syntax."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3, "own": 1]>'
    return onnx.parser.parse_model(f"{header} g {graph} {functions}")


def saved(proto, folder):
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    return folder / "model.onnx"


def in_runtime(path, events, **options):
    """Score one event a call in this process, apart from koza's driver."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(path, settings)
    interface = read_interface(onnx.load(path).graph, Options(**options))
    count, rows = interface.batch or 1, []
    for event in events:
        feeds, start = {}, 0
        for name, dtype, shape, has_event_axis in interface.inputs:
            values = event[start : (start := start + int(np.prod(shape)))].reshape(shape)
            feeds[name] = np.array([values] * count if has_event_axis else values, dtype)
        results = session.run(interface.heads, feeds)
        tables = [[list(x[0].values())] if isinstance(x, list) else x for x in results]
        rows.append(np.hstack([np.reshape(x, (count, -1))[0] for x in tables]))
    return np.array(rows, float)


def assert_holds(path, events=None, **options):
    """Load the file, compare its scores with ONNX Runtime's, and give the model."""
    model = koza.load(path, **options)
    if events is None:
        events = np.random.default_rng(0).normal(size=(40, model.n_inputs)).astype(np.float32)
    expected = in_runtime(path, events, **options)
    assert np.isfinite(expected).all()
    assert_same_scores(model.predict(events), expected[:, 1:] if model.signal else expected, 1e-5)
    return model
