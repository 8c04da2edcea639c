"""The history holds the losses of each epoch, and plots them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from koza.common.files import SIGNATURE, AnyPath, as_path, refuse_foreign, staged
from koza.common.optional import require
from koza.errors import KozaError, listing
from koza.model.arrays import Floats

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


class Epoch(NamedTuple):
    """NaN stands for what cannot be had, such as the AUC of a regression."""

    loss: float
    held_out_loss: float
    auc: float

    def __str__(self) -> str:
        labels = ("loss", "held-out loss", "held-out AUC")
        pairs = zip(labels, self, strict=True)
        return ", ".join(f"{label} {value:.4g}" for label, value in pairs if not np.isnan(value))


def best_epoch(epochs: Sequence[Epoch]) -> int:
    """Find the first with the least held-out loss, or else the last, counted from 1."""
    losses = np.array([epoch.held_out_loss for epoch in epochs])
    return len(epochs) if np.isnan(losses).all() else int(losses.argmin()) + 1


@dataclass(frozen=True, repr=False)
class History:
    """A history records each epoch of training. For a classifier the loss is the log-loss.

    Attributes:
        epochs: The loss, the held-out loss and the AUC after each epoch of fine-tuning.
        pretraining: The same for each autoencoder.
        is_classifier: Whether the losses are log-losses.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> history = koza.train(events, "y ~ x", [4], epochs=5, verbose=False).history
        >>> history.loss.shape, float(history.auc[history.best_epoch - 1])
        ((5,), 1.0)
        >>> history.plot("curve.svg")
    """

    epochs: tuple[Epoch, ...]
    pretraining: tuple[tuple[Epoch, ...], ...]
    is_classifier: bool

    @property
    def loss(self) -> Floats:
        """Give each epoch's loss without penalties, on a fixed sample of the training events."""
        return np.array([epoch.loss for epoch in self.epochs])

    @property
    def held_out_loss(self) -> Floats:
        """Give each epoch's loss on the held-out events."""
        return np.array([epoch.held_out_loss for epoch in self.epochs])

    @property
    def auc(self) -> Floats:
        """Give each epoch's held-out AUC; of several outputs, the mean of each against the rest."""
        return np.array([epoch.auc for epoch in self.epochs])

    @property
    def best_epoch(self) -> int:
        """The network is from this epoch, counted from 1."""
        return best_epoch(self.epochs)

    def plot(self, path: AnyPath) -> None:
        """Draw the learning curves.

        Args:
            path: A PNG, PDF or SVG file.

        Raises:
            KozaError: matplotlib is missing, or the file exists and koza did not write it.
        """
        refuse_foreign(path := plot_path(path))
        losses = {"training": self.loss, "held out": self.held_out_loss}
        pretraining = {
            f"layer {number}": np.array([epoch.loss for epoch in epochs])
            for number, epochs in enumerate(self.pretraining, 1)
        }
        panels = {
            "reconstruction loss in pretraining": pretraining,
            "log-loss" if self.is_classifier else "half the squared error, scaled": losses,
            "AUC": {"held out": self.auc},
        }
        known = {title: _known(curves) for title, curves in panels.items() if _known(curves)}
        figure = _matplotlib().Figure((4.5 * max(len(known), 1), 3.6), layout="constrained")
        for place, (title, curves) in enumerate(known.items(), 1):
            axes = figure.add_subplot(1, len(known), place, xlabel="epoch", ylabel=title)
            for label, values in curves.items():
                axes.plot(range(1, len(values) + 1), values, ".-", label=label)
            if not curves.keys() & pretraining.keys():
                axes.axvline(self.best_epoch, color="grey", linestyle=":", label="kept")
            axes.locator_params("x", integer=True)
            axes.legend()
        with staged(path) as scratch:
            figure.savefig(scratch, dpi=150, metadata={"Creator": SIGNATURE})

    def __repr__(self) -> str:
        if not self.epochs:
            return "no epochs of fine-tuning"
        return f"epoch {self.best_epoch} of {len(self.epochs)}: {self.epochs[self.best_epoch - 1]}"


def plot_path(path: AnyPath) -> Path:
    """Make sure that a learning curve can be drawn in a file of this name."""
    if as_path(path).suffix.lower() not in PLOT_SUFFIXES:
        raise KozaError(f"{path}: a learning curve's file ends in {listing(PLOT_SUFFIXES)}")
    _matplotlib()
    return Path(path)


def _matplotlib() -> Any:
    return require("matplotlib.figure", "report")


def _known(curves: dict[str, Floats]) -> dict[str, Floats]:
    return {label: values for label, values in curves.items() if np.isfinite(values).any()}
