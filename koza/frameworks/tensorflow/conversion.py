"""tf2onnx translates a loaded graph, with koza's help where it would go wrong."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tf2onnx.tfonnx import process_tf_graph

from koza.errors import KozaError, refuse_unknown
from koza.formats.onnx.exported import forbid_negative_indices, name_ends
from koza.frameworks.tensorflow.freezing import freeze
from koza.frameworks.tensorflow.handlers import HANDLERS
from koza.frameworks.tensorflow.loading import Loaded
from koza.frameworks.tensorflow.pruning import node_name
from koza.spec.options import Options

_OPSET = 17


def to_onnx(loaded: Loaded, options: Options) -> Any:
    refuse_unknown("input", options.shapes or (), loaded.inputs)
    with loaded.session.graph.as_default() as graph:
        # A head may be an input, or the same tensor as another head.
        outputs = [tf.identity(graph.get_tensor_by_name(x)).name for x in loaded.heads.values()]
    inputs = list(loaded.inputs.values())
    frozen = graph.as_graph_def()
    nodes = {node.name: node for node in frozen.node}
    for name, tensor in loaded.inputs.items():
        given = (options.shapes or {}).get(name)
        _make_placeholder(nodes[node_name(tensor)], name, graph.get_tensor_by_name(tensor), given)
    frozen = freeze(frozen, loaded.session, [*inputs, *outputs])

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen, name="")
        converted = process_tf_graph(
            graph,
            opset=_OPSET,
            input_names=inputs,
            output_names=outputs,
            custom_op_handlers={name: (each, []) for name, each in HANDLERS.items()},
        )
    proto = converted.make_model("")
    forbid_negative_indices(proto.graph)
    name_ends(proto.graph, list(loaded.inputs), list(loaded.heads))
    return proto


def _make_placeholder(node: Any, name: str, tensor: Any, given: Sequence[int] | None) -> None:
    """Make an input a plain placeholder, with the sizes that the user gave."""
    axes = tensor.shape
    if axes.rank is None and given is None:
        raise KozaError(
            f"the input {name!r} has no shape; give that of one event, as in "
            f"shapes={ {name: (20,)} } (--shapes {name}=20)"
        )
    if given is not None:
        wanted = [*[None] * (axes.rank != len(given)), *given]
        axes = axes.merge_with(wanted) if axes.is_compatible_with(wanted) else axes
    node.op = "Placeholder"
    del node.input[:]
    node.attr.clear()
    node.attr["dtype"].type = tensor.dtype.as_datatype_enum
    node.attr["shape"].shape.CopyFrom(axes.as_proto())
