"""These functions load an ONNX file's messages and walk through them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from koza.common.files import MAX_MODEL_BYTES, read_bytes, reading
from koza.common.optional import require
from koza.errors import KozaError, naming
from koza.formats.onnx.spec import INPUT, OUTPUT, VARIABLES_KEY


def load(path: Path) -> Any:
    """Give the `ModelProto`, with the weights that other files hold."""
    onnx = require("onnx", "onnx")
    from google.protobuf.message import DecodeError  # comes with onnx

    with naming(path):
        try:
            proto = onnx.ModelProto.FromString(read_bytes(path))
        except DecodeError:
            raise KozaError(
                "is no ONNX file, or is damaged or cut short; copy it again, with Git LFS if its "
                "repository uses that"
            ) from None
        # Protobuf gives bytes for a name that is no UTF-8.
        if any(isinstance(name, bytes) for name in _names(proto)):
            raise KozaError("holds a name that is no text; the file is damaged")
        room = MAX_MODEL_BYTES
        for tensor in _tensors(proto):
            if tensor.data_location == tensor.EXTERNAL:
                tensor.raw_data = content = _external_weights(tensor, path.parent, room)
                tensor.data_location, room = tensor.DEFAULT, room - len(content)
    return proto


@contextmanager
def refusing_damage() -> Iterator[None]:
    """A damaged message lacks a part, or has one of the wrong kind or size."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise KozaError(
            f"its parts do not fit together ({error!r}); the file may be damaged, or made for "
            "other shapes"
        ) from error


def is_own(proto: Any) -> bool:
    """Tell whether the file is as koza wrote it. Other tools keep metadata, but sign their work."""
    keys = {each.key for each in proto.metadata_props}
    names = [value.name for value in (*proto.graph.input, *proto.graph.output)]
    return proto.producer_name == "koza" and VARIABLES_KEY in keys and names == [INPUT, OUTPUT]


def recorded_names(proto: Any, key: str) -> tuple[str, ...]:
    """Give the names of the variables or the outputs in a file of koza's."""
    text = next((each.value for each in proto.metadata_props if each.key == key), "[]")
    with suppress(ValueError, RecursionError):
        if isinstance(names := json.loads(text), list) and all(isinstance(x, str) for x in names):
            return tuple(names)
    raise KozaError(f"the metadata {key!r} is no JSON list of names; the file is damaged")


def _names(proto: Any) -> Iterator[str | bytes]:
    yield from (value.name for value in (*proto.graph.input, *proto.graph.output))
    for owner in proto.graph, *proto.functions:
        for node in flattened(owner.node):
            yield from (node.op_type, node.domain, *(each.name for each in node.attribute))


def _tensors(proto: Any) -> Iterator[Any]:
    yield from proto.graph.initializer
    for owner in proto.graph, *proto.functions:
        for node in flattened(owner.node):
            yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))
            yield from (tensor for graph in branches(node) for tensor in graph.initializer)


def _external_weights(tensor: Any, folder: Path, room: int) -> bytes:
    entries = {entry.key: str(entry.value) for entry in tensor.external_data}
    name, start, length = (entries.get(key, "") for key in ("location", "offset", "length"))
    if "\0" in name or not all(text.isdecimal() for text in (start, length) if text):
        raise KozaError(f"the place of the weights {tensor.name!r} is damaged")
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise KozaError(
            f"takes weights from {name!r}, which lies outside its folder; save the model with its "
            "weights beside it"
        )
    if not path.is_file():
        raise KozaError(f"its weights are in {name!r}, which is missing; put that file beside it")
    with reading(path), path.open("rb") as file:
        left = path.stat().st_size - int(start or 0)
        if not 0 <= (size := int(length or left)) <= left:
            raise KozaError(f"{name!r} is too short for the weights {tensor.name!r}")
        if size > room:
            raise KozaError(f"its weights are past koza's limit of {MAX_MODEL_BYTES >> 20} MiB")
        file.seek(int(start or 0))
        return file.read(size)


def flattened(nodes: Iterable[Any]) -> Iterator[Any]:
    """Yield the nodes, each after those of its branches."""
    for node in nodes:
        for graph in branches(node):
            yield from flattened(graph.node)
        yield node


def needed(nodes: Sequence[Any], outputs: Iterable[str]) -> list[Any]:
    """Leave out the nodes that only other outputs need, such as those for a label."""
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            kept.append(node)
            wanted.update(name for each in flattened([node]) for name in operands(each))
    return kept[::-1]


def branches(node: Any) -> list[Any]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def operands(node: Any) -> list[str]:
    results = (value.name for graph in branches(node) for value in graph.output)
    return [*filter(None, node.input), *results]
