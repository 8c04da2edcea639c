"""Models in memory, from Keras 3 or from Keras 2 (tf-keras)."""

import json
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from koza.errors import KozaError, naming
from koza.frameworks.keras.architecture import MODEL_CLASSES, SUBCLASSED, Architecture
from koza.frameworks.keras.config import class_of
from koza.frameworks.keras.layers import require_known_class
from koza.frameworks.keras.network import keras_scorer, to_network
from koza.model import Source
from koza.model.labels import label_text
from koza.spec.fields import Field
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    if options.weights_file is not None:
        raise KozaError("weights_file= goes with an architecture file; a live model has its own")
    if _class_of(model) in ("SKLearnClassifier", "SKLearnRegressor"):
        return _read_wrapper(model, options)
    if not hasattr(model, "layers"):
        raise KozaError(f"Keras's {type(model).__name__} is not a model")
    layers = _layers_in(model)
    if not model.built:
        raise KozaError("the model is not built: train it, or begin it with an Input")
    version = import_module(type(model).__module__.partition(".")[0]).__version__
    architecture = Architecture.of(_as_saved(model), version)
    stored = [weights for layer in layers if (weights := layer.get_weights())]
    scorer = keras_scorer(model, architecture, version)
    return Source(to_network(architecture, stored, version), lambda: scorer)


def _read_wrapper(wrapper: Any, options: Options) -> Source:
    if not hasattr(wrapper, "model_"):
        raise KozaError(f"the {type(wrapper).__name__} is not fitted")
    source = read(wrapper.model_, options)
    classes = tuple(map(label_text, getattr(wrapper, "classes_", ())))
    return replace(source, model=replace(source.model, classes=classes))


def _layers_in(model: Any) -> list[Any]:
    """Foreign classes are refused here, before Keras is asked to describe them."""
    if _class_of(model) not in MODEL_CLASSES:
        raise KozaError(f"{type(model).__name__} {SUBCLASSED}")
    layers = []
    for layer in model.layers:
        if hasattr(layer, "layers"):
            layers += _layers_in(layer)
        elif _class_of(layer) != "InputLayer":
            with naming(f"layer {layer.name!r}"):
                require_known_class(_class_of(layer))
                if getattr(getattr(layer, "activation", None), "__name__", "") == "<lambda>":
                    raise KozaError("koza does not convert the custom activation 'lambda'")
            layers.append(layer)
    return layers


def _class_of(thing: Any) -> str:
    return class_of(Field({"class_name": type(thing).__name__, "module": type(thing).__module__}))


def _as_saved(model: Any) -> Field:
    """The configuration as a file would hold it."""
    try:
        text = json.dumps(model.get_config(), default=_as_json)
    except (NotImplementedError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise KozaError(f"Keras cannot describe a custom part of the model: {cause}") from error
    return Field({"class_name": _class_of(model), "config": json.loads(text)})


def _as_json(value: Any) -> Any:
    """Arrays and tensors as lists, and anything else by the name of its class."""
    array = np.asarray(value)
    return type(value).__name__ if array.dtype == object else array.tolist()
