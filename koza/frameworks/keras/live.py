"""A model in memory, of Keras 3 or of Keras 2 (tf-keras), is read as if it had been saved."""

import json
import warnings
from importlib import import_module
from typing import Any

import numpy as np

from koza.errors import KozaError
from koza.frameworks.keras.architecture import (
    MODEL_CLASSES,
    SUBCLASSED,
    Architecture,
    LayerEntry,
    name_of,
    read_architecture,
)
from koza.frameworks.keras.building import Stored, require_supported, to_graph
from koza.frameworks.keras.config import class_of
from koza.frameworks.keras.releases import Release
from koza.frameworks.keras.scoring import keras_scorer
from koza.model import Source
from koza.model.rewrites.composition import simplify
from koza.spec.fields import Field
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    if options.weights_file is not None:
        raise KozaError("weights_file= goes with an architecture file; a live model has its own")
    if not hasattr(model, "layers"):
        raise KozaError(f"Keras's {type(model).__name__} is not a model")
    entry = {"class_name": type(model).__name__, "module": type(model).__module__}
    if class_of(Field(entry)) not in MODEL_CLASSES:
        raise KozaError(f"{type(model).__name__} {SUBCLASSED}")
    if not model.built:
        raise KozaError("the model is not built: train it, or begin it with an Input")
    version = import_module(_package(type(model))).__version__
    release = Release.of(None, version)
    described = _corrected({**entry, "config": _config_of(model)}, model, release)
    architecture = read_architecture(Field(described), release)
    require_supported(architecture, options)
    graph, heads = to_graph(architecture, _weights(architecture, model), release, options)
    scorer = keras_scorer(model, version, architecture, graph, heads)
    return Source(simplify(graph), lambda: scorer)


def _package(thing: Any) -> str:
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def _own_activation(layer: Any) -> str | None:
    """Name the user's function, which Keras would describe as its own if it had such a name."""
    function = getattr(layer, "activation", None)
    if function is None or _package(function) in (_package(type(layer)), "tensorflow"):
        return None
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def _config_of(model: Any) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # that a lambda is unsafe to save
            return json.loads(json.dumps(model.get_config(), default=_as_json))
    except (NotImplementedError, TypeError, ValueError) as error:
        for layer in model._flatten_layers():
            if name := _own_activation(layer):
                raise KozaError(
                    f"layer {layer.name!r}: koza does not convert the custom activation {name!r}"
                ) from error
        cause = str(error).strip().partition("\n")[0]
        raise KozaError(f"Keras cannot describe a custom part of the model: {cause}") from error


def _as_json(value: Any) -> Any:
    """Give arrays and tensors as lists, and anything else by its name."""
    if value is ...:
        return {"class_name": "__ellipsis__"}
    if hasattr(value, "as_datatype_enum"):  # one of TensorFlow's dtypes
        return value.name
    array = np.asarray(value)
    return type(value).__name__ if array.dtype == object else array.tolist()


def _corrected(entry: dict[str, Any], layer: Any, release: Release) -> dict[str, Any]:
    """Add what Keras leaves out: whose a class or a function is, and a layer's second use."""
    entry["module"], config = type(layer).__module__, entry["config"]
    if name := _own_activation(layer):
        config["activation"] = {"class_name": "function", "config": name}
    if (kind := class_of(Field(entry))) == "TimeDistributed":
        _corrected(config["layer"], layer.layer, release)
    elif kind in MODEL_CLASSES and "layers" in config:
        entries = {name_of(Field(each)): each for each in config["layers"]}
        for inner in layer.layers:
            if inner.name in entries:
                _corrected(entries[inner.name], inner, release)
        if kind == "Sequential" and (applied := _applied_layers(layer, release)):
            config["layers"] = [entries[each.name] for each in applied if each.name in entries]
    return entry


def _applied_layers(sequential: Any, release: Release) -> list[Any]:
    if release.major >= 3:
        return list(sequential._layers)
    by_depth = getattr(sequential, "_nodes_by_depth", {})
    return [node.layer for depth in sorted(by_depth, reverse=True) for node in by_depth[depth]]


def _weights(entry: Architecture | LayerEntry, live: Any) -> Stored:
    if isinstance(entry, Architecture):
        layers = [each for each in entry.layers.values() if each.roles or each.inner]
        parts = (_weights(each, live.get_layer(each.name)) for each in layers)
        return {address: arrays for part in parts for address, arrays in part.items()}
    if entry.inner:
        return _weights(entry.inner, live.layer if isinstance(entry.inner, LayerEntry) else live)
    return {entry.address: live.get_weights()}
