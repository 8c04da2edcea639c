"""One compiled call takes events through a whole network, in float32 or in double."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from koza.model.activations import Activation
from koza.model.arrays import Events, Floats, Scores
from koza.model.evaluator.activations import CODES, activate, exp_plus, is_compiled
from koza.model.evaluator.compiling import borrowed, compiled, inlined
from koza.model.evaluator.dense import (
    MOST_TILE_EVENTS,
    TILE_UNITS,
    as_panels,
    multiply,
    tile_events,
)
from koza.model.evaluator.scaling import scale_inputs
from koza.model.evaluator.threads import Scratch, Threaded
from koza.model.layer import Layer
from koza.model.precision import Ellipsoid, scales_in_float32

_BLOCK_BYTES = 12_000  # two blocks stay in the processor's first cache
_MIN_WORK_FOR_A_THREAD = 1 << 26  # events times weights


def can_compile(layers: Sequence[Layer], real: type) -> bool:
    return all(is_compiled(layer.activation, real) for layer in layers[:-1])


class CompiledNetwork:
    """Its layers compute in numbers of the type `real`, for the events in the range `safe`."""

    def __init__(
        self, layers: Sequence[Layer], shift: Floats, scale: Floats, safe: Ellipsoid, real: type
    ) -> None:
        centre, radius = safe
        steps = np.array(np.broadcast_arrays(shift, scale, -centre / radius, 1 / radius))
        steps = steps.astype(real) if scales_in_float32(shift, scale) else steps
        # The last activation ends in double, which keeps probabilities near 1 apart.
        self._last = layers[-1]
        usual = Activation.SIGMOID if self._last.n_outputs == 1 else Activation.SOFTMAX
        self._is_classifier = self._last.activation is usual
        layers = *layers[:-1], replace(self._last, activation=Activation.LINEAR)
        parts = [_numbers_of(layer, real) for layer in layers]
        numbers, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])])
        shapes = [(each.n_inputs, each.n_outputs, CODES[each.activation]) for each in layers]

        n_rows = max(len(shift), *(layer.n_outputs + TILE_UNITS for layer in layers))
        block = _BLOCK_BYTES // numbers.itemsize // n_rows
        self._tables = steps, np.column_stack([starts, shapes]), numbers, self._is_classifier, block
        room = n_rows * (block // MOST_TILE_EVENTS + 1) * MOST_TILE_EVENTS
        self._scratch = Scratch((3, room, real))
        n_weights = sum(layer.weights.size for layer in layers)
        self._threaded = Threaded(self._fill_scores, _MIN_WORK_FOR_A_THREAD // n_weights)

    def score(self, events: Events) -> tuple[Scores, bool]:
        """Give NaN for an event that lies outside the safe range, and tell whether any does."""
        last = self._last
        scores = np.empty((len(events), last.n_outputs))
        has_nan = self._threaded(events, scores)
        return scores if self._is_classifier else last.activation.apply(scores, last.alpha), has_nan

    def _fill_scores(self, events: Events, scores: Scores) -> Any:
        return _score(events, *self._tables, self._scratch.arrays[0], scores)


def _numbers_of(layer: Layer, real: type) -> Events:
    """List the least result of a tile, the activation's parameter, and the panels."""
    floor = 0.0 if layer.activation is Activation.RELU else -np.inf
    panels = as_panels(layer.weights, layer.bias)
    negligible = 1e8 * np.finfo(real).tiny  # a smaller weight would only bring slow subnormals
    return np.r_[floor, layer.alpha, panels * (np.abs(panels) > negligible)].astype(real)


@compiled
def _score(
    events: Events,
    steps: Events,
    layers: NDArray[np.intp],
    numbers: Events,
    is_classifier: bool,
    most_events: int,
    scratch: Events,
    scores: Scores,
) -> bool:
    """Each layer has the start of its numbers, its inputs, its units and its activation's code."""
    numbers, scratch, scores = borrowed(numbers), borrowed(scratch), borrowed(scores)
    events, steps = borrowed(events), borrowed(steps)
    tile, has_nan = tile_events(numbers), False
    block = max(most_events // tile, 1) * tile
    for first in range(0, len(events), block):
        own = scores[first : first + block]
        x, z, distance, length = scratch[0], scratch[1], scratch[2], _padded(len(own), tile)
        scale_inputs(events, first, steps, x, distance, length)
        for index in range(len(layers)):
            start, n_inputs, n_units, code = layers[index]
            multiply(numbers[start + 2 :], n_inputs, n_units, numbers[start], x, z, length)
            activate(code, z[: n_units * length], numbers[start + 1])
            x, z = z, x
        if is_classifier:
            _collect_probabilities(x, length, own)
        else:
            _collect_sums(x, length, own)
        for event in range(len(own)):
            if not distance[event] <= 1:
                own[event, 0], has_nan = np.nan, True
    return has_nan


@inlined
def _padded(n_events: int, tile: int) -> int:
    return -(-n_events // tile) * tile


@inlined
def _collect_sums(z: Events, length: int, scores: Scores) -> None:
    for unit in range(scores.shape[1]):
        row = z[unit * length :]
        for event in range(len(scores)):
            scores[event, unit] = row[event]


@inlined
def _collect_probabilities(z: Events, length: int, scores: Scores) -> None:
    """Take the softmax of several sums, or the sigmoid of one: its softmax beside a sum of 0."""
    n_units = scores.shape[1]
    if n_units > 1:
        largest = z[n_units * length :]  # a spare row
        for event in range(length):
            largest[event] = z[event]
        for unit in range(1, n_units):
            row = z[unit * length :]
            for event in range(length):
                largest[event] = max(largest[event], row[event])
        for unit in range(n_units):
            row = z[unit * length :]
            for event in range(length):
                row[event] -= largest[event]
    for i in range(n_units * length):
        z[i] = exp_plus(z[i], np.float32(0))
    if n_units == 1:
        flat = scores.ravel()
        for event in range(len(scores)):
            flat[event] = z[event] / (1.0 + z[event])
        return
    for event in range(len(scores)):
        total = 0.0
        for unit in range(n_units):
            total += z[unit * length + event]
        share = 1 / total
        for unit in range(n_units):
            scores[event, unit] = z[unit * length + event] * share
