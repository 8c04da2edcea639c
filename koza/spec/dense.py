"""What AGILEPack and lwtnn share: plain dense layers in double, and values that go by name."""

from collections.abc import Collection

from koza.errors import KozaError
from koza.model import Activation, Model, Network
from koza.model.rewrites.fills import fill_with_layers
from koza.model.rewrites.layers import with_activations
from koza.spec.cpp_text import literal


def plain_network(model: Model, allowed: Collection[Activation], consumer: str) -> Network:
    """The model as scaling and layers with the allowed activations, or a refusal."""
    if not isinstance(model, Network):
        raise KozaError(f"{consumer} takes networks, not forests")
    return fill_with_layers(with_activations(model, allowed, consumer), consumer)


def nan_notes(model: Model, consumer: str) -> tuple[str, ...]:
    if not model.missing.takes_nan.any():
        return ()
    return (f"the source scores events that hold NaN, but {consumer} returns NaN for them",)


def cpp_inputs_by_name(model: Model) -> str:
    """A C++ initialiser for a map of the inputs."""
    pairs = (f"{{{literal(name)}, inputs.at({i})}}" for i, name in enumerate(model.variables))
    return f"{{{', '.join(pairs)}}}"


def cpp_outputs_in_order(model: Model) -> str:
    """A C++ initialiser for a vector of the values in the map `outputs`."""
    return f"{{{', '.join(f'outputs.at({literal(name)})' for name in model.outputs)}}}"
