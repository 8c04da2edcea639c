"""A format for koza: networks as NumPy archives, for a consumer that knows three activations."""

from pathlib import Path

import numpy as np

from koza import Format, KozaError
from koza.model import Activation, Layer, Missing, Model, Network, Origin, Variable
from koza.model.network import infer_score
from koza.model.rewrites.fills import fill_with_layers
from koza.model.rewrites.layers import with_activations

ACTIVATIONS = (Activation.LINEAR, Activation.RELU, Activation.SIGMOID)


def write(model: Model, path: Path) -> None:
    if not isinstance(model, Network):
        raise KozaError("npz takes networks, not forests")
    network = fill_with_layers(with_activations(model, ACTIVATIONS, "npz"), "npz")
    with path.open("wb") as file:
        np.savez(
            file,
            variables=network.variables,
            shift=network.shift,
            scale=network.scale,
            activations=[layer.activation.value for layer in network.layers],
            **{f"weights_{i}": layer.weights for i, layer in enumerate(network.layers)},
            **{f"bias_{i}": layer.bias for i, layer in enumerate(network.layers)},
        )


def read(path: Path) -> Network:
    with np.load(path) as arrays:
        layers = tuple(
            Layer(arrays[f"weights_{i}"], arrays[f"bias_{i}"], Activation(name))
            for i, name in enumerate(arrays["activations"].tolist())
        )
        return Network(
            layers=layers,
            shift=arrays["shift"],
            scale=arrays["scale"],
            inputs=tuple(map(Variable, arrays["variables"].tolist())),
            missing=Missing.refused(layers[0].n_inputs),
            score=infer_score(layers[-1]),
            origin=Origin("npz", "", "network"),
        )


FORMAT = Format(suffixes=(".npz",), write=write, read=read, description="networks for NumPy")
