"""A recipe says what is done to every event, whichever file it is in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koza.data.selection import Selection
from koza.data.tables.base import FLOAT, PlainTypes, Table
from koza.errors import KozaError, naming
from koza.model import Model
from koza.model.switch import FoldedModel
from koza.version import VERSION


@dataclass(frozen=True, eq=False)
class Recipe:
    model: Model
    keep: Sequence[str]

    def __post_init__(self) -> None:
        outputs = {name.casefold() for name in self.model.outputs}
        for name in self.keep:
            if name.casefold() in outputs:
                raise KozaError(
                    f"the kept column {name!r} has the name of a new one; name the new ones "
                    "otherwise with outputs= (--outputs)"
                )

    @property
    def title(self) -> str:
        """A written file says this about itself."""
        model = self.model
        signal = f"; signal: class {model.signal}" if model.signal else ""
        return f"koza {VERSION}; model: {model.origin}; score: {model.score.text}{signal}"

    @cached_property
    def digest(self) -> str:
        """Two recipes have one digest only if they write the same files."""
        hashed = hashlib.sha256(VERSION.encode())
        _feed(hashed, self, {})
        return hashed.hexdigest()

    def output_types(self, table: Table) -> PlainTypes:
        """List the columns that are written for a table, if it has all that is needed."""
        inputs = Selection(table, self.model.variables, rules=self.model.expression_rules)
        if isinstance(self.model, FoldedModel) and self.model.fold_by in inputs.computed:
            with naming(table.name):
                raise KozaError(
                    f"the event number must be a column, but {self.model.fold_by!r} is none"
                )
        kept = Selection(table, self.keep, text=self.keep).types
        return kept | dict.fromkeys(self.model.outputs, FLOAT)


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
