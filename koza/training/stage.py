"""A stage pretrains one layer or fine-tunes all, until the best epoch is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from koza.errors import KozaError
from koza.metrics.roc import roc_curve
from koza.model import ScoreKind
from koza.training.descent import Descend
from koza.training.functions import Array, buffer
from koza.training.history import Epoch, best_epoch
from koza.training.kernels import Kernels
from koza.training.objective import Objective
from koza.training.optimisers import EpochContext, Optimiser

_MONITORED_EVENTS = 1000  # of the training events, for the loss in the history; or 1 in 50


@dataclass(eq=False)
class Stage:
    name: str
    objective: Objective
    optimiser: Optimiser
    batch_size: int
    max_epochs: int
    patience: int | None
    seed: tuple[int, ...]
    epochs: list[Epoch] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._parameters = self.objective.chain.parameters
        self._moments = buffer((self.optimiser.n_moments, len(self._parameters)), np.float32, 0)
        self._best = self._parameters.copy()
        training = self.objective.sample.training
        size = min(len(training), max(_MONITORED_EVENTS, len(training) // 50))
        self.monitored = np.random.default_rng(self.seed).choice(training, size, replace=False)
        if self.objective.sample.weights_of(self.monitored).sum() <= 0:
            self.monitored = training

    @property
    def is_done(self) -> bool:
        waited = len(self.epochs) - best_epoch(self.epochs)
        return len(self.epochs) >= self.max_epochs or waited == self.patience

    def run_epoch(self, kernels: Kernels, descend: Descend) -> None:
        objective, done = replace(self.objective, kernels=kernels), len(self.epochs)
        # Each epoch has a generator of its own, so that a checkpoint need not hold one.
        random = np.random.default_rng([*self.seed, done + 1])
        context = EpochContext(objective, self._moments, done, self.batch_size, random, descend)
        self.optimiser.run(context)
        loss = objective.evaluate(self.monitored).loss
        if not (np.isfinite(loss) and np.isfinite(self._parameters).all()):
            raise KozaError(
                f"training diverged in epoch {done + 1} of {self.name}: the loss is {loss}; "
                "lower the learning rate or the momentum"
            )
        self.epochs.append(Epoch(loss, *self._on_held_out_events(objective)))
        if best_epoch(self.epochs) == len(self.epochs):
            self._best[:] = self._parameters

    def keep_best(self) -> None:
        if self.epochs:
            self._parameters[:] = self._best

    def state(self) -> dict[str, Array]:
        return {
            "parameters": self._parameters.copy(),
            "moments": self._moments,
            "best": self._best,
            "epochs": np.reshape(self.epochs, (-1, len(Epoch._fields))),
        }

    def restore(self, state: Mapping[str, Array]) -> None:
        self._parameters[:] = state["parameters"]
        self._moments[:] = state["moments"]
        self._best[:] = state["best"]
        self.epochs = [Epoch(*row) for row in state["epochs"].tolist()]

    def _on_held_out_events(self, objective: Objective) -> tuple[float, float]:
        """Compute the loss and the AUC; with several outputs, the mean one-against-rest AUC."""
        sample = objective.sample
        events = sample.held_out
        if not len(events):
            return np.nan, np.nan
        wants_auc = not objective.reconstructs and sample.targets.score is not ScoreKind.REGRESSION
        loss, logits = objective.evaluate(events, keep_logits=wants_auc)
        if not np.isfinite(loss):
            raise KozaError(
                f"the held-out loss is {loss} in {self.name}: training diverged, or a held-out "
                "event lies very far from the others"
            )
        if not wants_auc:
            return loss, np.nan
        if sample.targets.score is ScoreKind.MULTICLASS:
            logits -= np.logaddexp.reduce(logits)
        weights = None if sample.weights is None else sample.weights[events]
        pairs = zip(sample.targets.of(events), logits, strict=True)
        try:
            return loss, float(np.mean([roc_curve(y, z, weights).auc for y, z in pairs]))
        except KozaError:  # a class has no held-out events, or no weight in them
            return loss, np.nan
