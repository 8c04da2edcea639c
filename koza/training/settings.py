"""The settings hold what a user can say about a training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np

from koza.common.files import AnyPath
from koza.errors import KozaError, refuse_unknown, suggestion
from koza.training.layers import Autoencoder
from koza.training.limits import require_count, require_number
from koza.training.optimisers import Optimiser, optimiser_of

NINES = tuple(sign * (10**digits - 1) for digits in range(2, 7) for sign in (-1, 1))


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0

    # The events
    first: int = 0
    count: int | None = None
    held_out: float = 0.1  # the share on which the best epoch is chosen
    task: Literal["classification", "regression"] | None = None  # else from the targets' values
    signal: object = None
    scaling: str | Mapping[str, str] = "standard"  # or "minmax"; for all inputs, or by name
    undefined: float | Sequence[float] = NINES

    # The layers that are given as numbers
    activation: str = "tanh"
    noise: float = 0.1
    dropout: float = 0.0
    l2: float = 0.0

    # The descent
    optimiser: str | Optimiser = "adam"
    learning_rate: float | None = None  # these four replace the optimiser's own
    learning_rate_decay: float | None = None
    weight_decay: float | None = None
    momentum: float | None = None
    pretrain_optimiser: str | Optimiser | None = None  # else the same
    batch_size: int | None = None  # else from the number of events
    pretrain_epochs: int = 2  # for each autoencoder
    epochs: int = 200
    patience: int | None = 20  # epochs without a better held-out loss; None never stops early

    checkpoint: AnyPath | None = None
    verbose: bool = True

    def __post_init__(self) -> None:
        for name in ("seed", "first", "pretrain_epochs", "epochs"):
            require_count(name, getattr(self, name), least=0)
        for name in ("count", "batch_size", "patience"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        require_number("held_out", self.held_out, below=1)
        if self.task not in (None, "classification", "regression"):
            raise KozaError(f"task must be 'classification' or 'regression', not {self.task!r}")
        self.optimisers(1)  # a mistake in them is not to wait for the events to be read

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """Read a call's keyword arguments."""
        refuse_unknown("setting", given, [each.name for each in fields(cls)])
        return cls(**given)

    @property
    def numbered_layer(self) -> Autoencoder:
        return Autoencoder(1, self.activation, noise=self.noise, dropout=self.dropout, l2=self.l2)

    def optimisers(self, steps_per_epoch: float) -> tuple[Optimiser, Optimiser]:
        """Make the optimisers of pretraining and of fine-tuning."""
        optimiser = optimiser_of(self.optimiser, steps_per_epoch)
        for name in ("learning_rate", "learning_rate_decay", "weight_decay", "momentum"):
            if (value := getattr(self, name)) is not None:
                if not hasattr(optimiser, name):
                    raise KozaError(f"{type(optimiser).__name__} has no {name}")
                optimiser = replace(optimiser, **{name: value})
        return optimiser_of(self.pretrain_optimiser or optimiser, steps_per_epoch), optimiser

    @property
    def markers(self) -> list[float]:
        if (numbers := np.ravel(self.undefined)).dtype.kind not in "fiu":
            raise KozaError(f"undefined must be a number or a list of them, not {self.undefined!r}")
        return sorted(numbers.tolist())

    def minmax_among(self, inputs: Sequence[str]) -> list[int]:
        """List the positions of the inputs that are scaled to the range from 0 to 1."""
        given = self.scaling
        methods = given if isinstance(given, Mapping) else dict.fromkeys(inputs, given)
        for name, method in methods.items():
            if name not in inputs:
                raise KozaError(f"scaling names {name!r}, not an input; {suggestion(name, inputs)}")
            if method not in ("standard", "minmax"):
                raise KozaError(f"a scaling is 'standard' or 'minmax', not {method!r}")
        return [index for index, name in enumerate(inputs) if methods.get(name) == "minmax"]

    def batch_size_for(self, n_events: int) -> int:
        """Aim by default at 100 steps an epoch, so that few events still make many steps."""
        return min(self.batch_size or min(max(n_events // 100, 8), 256), n_events)
