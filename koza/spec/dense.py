"""AGILEPack and lwtnn are alike: both have dense layers in double, and values that go by name."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain

from koza.common.files import read_blocks
from koza.errors import KozaError
from koza.model import Activation, Model, Network
from koza.model.rewrites.fills import fill_with_layers
from koza.model.rewrites.layers import with_activations
from koza.spec.cpp_text import literal
from koza.spec.fields import MAX_BYTES
from koza.spec.plugins import Candidate


def mentions(file: Candidate, pattern: bytes) -> bool:
    """Search all of a file, whose keys have no fixed order. Without its zeros, UTF-16 fits too."""
    with suppress(KozaError):  # too large or damaged, and the opening showed nothing
        blocks = chain([file.opening], read_blocks(file.path, MAX_BYTES))
        return any(re.search(pattern, block.replace(b"\0", b"")) for block in blocks)
    return False


def plain_network(model: Model, allowed: Collection[Activation], consumer: str) -> Network:
    """Give the model as scaling and layers with the allowed activations, or refuse it."""
    if not isinstance(model, Network):
        raise KozaError(f"{consumer} takes networks, not forests")
    return fill_with_layers(with_activations(model, allowed, consumer), consumer)


def nan_notes(model: Model, consumer: str) -> tuple[str, ...]:
    if not model.missing.takes_nan.any():
        return ()
    return (f"the source scores events that hold NaN, but {consumer} returns NaN for them",)


def cpp_inputs_by_name(names: Sequence[str], first: int = 0) -> str:
    """Write a C++ initialiser for a map of the inputs, from the one at `first` on."""
    pairs = (f"{{{literal(name)}, inputs.at({i})}}" for i, name in enumerate(names, first))
    return f"{{{', '.join(pairs)}}}"


def cpp_outputs_in_order(model: Model) -> str:
    """Write a C++ initialiser for a vector of the values in the map `outputs`."""
    return f"{{{', '.join(f'outputs.at({literal(name)})' for name in model.outputs)}}}"
