"""Freezing leaves only the arithmetic of scoring, with constants in the place of variables."""

from typing import Any

import tensorflow as tf
from tensorflow.python.grappler.tf_optimizer import OptimizeGraph  # has no public name

from koza.frameworks.tensorflow.pruning import node_name, pruned
from koza.frameworks.tensorflow.screening import refuse_training

# They write out functions, fold constants, and drop the branches that are never taken.
_PASSES = ("function", "constfold", "loop", "dependency")
_MAX_ROUNDS = 20


def freeze(graph: Any, session: Any, ends: list[str]) -> Any:
    """Keep the tensors in `ends`, and take the variables' values from the session."""
    graph = _optimised(pruned(graph, ends), ends)
    refuse_training(graph)
    nodes = {node.name: node for node in graph.node}
    kinds = ("VariableV2", "ReadVariableOp", "ResourceGather")
    readers = [node for node in graph.node if node.op in kinds]
    with session.graph.as_default():
        values = session.run([_variable(node, nodes, session.graph) for node in readers])
    for node, value in zip(readers, values, strict=True):
        if node.op == "ResourceGather":
            table, axis = (graph.node.add(name=f"{node.name}/{x}") for x in ("table", "axis"))
            make_constant(table, value)
            make_constant(axis, node.attr["batch_dims"].i)
            node.op, node.input[:] = "GatherV2", [table.name, node.input[1], axis.name]
            node.attr["Tparams"].type = node.attr["dtype"].type
            node.attr["Taxis"].type = axis.attr["dtype"].type
            del node.attr["dtype"]
            node.attr.pop("validate_indices", None)
        else:
            make_constant(node, value)
    for node in graph.node:  # these ordered the reads, or made assertions
        node.input[:] = [name for name in node.input if not name.startswith("^")]
    return _optimised(pruned(graph, ends), ends)


def make_constant(node: Any, value: Any) -> None:
    tensor = tf.make_tensor_proto(value)
    node.op = "Const"
    del node.input[:]
    node.attr.clear()
    node.attr["dtype"].type = tensor.dtype
    node.attr["value"].tensor.CopyFrom(tensor)


def _variable(reader: Any, nodes: dict[str, Any], graph: Any) -> Any:
    """Find, in the session's graph, the value of the variable that a node reads."""
    node = reader
    while node.op not in ("VariableV2", "VarHandleOp"):
        node = nodes[node_name(node.input[0])]
    tensor = graph.get_tensor_by_name(f"{node.name}:0")
    if node is reader:
        return tensor
    return tf.raw_ops.ReadVariableOp(resource=tensor, dtype=node.attr["dtype"].type)


def _optimised(graph: Any, ends: list[str]) -> Any:
    config = tf.compat.v1.ConfigProto()
    settings = config.graph_options.rewrite_options
    settings.optimizers.extend(_PASSES)
    settings.function_optimization, settings.min_graph_nodes = settings.AGGRESSIVE, -1
    for _ in range(_MAX_ROUNDS):  # each pass may make work for another
        meta = tf.compat.v1.MetaGraphDef(graph_def=graph)
        meta.collection_def["train_op"].node_list.value.extend(ends)  # which the passes keep
        before, graph = graph, pruned(OptimizeGraph(config, meta), ends)
        if {node.name for node in graph.node} == {node.name for node in before.node}:
            break
    return graph
