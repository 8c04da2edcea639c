"""What is done to every event, whichever file it is in."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koza.data.selection import Selection
from koza.data.tables.base import FLOAT, Columns, PlainTypes, Table
from koza.errors import KozaError, naming
from koza.model import Model
from koza.model.arrays import Scores
from koza.model.columns import fill_matrix
from koza.model.switch import folds_of
from koza.version import VERSION


@dataclass(frozen=True, eq=False)
class Recipe:
    models: Sequence[Model]  # one a fold
    fold_by: str | None
    keep: Sequence[str]

    def __post_init__(self) -> None:
        outputs = {name.casefold() for name in self.models[0].outputs}
        for name in self.keep:
            if name.casefold() in outputs:
                raise KozaError(
                    f"the kept column {name!r} has the name of a new one; name the new ones "
                    "otherwise with outputs= (--outputs)"
                )

    @property
    def inputs(self) -> list[str]:
        """The columns that scoring reads."""
        return [*self.models[0].variables, *([self.fold_by] if self.fold_by else [])]

    @property
    def title(self) -> str:
        """What a written file says about itself."""
        model = self.models[0]
        signal = f"; signal: class {model.signal}" if model.signal else ""
        return f"koza {VERSION}; model: {model.origin}; score: {model.score.text}{signal}"

    @cached_property
    def digest(self) -> str:
        """The same for two recipes only if they write the same files."""
        hashed = hashlib.sha256(VERSION.encode())
        _feed(hashed, self)
        return hashed.hexdigest()

    def output_types(self, table: Table) -> PlainTypes:
        """The columns that are written for a table, if it has all that is needed."""
        inputs = Selection(table, self.inputs)
        if self.fold_by in inputs.computed:
            with naming(table.name):
                raise KozaError(f"the event number must be a column, but {self.fold_by!r} is none")
        kept = Selection(table, self.keep, text=self.keep).types
        return kept | dict.fromkeys(self.models[0].outputs, FLOAT)

    def score(self, columns: Columns) -> Scores:
        first = self.models[0]
        inputs = [columns[name] for name in first.variables]
        events = np.empty((len(inputs[0]), len(inputs)), np.float32)
        fill_matrix(events, inputs)
        if self.fold_by is None:
            return first.predict(events)
        with naming(f"column {self.fold_by!r}"):
            folds = folds_of(columns[self.fold_by], len(self.models))
        scores = np.empty((len(events), first.n_outputs))
        for index, model in enumerate(self.models):
            if (is_in_fold := folds == index).any():
                scores[is_in_fold] = model.predict(events[is_in_fold])
        return scores


def _feed(hashed: Any, value: Any) -> None:
    if isinstance(value, np.ndarray):
        hashed.update(f"{value.dtype}{value.shape}".encode())
        hashed.update(value.tobytes())
    elif is_dataclass(value):
        _feed(hashed, [getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, list | tuple):
        hashed.update(f"[{len(value)}]".encode())
        for item in value:
            _feed(hashed, item)
    else:
        hashed.update(f"{value!r},".encode(errors="replace"))
