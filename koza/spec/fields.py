"""A field is a part of a YAML or JSON file, whose errors say where. It takes numbers from text."""

import math
import re
import reprlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from koza.common.files import read_bytes
from koza.errors import KozaError
from koza.model.arrays import Floats

MAX_BYTES = 128 << 20
MAX_VALUES = 5_000_000
_BLOCK = 4096

# Python also reads nan, 1_000 and other scripts' digits as numbers. C++ does not.
_NOT_IN_A_NUMBER = re.compile(r"[^-+.0-9eE \t]")


def read_within_limits(path: Path) -> bytes:
    """Once parsed, a short value takes twenty times its bytes, so values are counted first."""
    content = read_bytes(path, MAX_BYTES)
    if sum(map(content.count, b",[{")) > MAX_VALUES:
        raise KozaError(f"holds more than koza's limit of {MAX_VALUES:,} values")
    return content


@dataclass(frozen=True)
class Field:
    value: Any
    place: str = ""  # such as "layers[2].bias"

    def refuse(self, problem: str) -> NoReturn:
        raise KozaError(f"{self.place or 'the file'} {problem}")

    def __contains__(self, key: str) -> bool:
        return key in self._as(dict, "a mapping")

    def __getitem__(self, key: str) -> "Field":
        if key not in self:
            self.refuse(f"has no {key!r}")
        return Field(self.value[key], f"{self.place}.{key}" if self.place else key)

    def entries(self) -> dict[str, "Field"]:
        return {key: self[key] for key in self._as(dict, "a mapping")}

    def block(self, key: str) -> dict[str, "Field"]:
        """Give the entries of a mapping that may be absent or empty."""
        return self[key].entries() if key in self and self[key].value else {}

    def texts(self, key: str) -> dict[str, str]:
        """Give those entries of such a mapping that are plain text."""
        values = {name: field.value for name, field in self.block(key).items()}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    def items(self, most: int = 100_000) -> list["Field"]:
        if len(values := self._as(list, "a list")) > most:
            self.refuse(f"has more than koza's limit of {most:,} entries")
        return [self._item(index) for index in range(len(values))]

    def text(self) -> str:
        return self._as(str, "text")

    def names(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def count(self) -> int:
        if not (isinstance(self.value, str) and re.fullmatch("[0-9]{1,9}", self.value)):
            self._refuse_as("a whole number")
        return int(self.value)

    def number(self) -> float:
        try:
            number = math.nan if _NOT_IN_A_NUMBER.search(self.value) else float(self.value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            self._refuse_as("a finite number")
        return number

    def numbers(self) -> Floats:
        starts = range(0, len(self._as(list, "a list")), _BLOCK)
        return np.concatenate([np.empty(0), *map(self._block_of_numbers, starts)])

    def _block_of_numbers(self, start: int) -> Floats:
        values = self.value[start : start + _BLOCK]
        with suppress(TypeError, ValueError):
            if not _NOT_IN_A_NUMBER.search("".join(values)):
                numbers = np.fromiter(map(float, values), np.float64, len(values))
                if np.isfinite(numbers).all():
                    return numbers
        # One by one is slower, but names the entry that is wrong.
        return np.array([self._item(start + i).number() for i in range(len(values))])

    def _item(self, index: int) -> "Field":
        return Field(self.value[index], f"{self.place}[{index}]")

    def _as(self, kind: type, description: str) -> Any:
        if not isinstance(self.value, kind):
            self._refuse_as(description)
        return self.value

    def _refuse_as(self, description: str) -> NoReturn:
        self.refuse(f"must be {description}, not {reprlib.repr(self.value)}")
