"""This is the table of the layers that koza converts."""

import re

from koza.errors import KozaError
from koza.frameworks.keras import activations, core, merging, normalising, spatial
from koza.frameworks.keras.config import Config
from koza.frameworks.keras.tensors import Kind

KINDS: dict[str, Kind] = {
    **core.KINDS,
    **activations.KINDS,
    **normalising.KINDS,
    **merging.KINDS,
    **spatial.KINDS,
}

_SWITCHES = {"bias": "use_bias", "gamma": "scale", "beta": "center"}
_FAMILIES = {
    "LSTM|GRU|RNN|Bidirectional": "recurrent",
    "Attention|Transformer": "attention",
    r"(^|\.)Q[A-Z]": "QKeras's quantised",
    r"Quantize|Ternary": "quantised",
    r"\.": "custom",
}


def check_layer(kind: str, config: Config) -> None:
    """Refuse what koza can tell from the settings alone that it does not convert."""
    if kind == "Lambda":
        raise KozaError(
            "koza does not convert Lambda layers, which hold Python code; apply the operators to "
            "the tensor itself"
        )
    if kind not in KINDS:
        family = next((f"{name} " for key, name in _FAMILIES.items() if re.search(key, kind)), "")
        raise KozaError(f"koza does not convert {family}{kind} layers")
    config.require_understood(KINDS[kind].settings, KINDS[kind].switched_off)
    # Early releases give an Embedding the type of its input.
    if config.dtype not in ("float32", "float64", "int32" if kind == "Embedding" else ""):
        raise KozaError(f"koza does not convert the quantised or rounded dtype {config.dtype!r}")
    activations.activation_of(config)


def weight_roles(kind: str, config: Config) -> tuple[str, ...]:
    """List the weights that Keras stores for a layer, in their order."""
    if config.get("mean") is not None:  # a Normalization that was given its moments
        return ()
    return tuple(role for role in KINDS[kind].roles if config.get(_SWITCHES.get(role, ""), True))
