"""A compiled network scales its inputs in double, and computes its layers in float32."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Floats32, Scores, to_float32
from koza.model.evaluator.activations import ACTIVATIONS, exp_plus
from koza.model.evaluator.compiling import compiled
from koza.model.evaluator.dense import TILE_EVENTS, TILE_UNITS, as_panels, multiply
from koza.model.evaluator.scaling import scale_inputs
from koza.model.evaluator.threads import Scratch, Threaded
from koza.model.layer import Layer
from koza.model.precision import Ellipsoid

_VALUES_PER_BLOCK = 3 << 14  # two blocks stay in the processor's cache
_MIN_WORK_FOR_A_THREAD = 1 << 26  # events times weights
_MAX_WEIGHTS_TO_PAD = 5000  # beyond that, a few events are not worth a whole tile
_FEW_EVENTS = 12
_NEGLIGIBLE = 1e-30  # a smaller weight would only bring slow subnormal numbers


class CompiledNetwork:
    def __init__(
        self, layers: Sequence[Layer], shift: Floats, scale: Floats, safe: Ellipsoid
    ) -> None:
        self._steps = np.column_stack([shift, scale])
        self._limits = np.empty(self._steps.shape, np.float32)
        self._limits[:, 0], self._limits[:, 1] = safe.centre, 1 / safe.radius
        # The last activation ends in double, which keeps probabilities near 1 apart.
        self._last = layers[-1]
        usual = Activation.SIGMOID if self._last.n_outputs == 1 else Activation.SOFTMAX
        self._is_classifier = self._last.activation is usual
        linear = replace(self._last, activation=Activation.LINEAR)
        self._layers = [_CompiledLayer(layer) for layer in (*layers[:-1], linear)]

        n_weights = sum(layer.weights.size for layer in layers)
        self._most_unpadded = _FEW_EVENTS if n_weights > _MAX_WEIGHTS_TO_PAD else 0
        n_rows = max(len(shift), *(layer.n_outputs + TILE_UNITS for layer in layers))
        self._block = _padded(_VALUES_PER_BLOCK // n_rows)
        self._scratch = Scratch((2, n_rows * self._block, np.float32), (1, self._block, np.float32))
        self._threaded = Threaded(self._fill_scores, _MIN_WORK_FOR_A_THREAD // n_weights)

    def score(self, events: Events) -> Scores:
        """Give NaN for an event that lies outside the safe range."""
        last = self._last
        scores = np.empty((len(events), last.n_outputs))
        self._threaded(events, scores)
        return scores if self._is_classifier else last.activation.apply(scores, last.alpha)

    def _fill_scores(self, events: Events, scores: Scores) -> None:
        blocks, distances = self._scratch.arrays
        x, z, distance = blocks[0], blocks[1], distances[0]
        collect = _collect_probabilities if self._is_classifier else _collect_sums
        for first in range(0, len(events), self._block):
            block = events[first : first + self._block]
            length = len(block) if len(events) <= self._most_unpadded else _padded(len(block))
            scale_inputs(block, self._steps, self._limits, x, length, distance)
            for layer in self._layers:
                layer.apply(x, z, length)
                x, z = z, x
            collect(x, length, distance, scores[first : first + self._block])


def _padded(n_events: int) -> int:
    """With an odd number of tiles, the rows of a block do not compete for the same cache lines."""
    return (-(-n_events // TILE_EVENTS) | 1) * TILE_EVENTS


class _CompiledLayer:
    def __init__(self, layer: Layer) -> None:
        self._weights, self._bias = (
            to_float32(np.where(np.abs(each) < _NEGLIGIBLE, 0, each))
            for each in (layer.weights, layer.bias)
        )
        self._panels = as_panels(self._weights, self._bias)
        self._floor = 0.0 if layer.activation is Activation.RELU else -np.inf
        self._is_done = layer.activation in (Activation.RELU, Activation.LINEAR)
        self._activation, self._alpha = layer.activation, np.float32(layer.alpha)

    def apply(self, x: Floats32, z: Floats32, length: int) -> None:
        n_units, n_inputs = self._weights.shape
        if length >= TILE_EVENTS:
            multiply(self._panels, self._floor, x, z, length)
        else:
            with np.errstate(all="ignore"):
                products = self._weights @ x[: n_inputs * length].reshape(n_inputs, length)
                z[: products.size] = np.maximum(products + self._bias[:, None], self._floor).ravel()
        if self._is_done:
            return
        sums: Any = z[: n_units * length]
        if kernel := ACTIVATIONS.get(self._activation):
            kernel(sums, self._alpha)
        else:
            sums[:] = self._activation.apply(sums)


@compiled
def _collect_sums(z: Floats32, length: int, distance: Floats32, scores: Scores) -> None:
    for unit in range(scores.shape[1]):
        row = z[unit * length :]
        for event in range(len(scores)):
            scores[event, unit] = row[event] if distance[event] <= 1 else np.nan


@compiled
def _collect_probabilities(z: Floats32, length: int, distance: Floats32, scores: Scores) -> None:
    """Take the softmax of several sums, or the sigmoid of one: its softmax beside a sum of 0."""
    n_units = scores.shape[1]
    largest = z[n_units * length :]  # a spare row
    for event in range(length):
        largest[event] = z[event] if n_units > 1 else np.float32(0)
    for unit in range(1, n_units):
        row = z[unit * length :]
        for event in range(length):
            largest[event] = max(largest[event], row[event])
    for unit in range(n_units):
        row = z[unit * length :]
        for event in range(length):
            row[event] = exp_plus(row[event] - largest[event], np.float32(0))
    if n_units == 1:
        for event in range(len(scores)):
            scores[event, 0] = z[event] / (1.0 + z[event]) if distance[event] <= 1 else np.nan
        return
    for event in range(len(scores)):
        total = 0.0 if distance[event] <= 1 else np.nan
        for unit in range(n_units):
            total += z[unit * length + event]
        for unit in range(n_units):
            scores[event, unit] = z[unit * length + event] / total
