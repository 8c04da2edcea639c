"""The settings of a training run are checked before any event is read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Unpack

import numpy as np

from koza.errors import KozaError, refuse_unknown, suggestion
from koza.spec.training import TRAINING_SETTINGS, TrainingSettings
from koza.training.layers import Autoencoder
from koza.training.limits import MAX_FOLDS, require_count, require_number
from koza.training.optimisers import Optimiser, optimiser_of


class Settings(SimpleNamespace):
    """This holds each keyword of `koza.train` as an attribute, with defaults for those left out."""

    def __init__(self, **given: Unpack[TrainingSettings]) -> None:
        refuse_unknown("setting", given, TRAINING_SETTINGS)
        defaults = {name: each.default for name, each in TRAINING_SETTINGS.items()}
        super().__init__(**{**defaults, **given})
        for name in ("seed", "first", "pretrain_epochs", "epochs"):
            require_count(name, getattr(self, name), least=0)
        for name in ("count", "batch_size", "patience"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        require_number("held_out", self.held_out, below=1)
        if self.task not in (None, "classification", "regression"):
            raise KozaError(f"task must be 'classification' or 'regression', not {self.task!r}")
        if self.balance not in (True, False):
            raise KozaError(f"balance must be True or False, not {self.balance!r}")
        self._check_folds()
        self.optimisers(1)  # a mistake in them is not to wait for the events to be read

    def _check_folds(self) -> None:
        if self.folds is None and self.fold_by is None:
            return
        if self.folds is None or not isinstance(self.fold_by, str):
            raise KozaError(
                "folds need their number and the name of the event number, as in folds=5, "
                "fold_by='event' (--folds 5 --fold-by event)"
            )
        require_count("folds", self.folds, least=2)
        if self.folds > MAX_FOLDS:
            raise KozaError(f"folds is {self.folds:,}; koza's limit is {MAX_FOLDS}")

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
