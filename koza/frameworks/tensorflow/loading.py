"""These functions find a file's inputs and outputs, and load what those need into a session."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import tensorflow as tf
from google.protobuf import message, text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from koza.common.files import read_bytes
from koza.errors import KozaError, listing, refuse_unknown
from koza.frameworks.tensorflow import spec
from koza.frameworks.tensorflow.freezing import make_constant
from koza.frameworks.tensorflow.pruning import all_nodes, last_nodes, node_name, pruned
from koza.frameworks.tensorflow.screening import refuse_other_checkpoints, refuse_unsafe
from koza.spec.options import Options
from koza.spec.plugins import Candidate

_TRAINING_FLAG = r"(.*/)?((keras_)?learning_phase|(is_?|phase_)?train(ing)?(_phase|_mode)?)(_\d+)?"


class Loaded(NamedTuple):
    session: Any
    inputs: dict[str, str]  # from the names that users see to those of tensors, in order
    heads: dict[str, str]
    version: str = ""  # of the TensorFlow that wrote the file


def load(path: Path, options: Options) -> Loaded:
    if file := spec.saved_model_file(path):
        return _load_saved_model(file, options)
    return _load_frozen_graph(_parse(path, tf.compat.v1.GraphDef()), options)


def _parse(path: Path, proto: Any) -> Any:
    try:
        if spec.is_text(Candidate(path)):
            text_format.Parse(read_bytes(path), proto)
        else:
            proto.ParseFromString(read_bytes(path))
    except (message.DecodeError, text_format.ParseError, UnicodeError):
        raise KozaError(
            f"is no TensorFlow {type(proto).__name__}, or is damaged or cut short"
        ) from None
    return proto


def _load_frozen_graph(graph: Any, options: Options) -> Loaded:
    _switch_off_training(graph)
    names = {node.name for node in graph.node}
    refuse_unknown("head", map(node_name, options.heads or ()), names)
    wanted = options.heads or last_nodes(graph, _placeholders(graph))
    graph = pruned(graph, wanted)
    if not (inputs := {name: f"{name}:0" for name in _placeholders(graph)}):
        raise KozaError("the graph has no output that depends on a placeholder")
    refuse_unsafe(graph)
    if any(node.op in ("VariableV2", "VarHandleOp") for node in graph.node):
        raise KozaError(
            "the graph is not frozen: it has variables, whose values are not in the file; freeze "
            "it, or give the folder of a SavedModel"
        )
    session = _session(graph)
    if options.heads:
        heads = {name: name if ":" in name else f"{name}:0" for name in options.heads}
    else:
        last = [session.graph.get_operation_by_name(name) for name in wanted]
        # The further outputs of batch normalisation are for training.
        tensors = [x for op in last for x in op.outputs[: 1 if "BatchNorm" in op.type else None]]
        heads = _floats({x.name.removesuffix(":0"): x for x in tensors})
    used = _placeholders(pruned(graph, heads.values()))
    return Loaded(session, {name: inputs[name] for name in used}, heads)


def _load_saved_model(file: Path, options: Options) -> Loaded:
    meta = _serving_graph(_parse(file, SavedModel()))
    signature, graph, saver = _serving_signature(meta), meta.graph_def, meta.saver_def
    refuse_unknown("head", options.heads or (), signature.outputs)
    outputs = {key: signature.outputs[key] for key in options.heads or sorted(signature.outputs)}
    heads = {key: outputs[key].name for key in outputs} if options.heads else _floats(outputs)
    flags = _switch_off_training(graph, signature)
    inputs = {key: x.name for key, x in sorted(signature.inputs.items()) if x.name not in flags}
    restore, initialisers = [*filter(None, [saver.restore_op_name])], _initialisers(meta)
    refuse_unsafe(pruned(graph, [*heads.values(), *initialisers]))
    restoring = pruned(graph, restore)
    refuse_unsafe(restoring, restores=True)
    refuse_other_checkpoints(restoring, restoring.node, [node_name(saver.filename_tensor_name)])

    session = _session(pruned(graph, [*inputs.values(), *heads.values(), *restore, *initialisers]))
    if any(node.op == "RestoreV2" for node in all_nodes(restoring)):
        checkpoint = file.parent / spec.CHECKPOINT
        try:
            session.run(restore, {saver.filename_tensor_name: str(checkpoint)})
        except tf.errors.OpError:
            raise KozaError(
                f"its weights, {spec.CHECKPOINT}.*, are missing or damaged; copy the whole folder"
            ) from None
    session.run([node_name(name) for name in initialisers])
    return Loaded(session, inputs, heads, meta.meta_info_def.tensorflow_version)


def _serving_graph(saved: Any) -> Any:
    graphs = list(saved.meta_graphs)
    serving = [each for each in graphs if each.meta_info_def.tags == [spec.SERVING_TAG]] or graphs
    if len(serving) != 1:
        raise KozaError(f"it needs one graph with the tag {spec.SERVING_TAG!r}; export it again")
    return serving[0]


def _serving_signature(meta: Any) -> Any:
    names = sorted(name for name in meta.signature_def if not name.startswith("__"))
    if spec.SERVING_SIGNATURE in names:
        return meta.signature_def[spec.SERVING_SIGNATURE]
    if len(names) != 1:
        raise KozaError(
            f"it has no signature {spec.SERVING_SIGNATURE!r}, but {listing(names)}; save it with "
            "signatures= set to the one function that scores"
        )
    return meta.signature_def[names[0]]


def _initialisers(meta: Any) -> list[str]:
    """Name the nodes that TensorFlow runs once it has restored the weights."""
    if spec.INIT_SIGNATURE in meta.signature_def:
        return [each.name for each in meta.signature_def[spec.INIT_SIGNATURE].outputs.values()]
    collections = (meta.collection_def.get(name) for name in spec.INIT_COLLECTIONS)
    return [name for each in collections if each for name in each.node_list.value]


def _switch_off_training(graph: Any, signature: Any = None) -> list[str]:
    """Make the training flags constant, and name their tensors."""
    keys = {node_name(x.name): key for key, x in signature.inputs.items()} if signature else {}
    flags = [
        node
        for node in graph.node
        if node.op.startswith("Placeholder")
        and node.attr["dtype"].type == tf.bool.as_datatype_enum
        and not node.attr["shape"].shape.dim
        and re.fullmatch(_TRAINING_FLAG, keys.get(node.name, node.name), re.IGNORECASE)
    ]
    for node in flags:
        make_constant(node, False)
    return [f"{node.name}:0" for node in flags]


def _placeholders(graph: Any) -> list[str]:
    """Name the inputs. A placeholder with a default is one only if it has an axis of events."""
    return [
        node.name
        for node in graph.node
        if node.op == "Placeholder"
        or (
            node.op == "PlaceholderWithDefault"
            and any(axis.size < 0 for axis in node.attr["shape"].shape.dim)
        )
    ]


def _floats(outputs: dict[str, Any]) -> dict[str, str]:
    if heads := {key: x.name for key, x in outputs.items() if tf.as_dtype(x.dtype).is_floating}:
        return heads
    raise KozaError(
        f"none of the outputs {listing(outputs)} holds floats; choose with heads= (--heads)"
    )


def _session(graph: Any) -> Any:
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph, name="")
    return tf.compat.v1.Session(graph=imported)
