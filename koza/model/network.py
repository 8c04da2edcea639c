"""A network is a chain of dense layers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from koza.errors import KozaError
from koza.model.arrays import LARGEST, Events, Floats, Scores, freeze, to_float32
from koza.model.base import Model
from koza.model.building import input_row
from koza.model.description import ScoreKind
from koza.model.evaluator.budget import Budget
from koza.model.evaluator.exact import chosen_precision
from koza.model.functions import FUNCTIONS
from koza.model.graph import infer_score as infer_from_node
from koza.model.layer import Layer
from koza.model.operators import Node, apply
from koza.model.precision import NO_OVERFLOW, Ellipsoid, float32_range

if TYPE_CHECKING:
    from koza.model.evaluator.compiled_network import CompiledNetwork

_WIDE_SPREAD = 8  # few events lie further out
_SMALL_REMAINDER = 2.0**-10  # of a shift, in widths of the working range
_NUMPY_SECONDS = 1.0  # for each network, so that its last bits depend on no other model's work
_SECONDS_A_CALL, _SECONDS_A_VALUE, _SECONDS_A_WEIGHT = 1e-4, 4e-9, 4e-11  # in numpy


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Network(Model):
    """A network is a chain of dense layers.

    Missing values become `fill`; then the layers take `(x - shift) * scale`.
    The scaling is a step of its own, so that a float32 consumer loses no digits to a large shift.
    """

    layers: tuple[Layer, ...]
    shift: Floats  # (inputs,)
    scale: Floats  # (inputs,)
    fill: Floats | None = None  # (inputs,) raw values; used where `missing` lets NaN through

    def __post_init__(self) -> None:
        freeze(self, shift=np.float64, scale=np.float64)
        if not self.layers:
            raise KozaError("the network has no layers")
        super().__post_init__()
        steps = [self.shift, self.scale]
        if self.fill is not None:
            freeze(self, fill=np.float64)
            steps.append(self.fill)
        elif self.missing.has_sentinel:
            raise KozaError("the network has a sentinel, but no value to put in its place")
        if any(step.shape != (self.n_inputs,) or not np.isfinite(step).all() for step in steps):
            raise KozaError(f"the input scaling needs {self.n_inputs} finite numbers in each part")
        width = self.n_inputs
        for index, layer in enumerate(self.layers):
            if layer.n_inputs != width:
                raise KozaError(f"layer {index} takes {layer.n_inputs} values, but gets {width}")
            width = layer.n_outputs

    @property
    def n_outputs(self) -> int:
        return self.layers[-1].n_outputs

    @property
    def size(self) -> str:
        widths = "-".join(str(layer.n_outputs) for layer in self.layers)
        activations = ", ".join(dict.fromkeys(layer.activation for layer in self.layers))
        n_weights = sum(layer.weights.size + layer.bias.size for layer in self.layers)
        return f"{self.n_inputs}-{widths} ({activations}), {n_weights:,} weights"

    def working_range(self) -> tuple[Floats, Floats]:
        """Find the centre and width of the inputs after the scaling."""
        return self.layers[0].working_range()

    def for_float32(self) -> Self:
        """Give the same function, with shifts that are float32 and scales that are powers of 2.

        The first layer makes up for both. A shift stays if its rounding would move the inputs off
        their centre, since that would cost digits.
        """
        first, *others = self.layers
        rounded = to_float32(self.shift.clip(-LARGEST, LARGEST))
        is_near = np.abs((rounded - self.shift) * self.scale) * first.reach < _SMALL_REMAINDER
        shift = np.where(is_near, rounded, self.shift)
        mantissa, exponent = np.frexp(self.scale)
        first = replace(
            first,
            weights=first.weights * np.where(mantissa, 2 * np.abs(mantissa), 1),
            bias=first.bias + first.weights @ ((shift - self.shift) * self.scale),
        )
        scale = np.ldexp(np.sign(mantissa), exponent - 1)
        return replace(self, layers=(first, *others), shift=shift, scale=scale)

    def build(self, x: Node) -> Node:
        x = x if self.fill is None else apply("fill", x, self.fill)
        x = (x - self.shift) * self.scale
        for layer in self.layers:
            x = layer.build(x)
        return x

    def _score(self, events: Events) -> Scores:
        """Compute in float32 where that is allowed and safe. A long job compiles its double too."""
        precision = chosen_precision()
        if precision == "float32" and self._in_float32:
            return self._score_with(events, self._in_float32)
        if precision == "float64" or self._numpy_budget.covers(self._numpy_seconds(len(events))):
            return super()._score(events)
        return self._score_with(events, self._in_double)

    def _score_with(self, events: Events, compiled: "CompiledNetwork | None") -> Scores:
        """Events outside the range of float32 go on to double, and those outside that to numpy."""
        if not compiled:
            return super()._score(events)
        filled = events  # NaN lies outside every range, so it needs no search of its own
        if self.fill is not None:
            filled = FUNCTIONS["fill"].numpy(self.missing.as_nan(events), self.fill)
            filled[self.missing.unscored(events)] = np.nan
        scores, has_far_out = compiled.score(filled)
        if has_far_out:
            far_out = np.isnan(scores[:, 0]).nonzero()[0]
            wider = None if compiled is self._in_double else self._in_double
            scores[far_out] = self._score_with(events[far_out], wider)
        return scores

    def __getstate__(self) -> dict[str, Any]:
        """Leave out of a pickle what belongs to this process."""
        own = "_numpy_budget", "_in_float32", "_in_double"
        return {k: v for k, v in vars(self).items() if k not in own}

    def _numpy_seconds(self, n_events: int) -> float:
        return _SECONDS_A_CALL + n_events * self._seconds_an_event

    @cached_property
    def _seconds_an_event(self) -> float:
        n_values = self.n_inputs + sum(layer.n_outputs for layer in self.layers)
        n_weights = sum(layer.weights.size for layer in self.layers)
        return n_values * _SECONDS_A_VALUE + n_weights * _SECONDS_A_WEIGHT

    @cached_property
    def _numpy_budget(self) -> Budget:
        return Budget(_NUMPY_SECONDS)

    @cached_property
    def _in_float32(self) -> "CompiledNetwork | None":
        network = self.for_float32()
        safe = float32_range(network, enough=_WIDE_SPREAD)
        if not safe or len(safe.ellipsoids) > 1:  # as where a hidden layer needs double
            return None
        return network._compiled(np.float32, *safe.ellipsoids.values())

    @cached_property
    def _in_double(self) -> "CompiledNetwork | None":
        return self._compiled(np.float64, NO_OVERFLOW)

    def _compiled(self, real: type, safe: Ellipsoid) -> "CompiledNetwork | None":
        from koza.model.evaluator.compiled_network import CompiledNetwork, can_compile

        if not can_compile(self.layers, real):
            return None
        return CompiledNetwork(self.layers, self.shift, self.scale, safe, real)


def infer_score(last: Layer) -> ScoreKind:
    """Tell what the outputs mean from the last layer, for sources that do not say."""
    return infer_from_node(last.build(input_row(last.n_inputs)))
