"""The reader turns lwtnn's JSON, sequential or a graph, into a model that scores as lwtnn does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from koza.errors import listing, refuse_unknown
from koza.formats.lwtnn.document import (
    distinct_names,
    input_names,
    input_nodes,
    is_graph,
    output_names,
    parsed,
)
from koza.formats.lwtnn.layers import build_layer
from koza.formats.lwtnn.spec import MAX_EXPANDED_WEIGHTS, MAX_NODES, PROVENANCE_KEY
from koza.model import Missing, Model, Origin, Variable
from koza.model.arrays import Floats
from koza.model.building import concatenate, join_heads, split_row
from koza.model.graph import Graph
from koza.model.limits import MAX_GRAPH_NODES, MAX_LAYERS, MAX_WIDTH
from koza.model.operators import Node
from koza.model.rewrites.composition import simplify
from koza.spec import provenance
from koza.spec.fields import Field

_NODE_TYPES = ("input", "feed_forward", "concatenate", "add")
_SEQUENCE_TYPES = ("input_sequence", "sequence", "time_distributed", "sum")


def read(path: Path, heads: Sequence[str] | None = None) -> Model:
    with parsed(path) as file, np.errstate(all="ignore"):
        if heads and not is_graph(file):
            file.refuse("is a sequential network, which has no output nodes; leave heads= out")
        labels, names = output_names(file), input_names(file)
        refuse_unknown("head", heads or (), labels)
        builder = _Builder(file)
        output = builder.graph(heads or list(labels)) if is_graph(file) else builder.sequential()
        is_unused = [node not in builder.used for node in names for _ in names[node]]
        graph = Graph.of(
            output,
            inputs=tuple(map(Variable, distinct_names(names))),
            input_shapes=tuple(builder.shapes.items()) if len(names) > 1 else (),
            output_names=distinct_names(labels, heads),
            origin=Origin("lwtnn", "", "graph" if is_graph(file) else "sequential network"),
            missing=replace(Missing.refused(len(is_unused)), takes_nan=np.array(is_unused)),
            takes_doubles=True,
            notes=tuple(_notes(file, builder)),
        )
        return provenance.restore(simplify(graph), file.texts(PROVENANCE_KEY))


class _Builder:
    """A builder makes the nodes that the outputs need, and keeps count against the limits."""

    def __init__(self, file: Field) -> None:
        self.file = file
        self.layers = file["layers"].items(MAX_LAYERS)
        self.variables = input_nodes(file) or file["inputs"].refuse("is empty")
        self.shapes = {name: (len(each),) for name, each in self.variables.items()}
        self.used: set[str] = set()  # lwtnn never looks at the other input nodes
        self._n_weights = 0
        self._scaled = {
            name: (x + self._numbers(name, "offset")) * self._numbers(name, "scale")
            for name, x in split_row(self.shapes).items()
        }

    def sequential(self) -> Node:
        self.used.add("")
        x = self._scaled[""]
        for layer in self.layers:
            x = self._through(layer, x)
        return x

    def graph(self, heads: Sequence[str]) -> Node:
        self.file["input_sequences"].items()  # lwtnn needs the key
        nodes, outputs = self.file["nodes"].items(MAX_NODES), self.file["outputs"]
        ends = {head: _index(outputs[head]["node_index"], nodes, "nodes") for head in heads}
        built: dict[int, Node] = {}
        for index, sources in _in_order(self.file, nodes, list(ends.values())):
            built[index] = self._node(nodes[index], [built[each] for each in sources])
        for head, index in ends.items():
            if (n_labels := len(outputs[head]["labels"].value)) != built[index].size:
                outputs[head].refuse(f"has {n_labels} labels for {built[index].size} values")
        return join_heads({head: built[index] for head, index in ends.items()}, heads)

    def _node(self, node: Field, sources: list[Node]) -> Node:
        sizes = [each.size for each in sources]
        match node["type"].text():
            case "input":
                names = list(self.variables)
                name = names[_index(node["sources"].items()[0], names, "inputs")]
                x = self._scaled[name]
                if (size := node["size"].count()) != x.size:
                    node.refuse(f"has the size {size}, but its input has {x.size} variables")
                self.used.add(name)
                return x
            case "feed_forward":
                index = _index(node["layer_index"], self.layers, "layers")
                return self._through(self.layers[index], sources[0])
            case "concatenate":
                self._count(node, sum(sizes), 0)
                return concatenate(sources)
            case _:
                if len(set(sizes)) > 1:
                    node.refuse(f"adds values of different sizes: {listing(sizes)}")
                return sum(sources[1:], sources[0])

    def _through(self, layer: Field, x: Node) -> Node:
        y = build_layer(layer, x)
        n_matrices = len(layer["sublayers"].items()) if "sublayers" in layer else 1
        self._count(layer, y.size, n_matrices * x.size * y.size)
        return y

    def _count(self, place: Field, width: int, n_weights: int) -> None:
        self._n_weights += n_weights
        if width > MAX_WIDTH or self._n_weights > MAX_EXPANDED_WEIGHTS:
            place.refuse(
                f"passes koza's limit of {MAX_WIDTH} units or {MAX_EXPANDED_WEIGHTS:,} weights"
            )

    def _numbers(self, node: str, key: str) -> Floats:
        return np.array([variable[key].number() for variable in self.variables[node]])


def _in_order(file: Field, nodes: list[Field], ends: list[int]) -> list[tuple[int, list[int]]]:
    """List the nodes that lead to the ends with their sources, each after those."""
    sources: dict[int, list[int]] = {}
    pending = list(ends)
    for index in pending:
        if index not in sources:
            sources[index] = _sources(file, nodes[index], nodes)
            pending += sources[index]
        if len(pending) > MAX_GRAPH_NODES:
            file.refuse(f"has more than koza's limit of {MAX_GRAPH_NODES:,} links between nodes")
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError as cycle:
        nodes[cycle.args[1][0]].refuse("is part of a cycle")
    return [(index, sources[index]) for index in order]


def _sources(file: Field, node: Field, nodes: list[Field]) -> list[int]:
    if (kind := node["type"].text()) in _SEQUENCE_TYPES:
        names = listing(each["name"].text() for each in file["input_sequences"].items())
        node.refuse(
            f"is of type {kind!r}, but koza reads no input sequences ({names}); "
            "heads= can choose outputs that do without them"
        )
    if kind not in _NODE_TYPES:
        node.refuse(f"is of type {kind!r}, which lwtnn does not know")
    sources = node["sources"].items()
    if not sources or (len(sources) > 1 and kind in ("input", "feed_forward")):
        node.refuse(f"has {len(sources)} sources, but needs one")
    return [] if kind == "input" else [_index(each, nodes, "nodes") for each in sources]


def _index(field: Field, choices: Sequence[object], what: str) -> int:
    if (index := field.count()) >= len(choices):
        field.refuse(f"is {index}, but there are {len(choices)} {what}")
    return index


def _notes(file: Field, builder: _Builder) -> Iterator[str]:
    variables = [each for node in builder.variables.values() for each in node]
    if file.block("defaults") or any("default" in variable for variable in variables):
        yield "the file's defaults are not applied; in lwtnn only a NanReplacer applies them"
    yield from _renaming("input", input_names(file))
    yield from _renaming("output", output_names(file))
    for layer in builder.layers:
        kind = layer["architecture"].text()
        has_activation = layer.value.get("activation", "linear") != "linear"
        if has_activation and kind in ("normalization", "maxout"):
            yield f"the activation of {layer.place}, a {kind}, is ignored, as lwtnn does"


def _renaming(kind: str, by_node: Mapping[str, Sequence[str]]) -> Iterator[str]:
    own = (name for names in by_node.values() for name in names)
    pairs = zip(distinct_names(by_node), own, strict=True)
    if renamed := [new for new, old in pairs if new != old]:
        yield f"names that several {kind} nodes share have the node's in front: {listing(renamed)}"
