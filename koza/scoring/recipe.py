"""A recipe says what is done to every event, whichever file it is in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koza.model import Model
from koza.scoring.variations import Scan, Variation
from koza.version import VERSION


@dataclass(frozen=True, eq=False)
class Recipe:
    models: tuple[Model, ...]  # the main one first; their outputs have the columns' names
    keep: Sequence[str]
    scans: tuple[Scan, ...]
    variations: tuple[Variation, ...]

    @property
    def title(self) -> str:
        """A written file says this about itself."""
        main, *others = self.models
        parts = [f"koza {VERSION}", _meaning(main)]
        parts += [f"{', '.join(model.outputs)}: ({_meaning(model)})" for model in others]
        parts += [f"{variation.name}: {variation}" for variation in self.variations]
        return "; ".join(parts)

    @cached_property
    def digest(self) -> str:
        """Two recipes have one digest only if they write the same files."""
        hashed = hashlib.sha256(VERSION.encode())
        _feed(hashed, self, {})
        return hashed.hexdigest()


def _meaning(model: Model) -> str:
    signal = f"; signal: class {model.signal}" if model.signal else ""
    return f"model: {model.origin}; score: {model.score.text}{signal}"


def _feed(hashed: Any, value: Any, seen: dict[int, int]) -> None:
    if isinstance(value, np.ndarray):
        hashed.update(f"{value.dtype}{value.shape}".encode())
        hashed.update(value.tobytes())
    elif id(value) in seen:  # a node that several others use
        hashed.update(f"#{seen[id(value)]},".encode())
    elif is_dataclass(value):
        seen[id(value)] = len(seen)
        parts = [getattr(value, field.name) for field in fields(value)]
        _feed(hashed, [type(value).__name__, *parts], seen)
    elif isinstance(value, list | tuple):
        hashed.update(f"[{len(value)}]".encode())
        for item in value:
            _feed(hashed, item, seen)
    else:
        hashed.update(f"{value!r},".encode(errors="replace"))
