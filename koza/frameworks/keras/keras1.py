"""Keras 1 has other names for some layers and settings."""

from typing import Any

from koza.errors import KozaError
from koza.frameworks.keras.config import Config

_RENAMED = {"bias": "use_bias", "p": "rate", "sigma": "stddev"}
_UNUSED = ("init", "input_dtype", "dropout", "input_length")
_MERGES = {"sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum"}


def translated(kind: str, config: Config) -> tuple[str, Config]:
    """Give the layer as Keras 2 would have saved it."""
    settings: dict[str, Any] = {
        _RENAMED.get(key, key): value
        for key, value in config.settings.items()
        if key not in _UNUSED
    }
    if kind == "Dense":
        settings.pop("input_dim", None)
        settings["units"] = settings.pop("output_dim", None)
    elif kind == "BatchNormalization":
        if settings.pop("mode", 0) != 0:  # the others use the moments of the batch
            config.refuse("mode")
        if not config.release.is_at_least("1.0.8"):
            raise KozaError(
                "before Keras 1.0.8, BatchNormalization's formula depends on the backend, which "
                "the file does not state"
            )
    elif kind == "Merge":
        if (mode := config.choice("mode", *_MERGES, "concat")) == "concat":
            return "Concatenate", Config({"axis": config.get("concat_axis")}, config.release)
        return _MERGES[mode], Config({}, config.release)
    elif kind.endswith("2D"):  # whose order of axes may come from the user's keras.json
        raise KozaError(f"koza does not convert Keras 1's {kind} layers")
    return kind, Config(settings, config.release)
