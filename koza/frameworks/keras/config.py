"""A layer's function is given its settings and its weights in one object."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks.keras.releases import Release
from koza.model.arrays import Floats, Shape, to_float32
from koza.model.limits import MAX_NODE_VALUES
from koza.spec.fields import Field
from koza.spec.json_values import numbers

TRAINING_ONLY = ("_initializer", "_regularizer", "_constraint")
_COMMON_SETTINGS = {"name", "trainable", "dtype", "batch_input_shape"}


@dataclass(frozen=True)
class Config:
    settings: Mapping[str, Any]
    release: Release
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # by role, such as "kernel"

    def get(self, key: str, default: Any = None) -> Any:
        """Give the setting, or the default where it is absent or None."""
        return default if (value := self.settings.get(key)) is None else value

    def refuse(self, key: str) -> NoReturn:
        raise KozaError(f"koza does not convert the setting {key}={self.get(key)!r:.80}")

    def require_understood(
        self, understood: Collection[str], switched_off: Collection[str]
    ) -> None:
        for key, value in self.settings.items():
            is_known = key in understood or key in _COMMON_SETTINGS or key.endswith(TRAINING_ONLY)
            # Keras adds features, such as quantisation, as settings that are None while unused.
            if not is_known and value is not None and not (key in switched_off and _is_off(value)):
                self.refuse(key)

    @property
    def dtype(self) -> str:
        match policy := self.get("dtype", "float32"):
            case {"config": {"mode": name}} | {"config": {"name": name}} | {"class_name": name}:
                return str(name)
        return str(policy)

    def choice(self, key: str, *allowed: str) -> str:
        """Give one of the allowed words, of which the first is the default."""
        if (word := str(self.get(key, allowed[0]))) not in allowed:
            self.refuse(key)
        return word

    def numbers(self, key: str, default: float | None = None) -> Floats:
        """Give the numbers as the layer rounds them."""
        values = numbers(Field(self.get(key, default), key))
        if not np.isfinite(rounded := to_float32(values)).all():
            self.refuse(key)
        return values if self.dtype == "float64" else rounded.astype(np.float64)

    def number(self, key: str, default: float) -> float:
        if (values := self.numbers(key, default)).size != 1:
            self.refuse(key)
        return values.item()

    def integers(self, key: str, default: Any = None) -> list[int]:
        return numbers(Field(self.get(key, default), key), whole=True).ravel().tolist()

    def sizes(self, key: str, count: int, default: Any = None, least: int = 1) -> Shape:
        """Give so many whole numbers. One number in the settings stands for all."""
        sizes = self.integers(key, default)
        if len(sizes) not in (1, count) or not all(least <= n <= MAX_NODE_VALUES for n in sizes):
            self.refuse(key)
        return tuple(sizes * (count // len(sizes)))

    def size(self, key: str, default: int | None = None) -> int:
        return self.sizes(key, 1, default)[0]

    def axes(self, key: str, shape: Shape, default: Any = -1) -> list[int]:
        """Give the axes of one event in rising order, where Keras counts the events' axis too."""
        axes = [n - 1 if n >= 0 else n + len(shape) for n in self.integers(key, default)]
        if axes != sorted(set(axes) & set(range(len(shape)))):
            self.refuse(key)
        return axes

    def weight(self, role: str, shape: Shape, default: float = 0.0) -> Floats:
        """Give a stored array, or the default for one that the settings switch off."""
        if (array := self.arrays.get(role)) is None:
            return np.full(shape, default)
        if array.shape != shape:
            raise KozaError(f"its {role} must have the shape {shape}, not {array.shape}")
        if array.dtype.kind != "f":
            raise KozaError(f"its {role} must hold floating-point numbers, not {array.dtype}")
        if not np.isfinite(array).all():
            raise KozaError(f"its {role} holds a number that is not finite")
        return array.astype(np.float64)


def _is_off(value: Any) -> bool:
    return isinstance(value, int | float) and not value


def class_of(entry: Field) -> str:
    """Name an object's class, so that one from outside Keras cannot pass for Keras's own."""
    name = entry["class_name"].text()
    module = entry.value.get("module", "keras")
    is_own = isinstance(module, str) and module.partition(".")[0] in ("keras", "tf_keras")
    return name if is_own else f"{module or 'custom'}.{name}"
