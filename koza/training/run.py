"""A run trains one network: it pretrains each autoencoder in turn, and then fine-tunes all."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from koza.common.text import labelled_lines
from koza.errors import KozaError
from koza.model import Layer, Missing, Network, Origin, ScoreKind
from koza.model.network import infer_score
from koza.training.chain import Chain
from koza.training.convergence import check_convergence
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
from koza.training.sample import Sample
from koza.training.settings import Settings
from koza.training.stage import Stage
from koza.version import VERSION

_RARE = 0.1  # of a class's weight, as a share of what it would have if all were equal


class Run:
    """The caller takes each of `stages` through its epochs, and then calls `finish` on it."""

    def __init__(
        self, sample: Sample, layers: Layers, settings: Settings, random: np.random.Generator
    ) -> None:
        self._sample, self._settings = sample, settings
        self._hidden = hidden_layers(layers, settings.numbered_layer)
        self._batch_size = settings.batch_size_for(len(sample.training))
        self._optimisers = settings.optimisers(len(sample.training) / self._batch_size)

        top = self._top_layers(layers)
        check_dimensions([*self._hidden, *top], len(sample.variables))
        self._chain = Chain.initial(len(sample.variables), [*self._hidden, *top], random)
        self._mean_targets = sample.mean_targets()
        self._constant = sample.targets.loss.best_constant(self._mean_targets)
        if sample.is_supervised:
            self._chain.matrices[-1][:, -1] = self._constant
        self.stages = [*self._pretraining(random), self._fine_tuning()]

    def finish(self, stage: Stage) -> None:
        """Go back to a stage's best epoch, and put what an autoencoder learned into the stack."""
        stage.keep_best()
        if stage.objective.reconstructs:
            matrices, depth = self._chain.matrices, stage.objective.depth
            matrices[depth][:], decoder = stage.objective.chain.matrices
            if not self._sample.is_supervised:
                matrices[-1 - depth][:] = decoder

    def result(self) -> TrainedNetwork:
        """Return the trained network, unless it diverged or died."""
        last = self.stages[-1]
        notes = check_convergence(last.objective, self._constant, last.monitored)
        return replace(self.network(), notes=tuple(notes))

    def network(self) -> TrainedNetwork:
        """Return the network as it stands."""
        sample, layers = self._sample, self._chain.model_layers()
        *pretraining, epochs = (tuple(stage.epochs) for stage in self.stages)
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
        unit = "objects" if sample.is_per_object else "events"
        rows = {
            "inputs": ", ".join(names),
            "constant": ", ".join(compress(names, scaling.is_constant)),
            "clipped": ", ".join(compress(names, scaling.is_clipped)),
            "outputs": str(sample.targets) if sample.is_supervised else "the inputs again",
            unit: f"{len(sample.training):,} to train on, {len(sample.held_out):,} held out",
            "balance": self._balance(),
            "layers": "-".join(map(str, self._chain.widths)),
        }
        return labelled_lines([(label, text) for label, text in rows.items() if text])

    def _balance(self) -> str:
        """Point out a class so light that its probabilities crowd together near 0."""
        targets, shares = self._sample.targets, self._mean_targets
        if self._settings.balance:
            return "every class has the same total weight"
        if targets.score is ScoreKind.PROBABILITY:
            shares = np.append(1 - shares, shares)
        if not targets.classes or not 0 < shares.min() < _RARE / len(shares):
            return ""
        return (
            f"class {targets.classes[shares.argmin()]} has {100 * shares.min():.2g}% of the "
            "weight, so its probabilities are small; balance=True (--balance) spreads them out"
        )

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

    def _network_parts(self, layers: Sequence[Layer]) -> dict[str, Any]:
        scaling = self._sample.input_scaling
        is_pretrained = len(self.stages) > 1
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

    def description(self, checksum: str) -> dict[str, object]:
        """List all that decides the result. Checkpoints hold these names, so they must stay."""
        given, sample = self._settings, self._sample
        plain = ("seed", "held_out", "balance", "pretrain_epochs", "epochs", "patience")
        inputs = [variable.name for variable in sample.variables]
        return {
            "inputs": inputs,
            "outputs": sample.targets.output_names,
            "classes": sample.targets.classes,
            "the checksum of the events": checksum,
            **{name: getattr(given, name) for name in plain},
            "batch_size": self._batch_size,
            "minmax scaling": given.minmax_among(inputs),
            "undefined": given.markers,
            "widths": self._chain.widths,
            **{f"layer {n}": layer for n, layer in enumerate(self._chain.layers, 1)},
            "optimiser": self._optimisers[1],
            "pretrain_optimiser": self._optimisers[0],
        }
