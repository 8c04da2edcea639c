"""This reads TMVA's MLP method, and the dense networks of its DL and DNN methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.description import describe
from koza.formats.tmva.reader.document import Document
from koza.formats.tmva.reader.elements import (
    Element,
    as_float32,
    attribute,
    child,
    children,
    in_order,
    integer,
    matrix,
    numbers,
    refuse,
)
from koza.formats.tmva.spec import (
    DL_ACTIVATIONS,
    DL_OUTPUTS,
    MLP_ESTIMATORS,
    MLP_NEURON_TYPES,
    Task,
)
from koza.model import Activation, Layer, Missing
from koza.model.arrays import Floats
from koza.model.building import input_row
from koza.model.graph import Graph
from koza.model.limits import MAX_LAYERS, MAX_OUTPUTS
from koza.model.operators import Node

_DL_ABS, _DL_FAST_TANH = "4", "7"
_DNN_NOTE = (
    "today's TMVA::Reader leaves out the activations of the method DNN, and koza gives the same "
    "scores; they are not those of the training, nor those of ROOT 6.18 and earlier"
)


def read_mlp(document: Document) -> Graph:
    if next(document.weights.itersiblings("Options"), None) is not None:
        raise KozaError("has its Options after its Weights, where TMVA would ignore them")
    if (kind := document.option("NeuronInputType", "sum")) != "sum":
        raise KozaError(f"NeuronInputType {kind} is not supported")
    neuron_type = document.option("NeuronType", "sigmoid")
    hidden = _activation(
        "NeuronType", neuron_type, {**MLP_NEURON_TYPES, "radial": Activation.GAUSS}
    )
    last = _activation("EstimatorType", document.option("EstimatorType", "MSE"), MLP_ESTIMATORS)

    # Early releases have no Layout around the layers.
    layout = document.weights.find("Layout")
    elements = children(document.weights if layout is None else layout, "Layer", "NLayers")
    neurons = [children(each, "Neuron", "NNeurons") for each in in_order(elements, "Index")]
    if len(neurons) < 2 or not all(neurons):
        raise KozaError("an MLP needs two or more layers, each with neurons")
    layers = []
    for index, following in enumerate(neurons[1:]):
        is_last = index + 2 == len(neurons)
        # A row for each neuron, with its outgoing weights. The last one is the bias.
        rows = as_float32(
            [_synapses(each, len(following) - (not is_last)) for each in neurons[index]]
        )
        if hidden is Activation.GAUSS and not is_last:  # exp(-z z / 2)
            rows *= np.sqrt(0.5)
        layers.append(Layer(rows[:-1].T, rows[-1], last if is_last else hidden))
    is_multiclass = document.interface.task is Task.MULTICLASS
    return _network(document, layers, Activation.SOFTMAX if is_multiclass else Activation.LINEAR)


def read_dl(document: Document) -> Graph:
    weights = document.weights
    elements = children(weights, "*", "NetDepth")
    for element in elements:
        if element.tag != "DenseLayer":
            refuse(element, "is not supported: only dense layers are")
    if integer(weights, "InputDepth") * integer(weights, "InputHeight") > 1:
        raise KozaError("a DL network needs an InputLayout of one row")
    layers = [_dense_layer(element, "Rows", "Columns") for element in elements]
    for element, layer in zip(elements, layers, strict=True):
        if layer.n_outputs != integer(element, "Width"):
            refuse(element, "has a Width that its matrices do not have")
    return _network(document, layers, _output_function(weights))


def read_dnn(document: Document) -> Graph:
    """In today's ROOT, this method activates a copy of each layer's sums, and drops the copy."""
    elements = children(document.weights, "Layer", "Depth")
    trained = [_dense_layer(element, "rows", "cols") for element in elements]
    layers = [replace(layer, activation=Activation.LINEAR) for layer in trained]
    network = _network(document, layers, _output_function(document.weights))
    if all(layer.activation is Activation.LINEAR for layer in trained):
        return network
    return replace(network, notes=(*network.notes, _DNN_NOTE))


def as_model(document: Document, output: Node, n_inputs: int) -> Graph:
    """Describe a network or a discriminant, whose size must be the one that the file states."""
    if (n_variables := len(document.interface.inputs)) not in (0, n_inputs):
        raise KozaError(f"has {n_variables} variables, but its weights take {n_inputs}")
    n_due = 1 if document.interface.task is Task.CLASSIFICATION else len(document.output_names)
    if n_due != output.size:
        raise KozaError(f"the weights give {output.size} outputs, but the file describes {n_due}")
    return Graph.of(output, missing=Missing.refused(n_inputs), **describe(document))


def _synapses(neuron: Element, count: int) -> Floats:
    if (stated := integer(neuron, "NSynapses")) != count:
        refuse(neuron, f"has NSynapses={stated}, but {count} neurons follow")
    return numbers(neuron, count)


def _dense_layer(element: Element, rows: str, columns: str) -> Layer:
    weights, bias = (
        as_float32(matrix(child(element, tag), rows, columns)) for tag in ("Weights", "Biases")
    )
    code = attribute(element, "ActivationFunction").strip()
    known = {**DL_ACTIVATIONS, _DL_ABS: Activation.LEAKY_RELU, _DL_FAST_TANH: Activation.TANH}
    activation = _activation("ActivationFunction", code, known)
    return Layer(weights, bias.ravel(), activation, -1.0 if code == _DL_ABS else 1.0)


def _output_function(weights: Element) -> Activation:
    return _activation("OutputFunction", attribute(weights, "OutputFunction"), DL_OUTPUTS)


def _activation(what: str, name: str, known: Mapping[str, Activation]) -> Activation:
    for candidate, activation in known.items():
        if candidate.lower() == name.lower():
            return activation
    raise KozaError(f"{what} {name!r} is not supported")


def _network(document: Document, layers: Sequence[Layer], output: Activation) -> Graph:
    if not 0 < len(layers) <= MAX_LAYERS or layers[-1].n_outputs > MAX_OUTPUTS:
        raise KozaError(
            f"has no layers, or is past koza's limits of {MAX_LAYERS:,} layers and "
            f"{MAX_OUTPUTS:,} outputs"
        )
    x = input_row(layers[0].n_inputs)
    for layer in layers:
        x = layer.build(x)
    return as_model(document, output.build(x), layers[0].n_inputs)
