"""The C++ header beside ONNX Runtime's C interface, on networks from physics repositories.

Each case is a folder with a model, its case.json, inputs.npy and expected.npy. Both sides run on
one thread and take turns; the least of 7 times counts. The header is compiled at plain -O2. ONNX
Runtime gets an ONNX file as it is, a TensorFlow graph as tf2onnx converts it, and any other chain
as plain Gemm nodes. In batches it gets its best of several sizes, with a fixed batch axis set free.
"""

import argparse
import json
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import onnx
from cpp_peers.header import Header
from cpp_peers.onnx_runtime import network_proto
from cpp_peers.onnx_runtime_c import Session
from timing import best_times, duration, heading, row

import koza
from koza.frameworks.tensorflow import process as tensorflow
from koza.model import Model, Network
from koza.spec.options import Options

N_EVENTS = 1536
BATCH_SIZES = (48, 256, N_EVENTS)


class Times(NamedTuple):
    """These are in seconds, for one event but for the last."""

    single: float
    peer_single: float
    batch: float
    peer_batch: float
    compiling: float


def race(folder: Path) -> Times:
    case = json.loads((folder / "case.json").read_text())
    events = np.load(folder / "inputs.npy")
    events = np.resize(events, (N_EVENTS, events.shape[1]))
    variables = [f"x{i}" for i in range(events.shape[1])]
    model = koza.load(folder / case["file"], **case["options"])
    model = model if model.variables else koza.load(model, variables=variables)
    with TemporaryDirectory() as name:
        koza.convert(model, Path(name, "tagger.h"), check=False)
        header = Header(Path(name), model.n_outputs)
    ours = {form: header.call(form, events) for form in ("single", "batch")}
    expected = model.predict(events)
    for call in ours.values():
        require_close(call(), expected, 1e-5)
    peers = peer_calls(folder / case["file"], case, model, events, expected)
    times = {name: time / N_EVENTS for name, time in best_times({**ours, **peers}, 7).items()}
    peer_batch = min(times[name] for name in peers)
    return Times(times["single"], times["1"], times["batch"], peer_batch, header.compile_time)


def require_close(scores: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    allowed = tolerance * np.abs(expected).max(initial=1)
    # Of a binary classifier's two columns, koza gives the signal's.
    np.testing.assert_allclose(scores[:, -expected.shape[1] :], expected, 0, allowed)


def peer_calls(
    path: Path, case: dict[str, Any], model: Model, events: np.ndarray, expected: np.ndarray
) -> dict[str, Callable[[], object]]:
    """Give a function for each number of events a call."""
    proto, input_shapes = as_onnx(path, case, model)
    constants = {each.name for each in proto.graph.initializer}
    given = [each for each in proto.graph.input if each.name not in constants]
    ends = np.cumsum([math.prod(shape) for shape in input_shapes])[:-1]
    inputs = {
        each.name: np.ascontiguousarray(
            part.reshape(-1, *shape),
            onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type),
        )
        for each, shape, part in zip(given, input_shapes, np.split(events, ends, 1), strict=True)
    }
    sizes = [math.prod(each["shape"]) for each in case["outputs"]]
    outputs = dict(zip(float_outputs(proto), sizes, strict=True))
    call, scores = Session(proto, outputs).call(inputs, 1)
    require_close(scores, expected, 2e-5)
    calls: dict[str, Callable[[], object]] = {"1": call}

    del proto.graph.value_info[:]
    for each in (*given, *proto.graph.output):
        for axis in each.type.tensor_type.shape.dim[:1]:
            axis.dim_param = "events"
    with suppress(RuntimeError):  # the graph may have the batch of 1 built in
        session = Session(proto, outputs)
        for size in BATCH_SIZES:
            calls[str(size)], scores = session.call(inputs, size)
            require_close(scores, expected, 2e-5)
    return calls


def float_outputs(proto: onnx.ModelProto) -> list[str]:
    """Take away a ZipMap, whose dictionaries would cost ONNX Runtime more than the model does."""
    graph = proto.graph
    for node in [each for each in graph.node if each.op_type == "ZipMap"]:
        graph.node.remove(node)
        [output] = [each for each in graph.output if each.name == node.output[0]]
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(node.input[0], onnx.TensorProto.FLOAT, None)
        )
    return [
        each.name
        for each in graph.output
        if each.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    ]


def as_onnx(
    path: Path, case: dict[str, Any], model: Model
) -> tuple[onnx.ModelProto, list[list[int]]]:
    """Give the graph for ONNX Runtime, and the shapes of its inputs for one event."""
    shapes = [each["shape"] for each in case["inputs"]]
    if path.suffix == ".onnx":
        return onnx.load(path), shapes
    if case["runtime"].startswith("tensorflow"):
        content, *_ = tensorflow.call("convert", path.absolute(), Options(**case["options"]))
        return without_log1p(onnx.load_from_string(content)), shapes
    if isinstance(model, Network):
        return network_proto(model), [[model.n_inputs]]
    raise koza.KozaError("there is no ONNX form of it to compare with")


def without_log1p(proto: onnx.ModelProto) -> onnx.ModelProto:
    """tf2onnx leaves this operator as it is, though ONNX has no such."""
    graph, nodes = proto.graph, []
    graph.initializer.append(onnx.numpy_helper.from_array(np.float32(1), "koza_one"))
    for node in graph.node:
        if node.op_type == "Log1p":
            total = f"{node.output[0]}/sum"
            nodes.append(onnx.helper.make_node("Add", [node.input[0], "koza_one"], [total]))
            node.op_type, node.input[0] = "Log", total
        nodes.append(node)
    graph.CopyFrom(
        onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    return proto


def report(job: str, ours: float, theirs: float) -> None:
    cells = duration(ours), f"ONNX Runtime: {duration(theirs)}", f"{theirs / ours:.1f}×"
    row(job, *cells, goal="1×", met=theirs >= ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a folder that holds a folder for each case")
    parser.add_argument("names", nargs="*", help="parts of the names of the only cases to run")
    arguments = parser.parse_args()
    heading("The C++ header: networks from physics repositories, time an event")
    found = []
    for path in sorted(arguments.cases.glob("*/case.json")):
        name = path.parent.name
        if not any(part in name for part in arguments.names or [""]):
            continue
        try:
            found.append(times := race(path.parent))
        except koza.KozaError as error:
            row(name, "not measured", str(error).splitlines()[0][-100:])
            continue
        report(f"{name}, one event a call", times.single, times.peer_single)
        report(f"{name}, in batches", times.batch, times.peer_batch)

    single = [each.peer_single / each.single for each in found]
    batch = [each.peer_batch / each.batch for each in found]
    for job, ratio, goal in [
        (f"geometric mean of {len(found)} files, one event a call", geometric_mean(single), 4),
        ("worst file, one event a call", min(single), 1),
        (f"geometric mean of {len(found)} files, in batches", geometric_mean(batch), 1),
        ("worst file, in batches", min(batch), 1),
    ]:
        row(job, "", "ONNX Runtime", f"{ratio:.1f}×", f"{goal}×", met=ratio >= goal)
    seconds = max(each.compiling for each in found)
    row("worst file, compiling", duration(seconds), goal="under 10 s", met=seconds < 10)


if __name__ == "__main__":
    main()
