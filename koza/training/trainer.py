"""The trainer reads the events once, and trains a network on them, or one for each fold."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from koza.common.files import as_path
from koza.common.keywords import shows_keywords
from koza.common.text import labelled_lines
from koza.errors import KozaError, naming
from koza.model.switch import FoldedModel
from koza.spec.training import TrainingSettings
from koza.training.checkpoint import FORMAT, Checkpoint
from koza.training.cores import cores_for, find_blas
from koza.training.formula import Formula
from koza.training.layers import Layers, hidden_layers
from koza.training.leaks import refuse_leaks
from koza.training.networks import TrainedNetwork
from koza.training.preparation import prepare, targets_of
from koza.training.reading import read
from koza.training.run import Run
from koza.training.settings import Settings


@shows_keywords
def train(
    data: Any, formula: str, layers: Layers, **settings: Unpack[TrainingSettings]
) -> TrainedNetwork | FoldedModel:
    """Pretrain a stack of autoencoders on the inputs, and fine-tune it on the targets.

    Args:
        data: The events: a path, a table in memory, a `Labelled`, a `WithFriends`, or a list.
        formula: `targets ~ inputs | weight`, as in `"bottom ~ log(pt) + DER_* | weight"`.
            Jagged inputs give a row for each object.
        layers: The hidden layers: widths, or `Autoencoder` and `Dense` layers, with an optional
            `Output` last.

    Returns:
        A `TrainedNetwork`, which is a `StackedAutoencoder` if the formula has no targets. With
        `folds`, one model that gives each event to its own network among `.folds`.

    Raises:
        KozaError: A setting, the formula or the events are unfit, or training diverged.

    Example:
        >>> pt, eta = np.random.default_rng(0).uniform(1, 9, (2, 400))
        >>> events = {"pt": pt, "eta": eta, "bottom": pt > eta, "event": np.arange(400)}
        >>> network = koza.train(events, "bottom ~ log(pt) + eta", [4], epochs=5, verbose=False)
        >>> network.predict_map({"pt": 8.0, "eta": 2.0})["bottom"] > 0.9
        True
        >>> folded = koza.train(
        ...     events, "bottom ~ *", [4], folds=2, fold_by="event", epochs=5, verbose=False
        ... )
        >>> folded.variables, len(folded.folds)
        (['pt', 'eta', 'event'], 2)
    """
    return Trainer(data, formula, layers, **settings).run()


class Trainer:
    """This splits `train` in two: making it reads and checks all, and `run` takes the time.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> trainer = koza.training.Trainer({"x": x, "y": x**2}, "y ~ x", [8], verbose=False)
        >>> print(trainer)
        inputs   x
        outputs  y: regression
        events   180 to train on, 20 held out
        layers   1-8-1
        >>> trainer.run().outputs
        ['y']
    """

    @shows_keywords
    def __init__(
        self, data: Any, formula: str, layers: Layers, **settings: Unpack[TrainingSettings]
    ) -> None:
        """Read the events, and check them with the settings.

        Args:
            data: The events, as for `train`.
            formula: `targets ~ inputs | weight`.
            layers: The hidden layers.

        Raises:
            KozaError: A setting, the formula, the events or the checkpoint are unfit.
        """
        self._settings = given = Settings(**settings)
        self._layers = layers
        hidden_layers(layers, given.numbered_layer)  # a mistake is not to wait for the events
        parsed = Formula.parse(formula)
        if parsed.targets and not given.epochs:
            raise KozaError("epochs=0 leaves the targets unlearned")
        self._raw = read(data, parsed, given)
        checksum = self._raw.checksum() if given.checkpoint is not None else ""
        self._targets = targets_of(self._raw, given)
        refuse_leaks(self._raw, self._targets)

        # A lone run scales the events in place. A fold's run has a copy, so it is not kept.
        self._only_run = None if given.folds else self._new_run(None)
        self._folds = range(given.folds) if given.folds else [None]
        self._networks, self._summaries = [], []
        description = {"folds": given.folds}
        for fold in self._folds:
            with _naming_fold(fold):
                run = self._only_run or self._new_run(fold)
            self._networks.append(run.network())
            self._summaries.append(str(run))
            suffix = "" if fold is None else f" of fold {fold}"
            description |= {name + suffix: each for name, each in run.description(checksum).items()}
            del run
        self._checkpoint = None
        if given.checkpoint is not None:
            self._checkpoint = Checkpoint(as_path(given.checkpoint), description)

    def run(self) -> TrainedNetwork | FoldedModel:
        """Train, or resume from the checkpoint, and return what `train` does."""
        if self._checkpoint and (done := self._checkpoint.epochs_done):
            self._say(labelled_lines([("resuming", f"after {done} epochs")]))
        for index, fold in enumerate(self._folds):
            self._say(self._summary(index))
            with _naming_fold(fold):
                network = self._train(self._only_run or self._new_run(fold), index)
            self._networks[index] = network
            notes = (("note", note) for note in network.notes)
            self._say(labelled_lines([("kept", str(network.history)), *notes]))
        return self.network()

    def network(self) -> TrainedNetwork | FoldedModel:
        """Return the model. Before `run` it is untrained, and shows whether a format takes it."""
        if self._only_run:
            return self._networks[0]
        folds = [
            replace(network, origin=replace(network.origin, fold=(index, len(self._folds))))
            for index, network in enumerate(self._networks)
        ]
        return FoldedModel.of_folds(folds, self._raw.fold_by or "")

    def __str__(self) -> str:
        return "\n".join(map(self._summary, range(len(self._folds))))

    def _summary(self, index: int) -> str:
        if self._only_run:
            return self._summaries[index]
        rule = f"{self._raw.fold_by} % {len(self._folds)} == {index}"
        return f"\nfold {index}, which scores the events with {rule}\n{self._summaries[index]}"

    def _new_run(self, fold: int | None) -> Run:
        random = np.random.default_rng([self._settings.seed, 0])
        sample = prepare(self._raw, self._targets, fold, self._settings, random)
        return Run(sample, self._layers, self._settings, random)

    def _train(self, run: Run, index: int) -> TrainedNetwork:
        bars = Progress(
            "{task.description}",
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            "{task.fields[status]}",
            console=Console(stderr=True),
            disable=not self._settings.verbose,
        )
        blas, checkpoint = find_blas(), self._checkpoint
        format = checkpoint.format if checkpoint else FORMAT
        with bars, np.errstate(all="ignore"):
            for number, stage in enumerate(run.stages, index * len(run.stages)):
                if checkpoint:
                    checkpoint.restore(number, stage)
                bar = bars.add_task(stage.name, total=stage.max_epochs, status="")
                with cores_for(stage, blas, format) as (kernels, descend):
                    while not stage.is_done:
                        stage.run_epoch(kernels, descend)
                        if checkpoint:
                            checkpoint.save(number, stage)
                        status = f"loss {stage.epochs[-1].loss:.4f}"
                        bars.update(bar, completed=len(stage.epochs), status=status)
                bars.update(bar, completed=len(stage.epochs), total=len(stage.epochs))
                run.finish(stage)
            return run.result()

    def _say(self, text: str) -> None:
        if self._settings.verbose:
            print(text, flush=True)


def _naming_fold(fold: int | None) -> AbstractContextManager[None]:
    return nullcontext() if fold is None else naming(f"fold {fold}")
