"""A sample holds a user's events, each with its label, weight and fold."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from koza.model.arrays import Events, Flags, Floats, Scores
from koza.validation.truth import Truth


@dataclass(frozen=True, eq=False)
class Sample:
    """A row is an event, or an object if the model's variables are jagged."""

    events: Events  # in float32 only where that loses nothing
    entries: NDArray[Any]  # the stored event that each row comes from
    unit: str  # "events" or "objects"
    truth: Truth | None
    weights: Floats
    fold: NDArray[Any]  # all 0 without folds
    selected: Flags | None  # by the user's cuts
    stored: Scores | None  # the scores that the model is held to

    def take(self, rows: NDArray[Any]) -> Self:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{n: x[rows] for n, x in parts.items() if isinstance(x, np.ndarray)})  # type: ignore[arg-type]
