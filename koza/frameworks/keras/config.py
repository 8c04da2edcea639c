"""The settings of one layer, as Keras 2 and 3 write them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import Floats, to_float32
from koza.spec.fields import Field
from koza.spec.json_values import numbers

TRAINING_ONLY = ("_initializer", "_regularizer", "_constraint")
_COMMON_SETTINGS = {"name", "trainable", "dtype", "batch_input_shape"}


@dataclass(frozen=True)
class Config:
    """A layer's settings, and what it needs to know of the model around it."""

    settings: Field
    width: int  # of its input
    is_keras_3: bool

    @classmethod
    def of(cls, entry: Field, understood: Collection[str], width: int, is_keras_3: bool) -> Self:
        """Refuses any setting beyond those that are understood."""
        config = cls(Field(entry["config"].value, "config"), width, is_keras_3)
        for key, setting in config.settings.entries().items():
            is_known = key in understood or key in _COMMON_SETTINGS or key.endswith(TRAINING_ONLY)
            # Keras adds features, such as quantisation, as settings that are None while unused.
            if not is_known and setting.value is not None:
                config.refuse(key)
        if "dtype" in config.settings:
            require_float(config.settings["dtype"])
        return config

    def get(self, key: str, default: Any = None) -> Any:
        return self.settings.value.get(key, default)

    def numbers(self, key: str, default: float | None = None) -> Floats:
        """One number or one for each input, rounded as the layer rounds its constants."""
        is_default = default is not None and key not in self.settings
        setting = Field(default) if is_default else self.settings[key]
        values = numbers(unwrapped(setting))
        if values.shape not in ((), (1,), (self.width,), (1, self.width)):
            setting.refuse(f"must be one number or {self.width}, not {values.size}")
        is_double = "dtype" in self.settings and _policy(self.settings["dtype"]) == "float64"
        return (values if is_double else to_float32(values)).astype(np.float64).ravel()

    def number(self, key: str, default: float) -> float:
        if len(values := self.numbers(key, default)) != 1:
            self.settings[key].refuse("must be one number")
        return float(values[0])

    def axes(self, key: str, default: int | None) -> list[int]:
        """Either no axis or the last, which is all that a flat event has."""
        if self.get(key, default) is None:
            return []
        setting = self.settings[key] if key in self.settings else Field(default)
        axes = numbers(unwrapped(setting), whole=True).ravel().tolist()
        if axes not in ([], [1], [-1]):
            self.refuse(key)
        return axes

    def refuse(self, key: str) -> NoReturn:
        raise KozaError(f"koza does not convert the setting {key}={self.get(key)!r:.80}")


def class_of(entry: Field) -> str:
    """The name of an object's class. One from outside Keras cannot pass for Keras's own."""
    name = entry["class_name"].text()
    module = entry.value.get("module", "keras")
    is_own = isinstance(module, str) and module.partition(".")[0] in ("keras", "tf_keras")
    return name if is_own else f"{module or 'custom'}.{name}"


def require_float(dtype: Field) -> None:
    if (policy := _policy(dtype)) not in (None, "float32", "float64"):
        raise KozaError(
            f"koza converts float32 and float64, not the quantised or rounded dtype {policy!r}"
        )


def unwrapped(setting: Field) -> Field:
    """The list inside what Keras writes for a tuple, an array or a tensor."""
    if not isinstance(setting.value, dict):
        return setting
    return setting["items"] if "items" in setting else setting["config"]["value"]


def _policy(dtype: Field) -> Any:
    match dtype.value:
        case {"config": {"mode": mode}} | {"config": {"name": mode}} | {"class_name": mode}:
            return mode
    return dtype.value
