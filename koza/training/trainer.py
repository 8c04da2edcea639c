"""The trainer makes a network by greedy pretraining, and then fine-tuning."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from threadpoolctl import ThreadpoolController

from koza.common.files import as_path
from koza.common.text import labelled_lines
from koza.errors import KozaError
from koza.model import Layer, Missing, Network, Origin
from koza.model.network import infer_score
from koza.training.chain import Chain
from koza.training.checkpoint import Checkpoint
from koza.training.cores import cores_for, find_blas
from koza.training.formula import Formula
from koza.training.health import examine
from koza.training.history import History
from koza.training.layers import (
    Dense,
    Layers,
    autoencoders,
    check_dimensions,
    hidden_layers,
    output_layer,
)
from koza.training.losses import SQUARED_ERROR
from koza.training.networks import StackedAutoencoder, TrainedNetwork
from koza.training.objective import Objective
from koza.training.preparation import prepare
from koza.training.reading import read
from koza.training.settings import Settings
from koza.training.stage import Stage
from koza.version import VERSION


def train(data: Any, formula: str, layers: Layers, **settings: Any) -> TrainedNetwork:
    """Pretrain a stack of autoencoders on the inputs, and fine-tune it on the targets.

    `data` is anything that `koza.data` reads, and `formula` is as in `"bottom ~ * - eta | weight"`.
    `layers` are the hidden ones: widths, or `Autoencoder` and `Dense` layers, with an optional
    `Output` last. `settings` are those of `koza.training.Settings`.
    """
    return Trainer(data, formula, layers, **settings).run()


class Trainer:
    """This splits `train` in two: making it reads and checks all, and `run` takes the time."""

    def __init__(self, data: Any, formula: str, layers: Layers, **settings: Any) -> None:
        self._settings = given = Settings.parse(settings)
        self._hidden = hidden_layers(layers, given.numbered_layer)
        parsed = Formula.parse(formula)
        if parsed.targets and not given.epochs:
            raise KozaError("epochs=0 leaves the targets unlearned")
        raw = read(data, parsed, given.first, given.count, given.task != "regression")
        events = raw.checksum() if given.checkpoint is not None else ""
        random = np.random.default_rng([given.seed, 0])
        self._sample = sample = prepare(raw, given, random)
        self._batch_size = given.batch_size_for(len(sample.training))
        self._optimisers = given.optimisers(len(sample.training) / self._batch_size)

        top = self._top_layers(layers)
        check_dimensions([*self._hidden, *top], len(sample.variables))
        self._chain = Chain.initial(len(sample.variables), [*self._hidden, *top], random)
        self._constant = sample.targets.loss.best_constant(sample.mean_targets())
        if sample.is_supervised:
            self._chain.matrices[-1][:, -1] = self._constant
        self._stages = [*self._pretraining(random), self._fine_tuning()]
        self._checkpoint = None
        if given.checkpoint is not None:
            self._checkpoint = Checkpoint(as_path(given.checkpoint), self._description(events))

    def run(self) -> TrainedNetwork:
        self._say(str(self))
        bars = Progress(
            "{task.description}",
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            "{task.fields[status]}",
            console=Console(stderr=True),
            disable=not self._settings.verbose,
        )
        blas = find_blas()
        with bars, np.errstate(all="ignore"):
            for number, stage in enumerate(self._stages):
                self._run_stage(number, stage, bars, blas)
            last = self._stages[-1]
            notes = examine(last.objective, self._constant, last.monitored)
        network = replace(self.network(), notes=tuple(notes))
        self._say(labelled_lines([("kept", str(network.history)), *(("note", n) for n in notes)]))
        return network

    def network(self) -> TrainedNetwork:
        """Return the network as it stands. Before `run`, it shows whether a format can take it."""
        sample, layers = self._sample, self._chain.model_layers()
        *pretraining, epochs = (tuple(stage.epochs) for stage in self._stages)
        targets, scaling = sample.targets, sample.target_scaling
        if scaling is None:
            whole = [*layers[:-1], replace(layers[-1], activation=targets.loss.activation)]
        else:
            whole = scaling.undone_after(layers)
        parts: dict[str, Any] = {
            **self._network_parts(whole),
            "score": targets.score,
            "output_names": targets.output_names,
            "classes": targets.classes,
            "history": History(epochs, tuple(pretraining), is_classifier=scaling is None),
        }
        if sample.is_supervised:
            return TrainedNetwork(**parts)
        encoders = layers[: len(self._hidden)]
        codes = tuple(f"code_{unit}" for unit in range(encoders[-1].n_outputs))
        score = infer_score(encoders[-1])
        encoder = Network(**self._network_parts(encoders), score=score, output_names=codes)
        return StackedAutoencoder(**parts, encoder=encoder, scaling=sample.input_scaling)

    def __str__(self) -> str:
        sample, scaling = self._sample, self._sample.input_scaling
        names = [variable.name for variable in sample.variables]
        done = self._checkpoint.epochs_done if self._checkpoint else 0
        rows = {
            "inputs": ", ".join(names),
            "constant": ", ".join(compress(names, scaling.is_constant)),
            "clipped": ", ".join(compress(names, scaling.is_clipped)),
            "outputs": str(sample.targets) if sample.is_supervised else "the inputs again",
            "events": f"{len(sample.training):,} to train on, {len(sample.held_out):,} held out",
            "layers": "-".join(map(str, self._chain.widths)),
            "resuming": f"after {done} epochs" if done else "",
        }
        return labelled_lines([(label, text) for label, text in rows.items() if text])

    def _top_layers(self, layers: Layers) -> list[Dense]:
        """Make the output layer; or, without targets, the decoders from the code back down."""
        if self._sample.is_supervised:
            return [output_layer(layers, len(self._sample.targets.output_names))]
        stack = autoencoders(self._hidden)
        if not stack or len(stack) < len(layers):
            raise KozaError("a formula without targets needs layers that are all autoencoders")
        widths = [len(self._sample.variables), *(layer.units for layer in stack)]
        return [each.decoding_layer(n) for each, n in zip(stack, widths, strict=False)][::-1]

    def _pretraining(self, random: np.random.Generator) -> list[Stage]:
        stages = []
        epochs = self._settings.pretrain_epochs
        for depth, layer in enumerate(autoencoders(self._hidden) if epochs else ()):
            width = self._chain.widths[depth]
            encoder = replace(layer, init=self._chain.matrices[depth][:, :-1], dropout=0.0)
            chain = Chain.initial(width, [encoder, layer.decoding_layer(width)], random)
            objective = Objective(
                chain, SQUARED_ERROR, self._sample, True, layer.noise, self._chain, depth
            )
            name, seed = f"pretraining layer {depth + 1}", (self._settings.seed, depth + 2)
            optimiser = self._optimisers[0]
            stages.append(Stage(name, objective, optimiser, self._batch_size, epochs, None, seed))
        return stages

    def _fine_tuning(self) -> Stage:
        sample, given = self._sample, self._settings
        noise = 0.0 if sample.is_supervised else autoencoders(self._hidden)[0].noise
        objective = Objective(self._chain, sample.targets.loss, sample, noise=noise)
        plan = self._optimisers[1], self._batch_size, given.epochs, given.patience
        return Stage("fine-tuning", objective, *plan, (given.seed, 1))

    def _run_stage(
        self, number: int, stage: Stage, bars: Progress, blas: ThreadpoolController
    ) -> None:
        if self._checkpoint:
            self._checkpoint.restore(number, stage)
        bar = bars.add_task(stage.name, total=stage.max_epochs, status="")
        with cores_for(stage, blas) as descend:
            while not stage.is_done:
                stage.run_epoch(descend)
                if self._checkpoint:
                    self._checkpoint.save(number, stage)
                status = f"loss {stage.epochs[-1].loss:.4f}"
                bars.update(bar, completed=len(stage.epochs), status=status)
        bars.update(bar, completed=len(stage.epochs), total=len(stage.epochs))
        stage.keep_best()
        if stage.objective.reconstructs:
            matrices = self._chain.matrices
            matrices[number][:], decoder = stage.objective.chain.matrices
            if not self._sample.is_supervised:
                matrices[-1 - number][:] = decoder

    def _network_parts(self, layers: Sequence[Layer]) -> dict[str, Any]:
        scaling = self._sample.input_scaling
        is_pretrained = len(self._stages) > 1
        return {
            "layers": tuple(scaling.leading_to(layers)),
            "shift": scaling.shift,
            "scale": scaling.scale,
            "inputs": self._sample.variables,
            "missing": Missing.refused(len(self._sample.variables)),
            "origin": Origin(
                "koza", VERSION, "stacked autoencoder" if is_pretrained else "network"
            ),
        }

    def _description(self, events: str) -> dict[str, object]:
        """List all that decides the result. Checkpoints hold these names, so they must stay."""
        given, sample = self._settings, self._sample
        plain = ("seed", "held_out", "pretrain_epochs", "epochs", "patience")
        inputs = [variable.name for variable in sample.variables]
        return {
            "inputs": inputs,
            "outputs": sample.targets.output_names,
            "classes": sample.targets.classes,
            "the checksum of the events": events,
            **{name: getattr(given, name) for name in plain},
            "batch_size": self._batch_size,
            "minmax scaling": given.minmax_among(inputs),
            "undefined": given.markers,
            "widths": self._chain.widths,
            **{f"layer {n}": layer for n, layer in enumerate(self._chain.layers, 1)},
            "optimiser": self._optimisers[1],
            "pretrain_optimiser": self._optimisers[0],
        }

    def _say(self, text: str) -> None:
        if self._settings.verbose:
            print(text, flush=True)
