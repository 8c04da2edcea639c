"""Networks become TMVA's MLP method, which computes in double, or else its DL method."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from lxml import etree
from lxml.builder import E

from koza.errors import KozaError
from koza.formats.tmva.spec import (
    DL_ACTIVATIONS,
    DL_OUTPUTS,
    MLP_ESTIMATORS,
    MLP_NEURON_TYPES,
    Task,
)
from koza.formats.tmva.writer.experiments import NO_NETWORKS
from koza.formats.tmva.writer.frame import Method, as_stored, class_names
from koza.model import Activation, Layer, Network, ScoreKind
from koza.model.arrays import Floats, Floats32, to_float32
from koza.model.rewrites.layers import (
    compose,
    merge_linear_layers,
    with_activations,
    with_split_weights,
)

_SAFE_LOGIT = 60.0  # exp overflows float32 at 88, and a sum of them sooner
_ROUNDING_NOTE = (
    "TMVA rounds this network to float32, which shows in the scores if the inputs are far larger "
    "than 1; if yours are, validate the file on your events"
)
# The Reader needs them all, though they only describe a training and its batches.
_DL_CONSTANTS = {
    **dict.fromkeys(("InputDepth", "InputHeight", "BatchSize", "BatchDepth", "BatchHeight"), "1"),
    "Initialization": "Z",
    "Regularization": "0",
    "WeightDecay": "0",
}


def network_method(network: Network) -> Method:
    if network.missing.learned or network.missing.has_sentinel:
        raise KozaError(
            "a TMVA network cannot fill in missing values; fill them before the Reader and convert "
            "the network alone, or write C++ or ONNX"
        )
    network = replace(network, layers=merge_linear_layers(network.layers))
    if any(layer.activation is Activation.SOFTMAX for layer in network.layers[:-1]):
        raise KozaError("TMVA cannot express a softmax before the last layer")
    network = with_activations(network, {*DL_ACTIVATIONS.values(), Activation.SOFTMAX}, "TMVA")

    if network.score is ScoreKind.MULTICLASS:
        task = Task.MULTICLASS
    else:
        task = Task.CLASSIFICATION if network.score.is_binary else Task.REGRESSION
    # Without a scaling, inputs may be in MeV, where no probe goes and rounding shows.
    is_unscaled = not network.shift.any() and (network.scale == 1).all()
    is_double = not any((to_float32(each.weights) == each.weights).all() for each in network.layers)
    is_relu = all(layer.activation is Activation.RELU for layer in network.layers[:-1])
    notes = []
    if is_unscaled and is_double and is_relu:
        network = _with_remainders(network)
        notes.append("each unit comes twice, to make up for float32 weights")
    layers, transforms = _with_scaling(network, task)
    method = _as_mlp(layers, task) or _as_dl(layers, task)
    if is_unscaled and (method.name == "DL" or (is_double and not is_relu)):  # DL adds in float32
        notes.append(_ROUNDING_NOTE)
    return replace(method, transforms=transforms).noting(*notes)


def _with_remainders(network: Network) -> Network:
    """Give each unit of a ReLU network a copy, which adds what float32 takes from its weights."""
    *hidden, last = network.layers
    if last.activation is Activation.SOFTMAX:  # the Reader rounds the logits too
        *rounds, logits = _less_their_maximum(last)
        network = replace(
            network, layers=(*hidden, *rounds, replace(logits, activation=last.activation))
        )
    return with_split_weights(network)


def _with_scaling(network: Network, task: Task) -> tuple[list[Layer], tuple[etree._Element, ...]]:
    """Put the input scaling into the layers, but for a shift, which Normalize subtracts first.

    Folded into a float32 bias, a large shift would cancel the digits that tell events apart.
    """
    first, *others = network.layers
    weights, shift = first.weights * network.scale, network.shift
    scaled = replace(first, weights=weights)
    if not shift.any():
        return [scaled, *others], ()
    # A range over which an input moves the layer by about 1, so that its rounding moves it little.
    reach = scaled.reach
    width = np.maximum(1 / np.where(reach > 0, reach, 1).clip(1e-30, 1e30), 1e-6 * np.abs(shift))
    low, high = as_stored(shift - width), as_stored(shift + width)
    # Normalize gives (x - centre) * scale, with these very numbers.
    scale = 2 * to_float32(1 / (high - low).astype(np.float64)).astype(np.float64)
    centre = low + 1 / scale
    first = replace(first, weights=weights / scale, bias=first.bias + weights @ (centre - shift))
    return [first, *others], (_normalize(network, task, low, high),)


def _normalize(network: Network, task: Task, low: Floats32, high: Floats32) -> etree._Element:
    def listed(tag: str) -> etree._Element:
        entries = [
            E(tag, Type="Variable", Label=each.label or each.name, Expression=each.name)
            for each in network.inputs
        ]
        return E(tag, {f"N{tag}s": str(len(entries))}, *entries)

    def ranges() -> Iterator[etree._Element]:
        for index, (least, most) in enumerate(zip(low, high, strict=True)):
            yield E.Range(Index=str(index), Min=f"{least:.9g}", Max=f"{most:.9g}")

    # One entry for each class, and if there are several, one for all together.
    n_classes = len(class_names(network, task))
    classes = [
        E.Class(E.Ranges(*ranges()), ClassIndex=str(index))
        for index in range(n_classes + (n_classes > 1))
    ]
    selection = E.Selection(listed("Input"), listed("Output"))
    return E.Transform(selection, *classes, Name="Normalize", UseOffsetOrNot="UseOffset")


def _as_mlp(layers: list[Layer], task: Task) -> Method | None:
    """Give None unless all hidden layers share an activation that an MLP has."""
    last = layers[-1].activation
    if (last is Activation.SOFTMAX) != (task is Task.MULTICLASS):
        return None
    if last is Activation.SOFTMAX:  # which the Reader adds by itself
        last = Activation.LINEAR
    elif last not in MLP_ESTIMATORS.values():
        layers, last = [*layers, Layer.elementwise(layers[-1].n_outputs)], Activation.LINEAR
    hidden, *others = {layer.activation for layer in layers[:-1]} or {Activation.LINEAR}
    if others or hidden not in MLP_NEURON_TYPES.values():
        return None
    options = {
        "NeuronType": _name(hidden, MLP_NEURON_TYPES),
        "EstimatorType": _name(last, MLP_ESTIMATORS),
    }
    # A neuron lists its outgoing weights, and the last of each layer is the bias.
    rows = [np.vstack([layer.weights.T, layer.bias]) for layer in layers]
    rows.append(np.empty((layers[-1].n_outputs, 0)))
    layout = [
        E.Layer(
            *(E.Neuron(_text(row), NSynapses=str(len(row))) for row in neurons),
            Index=str(index),
            NNeurons=str(len(neurons)),
        )
        for index, neurons in enumerate(rows)
    ]
    weights = E.Weights(E.Layout(*layout, NLayers=str(len(layout))))
    return Method("MLP", task, options, _lines(weights), NO_NETWORKS)


def _as_dl(layers: list[Layer], task: Task) -> Method:
    output = Activation.LINEAR
    if layers[-1].activation in DL_OUTPUTS.values():
        output = layers[-1].activation
        layers = [*layers[:-1], replace(layers[-1], activation=Activation.LINEAR)]
    if output is Activation.SOFTMAX and not _has_small_outputs(layers):
        layers = [*layers[:-1], *_less_their_maximum(layers[-1])]
    attributes = {
        "NetDepth": str(len(layers)),
        "InputWidth": str(layers[0].n_inputs),
        "BatchWidth": str(layers[0].n_inputs),
        "LossFunction": "R" if task is Task.REGRESSION else "C",
        "OutputFunction": _name(output, DL_OUTPUTS),
    }
    dense = [
        E.DenseLayer(
            _matrix("Weights", layer.weights),
            _matrix("Biases", layer.bias[:, None]),
            Width=str(layer.n_outputs),
            ActivationFunction=_name(layer.activation, DL_ACTIVATIONS),
        )
        for layer in layers
    ]
    weights = E.Weights(attributes | _DL_CONSTANTS, *dense)
    method = Method("DL", task, {"Architecture": "CPU"}, _lines(weights), NO_NETWORKS)
    if task is Task.REGRESSION and layers[-1].n_outputs > 1:
        return method.noting("ROOT 6.22 aborts on a DL network with several targets")
    return method


def _has_small_outputs(layers: list[Layer]) -> bool:
    is_bounded = len(layers) > 1 and layers[-2].activation.is_bounded
    return is_bounded and layers[-1].largest_sum < _SAFE_LOGIT


def _less_their_maximum(logits: Layer) -> list[Layer]:
    """Make layers that give `z - max(z)`, since DL's softmax takes the exp of what it is given.

    Each is a round of a knockout by `max(a, b) = b + relu(a - b)`, which carries all else along as
    `relu(v) - relu(-v)`.
    """
    n_logits = logits.n_outputs
    layers, values, rivals = [], logits, np.arange(n_logits)
    while len(rivals) > 1:
        first, second = rivals[::2], np.append(rivals, rivals[-1])[1::2]
        rows = np.eye(values.n_outputs)
        carried = np.vstack([rows[:n_logits], rows[second]])
        units = np.vstack([carried, -carried, rows[first] - rows[second]])
        layers.append(compose(values, Layer(units, np.zeros(len(units)), Activation.RELU)))
        # The new values are the logits, and after them the winners.
        rows = np.eye(len(carried))
        values = Layer(np.hstack([rows, -rows, rows[:, n_logits:]]), np.zeros(len(rows)))
        rivals = n_logits + np.arange(len(first))
    rows = np.eye(values.n_outputs)
    return [*layers, compose(values, Layer(rows[:n_logits] - rows[rivals], np.zeros(n_logits)))]


def _name(activation: Activation, known: Mapping[str, Activation]) -> str:
    return next(name for name, each in known.items() if each is activation)


def _text(values: Floats) -> str:
    return ("%.9g " * values.size % tuple(as_stored(values).ravel().tolist())).rstrip()


def _matrix(tag: str, values: Floats) -> etree._Element:
    return E(tag, _text(values), Rows=str(values.shape[0]), Columns=str(values.shape[1]))


def _lines(weights: etree._Element) -> list[str]:
    etree.indent(weights, level=1)
    return ["  ", etree.tostring(weights, encoding="unicode"), "\n"]
