"""ONNX Runtime gets the plain float32 graphs that it runs fastest, as other converters write."""

from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from koza.model import Activation, Forest, Model, Network


def forest_proto(forest: Forest) -> onnx.ModelProto:
    trees, width = forest.trees, forest.trees.leaf_width
    root, is_leaf = trees.start[trees.owner], trees.is_leaf
    number = np.arange(len(root)) - root
    attributes = {
        "nodes_treeids": trees.owner,
        "nodes_nodeids": number,
        "nodes_featureids": trees.feature.clip(0),
        "nodes_values": trees.cut,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LT"),
        "nodes_truenodeids": np.where(is_leaf, 0, trees.child - root),
        "nodes_falsenodeids": np.where(is_leaf, 0, trees.child - root + 1),
        "target_treeids": trees.owner[is_leaf].repeat(width),
        "target_nodeids": number[is_leaf].repeat(width),
        "target_ids": (trees.output[trees.owner[is_leaf], None] + np.arange(width)).ravel(),
        "target_weights": trees.value[is_leaf].ravel(),
        "base_values": forest.offset,
    }
    lists = {name: values.tolist() for name, values in attributes.items()}
    ensemble = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["sum"],
        domain="ai.onnx.ml",
        n_targets=forest.n_outputs,
        **lists,
    )
    return _proto([ensemble, _activation(forest.link, "sum", "y")], {}, forest)


def folded(network: Network) -> list[tuple[np.ndarray, np.ndarray]]:
    """List the weights and biases, with the scaling folded in so that it costs a peer nothing."""
    first, *others = network.layers
    weights = first.weights * network.scale
    return [(weights, first.bias - weights @ network.shift), *((x.weights, x.bias) for x in others)]


def network_proto(network: Network) -> onnx.ModelProto:
    nodes, tensors, values = [], {}, "x"
    for index, (weights, bias) in enumerate(folded(network)):
        layer = network.layers[index]
        tensors |= {f"w{index}": weights.T, f"b{index}": bias}
        nodes.append(helper.make_node("Gemm", [values, f"w{index}", f"b{index}"], [f"z{index}"]))
        values = "y" if layer is network.layers[-1] else f"a{index}"
        nodes.append(_activation(layer.activation, f"z{index}", values))
    return _proto(nodes, tensors, network)


def _activation(function: Activation, source: str, result: str) -> onnx.NodeProto:
    operator = "Identity" if function is Activation.LINEAR else function.title()
    return helper.make_node(operator, [source], [result])


def _proto(
    nodes: list[onnx.NodeProto], tensors: dict[str, np.ndarray], model: Model
) -> onnx.ModelProto:
    graph = helper.make_graph(
        nodes,
        "peer",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [None, model.n_inputs])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None, model.n_outputs])],
        [numpy_helper.from_array(array.astype("f4"), name) for name, array in tensors.items()],
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8)


def scorer(model: onnx.ModelProto) -> Callable[[np.ndarray], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    name = model.graph.input[0].name
    return lambda events: session.run(None, {name: events})[0]
