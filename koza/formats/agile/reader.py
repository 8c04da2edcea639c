"""The reader turns AGILEPack's YAML into a network that scores as `predict_map` does."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from koza.errors import listing, naming
from koza.formats.agile.spec import ACTIVATIONS, BRANCH_TYPES, PROVENANCE_KEY, softmax_notes
from koza.formats.agile.yaml_nodes import parse
from koza.model import Layer, Missing, Network, Origin, Variable
from koza.model.arrays import Floats
from koza.model.network import infer_score
from koza.spec import provenance
from koza.spec.fields import Field, read_within_limits

_ACTIVATIONS = {name: activation for activation, name in ACTIVATIONS.items()}
_LETTERS: dict[str, Any] = {name: letter for letter, name in BRANCH_TYPES.items()}
_MATRIX_HEAD = re.compile(r"#EM\|([1-9][0-9]{0,8})\|([1-9][0-9]{0,8}),")


def read_network(path: Path) -> Network:
    with _parsed(path) as file:
        block = file["network"]
        names, outputs = _distinct(block["input_order"]), _distinct(block["target_order"])
        layers = _layers(block, len(names))
        means, sds = block["scaling"]["mean"], block["scaling"]["sd"]
        branches = file.block("branches")
        network = Network(
            layers=layers,
            shift=np.array([means[name].number() for name in names]),
            scale=np.array([_scale(sds[name]) for name in names]),
            inputs=tuple(_variable(name, branches.get(name)) for name in names),
            output_names=outputs,
            score=infer_score(layers[-1]),
            origin=Origin("AGILEPack", "", "neural_net"),
            missing=Missing.refused(len(names)),
            takes_doubles=True,
        )
        network = replace(network, notes=(*_notes(file, network), *softmax_notes(network)))
        return provenance.restore(network, file.texts(PROVENANCE_KEY))


def output_names(path: Path) -> tuple[str, ...]:
    with _parsed(path) as file:
        return file["network"]["target_order"].names()


@contextmanager
def _parsed(path: Path) -> Iterator[Field]:
    with naming(path):
        content = read_within_limits(path)
        with naming("read as AGILEPack"):
            yield Field(parse(content))


def _distinct(field: Field) -> tuple[str, ...]:
    seen = set()
    for name in (names := field.names()):
        if name in seen:
            field.refuse(f"has the duplicate name {name!r}")
        seen.add(name)
    return names or field.refuse("is empty")


def _layers(block: Field, width: int) -> tuple[Layer, ...]:
    layers = []
    for name in _distinct(block["layer_access"]):
        layers.append(layer := _layer(field := block[name], width))
        if _one_of(field["class"], ("layer", "autoencoder")) == "autoencoder":
            _layer(field["decoder"], layer.n_outputs)  # never used, but AGILEPack needs it to load
        width = layer.n_outputs
    return tuple(layers)


def _layer(field: Field, n_inputs: int) -> Layer:
    for key in ("learning", "momentum", "regularizer"):
        field[key].number()
    field["batchsize"].count()
    if (stated := field["inputs"].count()) != n_inputs:
        field.refuse(f"has {stated} inputs, but gets {n_inputs} values")
    n_outputs = field["outputs"].count()
    return Layer(
        _matrix(field["weights"], n_outputs, n_inputs),
        _matrix(field["bias"], n_outputs, 1)[:, 0],
        _ACTIVATIONS[_one_of(field["activation"], list(_ACTIVATIONS))],
    )


def _matrix(field: Field, rows: int, columns: int) -> Floats:
    text = field.text()
    if not (head := _MATRIX_HEAD.match(text)):
        field.refuse('must be a matrix in quotes, "#EM|rows|columns,value,..."')
    if (int(head[1]), int(head[2])) != (rows, columns):
        field.refuse(f"is {head[1]} by {head[2]}, but the layer's sizes need {rows} by {columns}")
    if (count := text.count(",")) != rows * columns:
        field.refuse(f"has {count} entries, but {rows} by {columns} needs {rows * columns}")
    return Field(text[head.end() :].split(","), field.place).numbers().reshape(rows, columns)


def _scale(sd: Field) -> float:
    if (value := sd.number()) == 0 or math.isinf(1 / value):
        sd.refuse("is 0 (a constant training column), and AGILEPack divides by it")
    return 1 / value


def _variable(name: str, branch: Field | None) -> Variable:
    return Variable(name, _LETTERS[_one_of(branch, list(_LETTERS))]) if branch else Variable(name)


def _one_of(field: Field, known: Sequence[str]) -> str:
    if (name := field.text()) not in known:
        field.refuse(f"is {name!r}, but AGILEPack knows only {listing(known)}")
    return name


def _notes(file: Field, network: Network) -> Iterator[str]:
    """Say what AGILEPack's tree reader did in training, and `predict_map` leaves to the caller."""
    inputs = set(network.variables)
    for quantity, edges in file.block("binning").items():
        absolute = re.fullmatch(r"abs\((.*)\)", quantity.replace(" ", ""))
        if (name := f"categ_{absolute[1] if absolute else quantity}") in inputs:
            yield (
                f"the caller must bin {quantity}: the input {name} is its bin number from 0, with "
                f"the edges {_numbers(edges)} and lower edges included"
            )
    for quantity, ends in file.block("constraints").items():
        yield f"trained under the constraint {quantity} in {_numbers(ends)}, which scoring ignores"
    scaled = file["network"]["scaling"]["mean"]
    if targets := [name for name in network.outputs if name in scaled and name not in inputs]:
        yield f"the outputs {listing(targets)} stay standardised, as AGILEPack returns them"


def _numbers(field: Field) -> str:
    return f"[{', '.join(field.names())}]"
