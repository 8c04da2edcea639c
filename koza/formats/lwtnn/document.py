"""This module recognises and parses an lwtnn file, and lists the inputs and outputs that it has."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from koza.errors import KozaError, listing, naming
from koza.model.limits import MAX_LAYERS, MAX_WIDTH
from koza.spec import json_values
from koza.spec.dense import mentions
from koza.spec.fields import Field, read_within_limits
from koza.spec.plugins import Candidate

_JSON_OBJECT = rb"^[\s\0\xef\xbb\xbf\xfe\xff]*\{"
_MARKS = (
    rb'"(architecture"\s*:\s*"(dense|normalization|maxout|highway|lstm|gru|embedding)"'
    rb'|input_sequences"\s*:\s*\[|miscellaneous"\s*:\s*\{'
    rb'|inputs"\s*:\s*\[\s*\{[^{}]{0,1000}"offset"\s*:)'
)


def recognises(file: Candidate) -> bool:
    return (file.suffix == ".json" or file.shows(_JSON_OBJECT)) and mentions(file, _MARKS)


@contextmanager
def parsed(path: Path) -> Iterator[Field]:
    """Yield the file, and name it in any error. Numbers stay text: lwtnn takes "1.5" for 1.5."""
    as_text = {"parse_float": str, "parse_int": str, "parse_constant": str}
    with naming(path):
        content = read_within_limits(path)
        with naming("read as lwtnn"):
            file = json_values.parse(content, object_pairs_hook=_mapping, **as_text)
            if absent := [key for key in ("inputs", "layers", "outputs") if key not in file]:
                file.refuse(
                    f"lacks {listing(absent)}, so it holds no network; "
                    "koza takes the file that lwtnn's converters print"
                )
            yield file


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise KozaError(f"duplicate key {key!r}")
        mapping[key] = value
    return mapping


def is_graph(file: Field) -> bool:
    """A key `nodes` does not tell, since lwtnn ignores it in a sequential file."""
    return isinstance(file["outputs"].value, dict)


def input_nodes(file: Field) -> dict[str, list[Field]]:
    """Give the variables of each input node. A sequential file has one node, without a name."""
    if not is_graph(file):
        return {"": _variables(file["inputs"])}
    nodes = file["inputs"].items(MAX_WIDTH)
    return _mapping([(node["name"].text(), _variables(node["variables"])) for node in nodes])


def _variables(field: Field) -> list[Field]:
    return field.items(MAX_WIDTH) or field.refuse("is empty")


def input_names(file: Field) -> dict[str, tuple[str, ...]]:
    nodes = input_nodes(file)
    return {node: tuple(each["name"].text() for each in nodes[node]) for node in nodes}


def output_names(file: Field) -> dict[str, tuple[str, ...]]:
    """Give the labels of each output node, in the order of the file."""
    outputs = file["outputs"]
    if not is_graph(file):
        return {"": outputs.names() or outputs.refuse("is empty")}
    if not 0 < len(outputs.value) <= MAX_LAYERS:
        outputs.refuse(f"is empty, or has more than koza's limit of {MAX_LAYERS:,} entries")
    return {name: output["labels"].names() for name, output in outputs.entries().items()}


def distinct_names(
    by_node: Mapping[str, Sequence[str]], chosen: Sequence[str] | None = None
) -> tuple[str, ...]:
    """Join the nodes' names. lwtnn keeps nodes apart, so a shared name gets its node's in front."""
    n_nodes = Counter(name for names in by_node.values() for name in set(names))
    return tuple(
        f"{node}_{name}" if n_nodes[name] > 1 else name
        for node in chosen or by_node
        for name in by_node[node]
    )
