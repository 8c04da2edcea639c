"""TMVA's MLP method, and the dense networks of its DL method."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.reader.description import describe
from koza.formats.tmva.reader.document import (
    Document,
    Element,
    attribute,
    child,
    children,
    in_order,
    integer,
    matrix,
    numbers,
    place,
)
from koza.formats.tmva.reader.transforms import Transformations
from koza.formats.tmva.spec import (
    DL_ACTIVATIONS,
    DL_OUTPUTS,
    MLP_ESTIMATORS,
    MLP_NEURON_TYPES,
    Task,
)
from koza.model import Activation, Layer, Missing, Network
from koza.model.arrays import Floats, to_float32

_MAX_LAYERS = 1000
_MAX_OUTPUTS = 4096
_DL_ABS, _DL_FAST_TANH = "4", "7"


def read_mlp(document: Document) -> Network:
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
        rows = _float32(
            [_synapses(each, len(following) - (not is_last)) for each in neurons[index]]
        )
        if hidden is Activation.GAUSS and not is_last:  # exp(-z z / 2)
            rows *= np.sqrt(0.5)
        layers.append(Layer(rows[:-1].T, rows[-1], last if is_last else hidden))
    is_multiclass = document.interface.task is Task.MULTICLASS
    return _network(document, layers, Activation.SOFTMAX if is_multiclass else Activation.LINEAR)


def read_dl(document: Document) -> Network:
    weights = document.weights
    elements = children(weights, "*", "NetDepth")
    for element in elements:
        if element.tag != "DenseLayer":
            raise KozaError(f"{place(element)} is not supported: only dense layers are")
    if not elements or integer(weights, "InputDepth") * integer(weights, "InputHeight") > 1:
        raise KozaError("a DL network needs layers, and an InputLayout of one row")
    output = _activation("OutputFunction", attribute(weights, "OutputFunction"), DL_OUTPUTS)
    return _network(document, [_dense_layer(element) for element in elements], output)


def _synapses(neuron: Element, count: int) -> Floats:
    if (stated := integer(neuron, "NSynapses")) != count:
        raise KozaError(f"{place(neuron)} has NSynapses={stated}, but {count} neurons follow")
    return numbers(neuron, count)


def _dense_layer(element: Element) -> Layer:
    weights, bias = (_float32(matrix(child(element, tag))) for tag in ("Weights", "Biases"))
    if not len(weights) == bias.size == integer(element, "Width"):
        raise KozaError(f"{place(element)} has a Width that its matrices do not have")
    code = attribute(element, "ActivationFunction").strip()
    known = {**DL_ACTIVATIONS, _DL_ABS: Activation.LEAKY_RELU, _DL_FAST_TANH: Activation.TANH}
    activation = _activation("ActivationFunction", code, known)
    return Layer(weights, bias.ravel(), activation, -1.0 if code == _DL_ABS else 1.0)


def _float32(values: Floats | list[Floats]) -> Floats:
    return to_float32(values).astype(np.float64)


def _activation(what: str, name: str, known: Mapping[str, Activation]) -> Activation:
    for candidate, activation in known.items():
        if candidate.lower() == name.lower():
            return activation
    raise KozaError(f"{what} {name!r} is not supported")


def _network(document: Document, layers: list[Layer], output: Activation) -> Network:
    """The layers with the function that follows them, between the file's transformations."""
    n_inputs, n_outputs = layers[0].n_inputs, layers[-1].n_outputs
    if len(layers) > _MAX_LAYERS or n_outputs > _MAX_OUTPUTS:
        raise KozaError(f"is past koza's limits of {_MAX_LAYERS} layers and {_MAX_OUTPUTS} outputs")
    if (n_variables := len(document.interface.variables)) not in (0, n_inputs):
        raise KozaError(f"has {n_variables} variables, but its first layer takes {n_inputs}")
    task = document.interface.task
    if (n_due := 1 if task is Task.CLASSIFICATION else len(document.output_names)) != n_outputs:
        raise KozaError(f"the network has {n_outputs} outputs, but the file describes {n_due}")

    transformations = Transformations(document)
    _append(layers, np.ones(n_outputs), np.zeros(n_outputs), output)
    if task is Task.REGRESSION:
        _append(layers, *transformations.after_outputs(n_outputs), Activation.LINEAR)
    shift, scale = np.zeros(n_inputs), np.ones(n_inputs)
    if steps := transformations.before_layers():
        for step in reversed(steps[1:]):
            layers[0] = step.folded_into(layers[0])
        layers[0], shift, scale = steps[0].mixed_into(layers[0]), steps[0].centre, steps[0].scale
    return Network(
        layers=tuple(layers),
        shift=shift,
        scale=scale,
        missing=Missing.refused(n_inputs),
        **describe(document),
    )


def _append(layers: list[Layer], factor: Floats, offset: Floats, activation: Activation) -> None:
    """Follow the layers with `activation(factor * y + offset)`, within the last if it is linear."""
    last = layers[-1]
    if last.activation is Activation.LINEAR:
        weights, bias = factor[:, None] * last.weights, factor * last.bias + offset
        layers[-1] = replace(last, weights=weights, bias=bias, activation=activation)
    elif activation is not Activation.LINEAR or (factor != 1).any() or offset.any():
        layers.append(Layer.elementwise(last.n_outputs, factor, offset, activation))
