"""An optimiser improves the weights, an epoch at a time.

All that an optimiser carries from epoch to epoch is `moments`, which a checkpoint can hold.
"""

from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from koza.errors import KozaError, listing
from koza.training.backprop import Backprop
from koza.training.chain import Chain
from koza.training.descent import Descend, Descent
from koza.training.functions import Array, Program, in_place, run, take_next
from koza.training.kernels import Kernels
from koza.training.limits import require_count, require_number
from koza.training.objective import Objective

_LBFGS_BATCH = 1024


class EpochContext(NamedTuple):
    """An optimiser gets this for each epoch."""

    objective: Objective
    moments: Array  # (n_moments, parameters)
    epoch: int  # from 0
    batch_size: int
    random: np.random.Generator
    descend: Descend


@dataclass(frozen=True)
class Optimiser(ABC):
    n_moments: ClassVar[int]

    @abstractmethod
    def run(self, context: EpochContext) -> None:
        """Improve the parameters of the objective's chain, in place."""


@dataclass(frozen=True)
class _Minibatch(Optimiser):
    """This takes one step a batch, from the gradient of the batch's mean loss."""

    learning_rate: float
    _: KW_ONLY
    learning_rate_decay: float = 0.0
    weight_decay: float = 0.0

    def __post_init__(self) -> None:
        require_number("learning_rate", self.learning_rate, positive=True)
        require_number("learning_rate_decay", self.learning_rate_decay, below=1)
        require_number("weight_decay", self.weight_decay)

    def rate_at(self, epoch: int) -> float:
        return self.learning_rate * (1 - self.learning_rate_decay) ** epoch

    def run(self, context: EpochContext) -> None:
        objective, size = context.objective, context.batch_size
        order = context.random.permutation(objective.sample.training)
        descent = Descent(
            chain=objective.chain,
            moments=list(context.moments),
            update=self._update,
            blocks=partial(objective.blocks, order, size, self._factor(context.epoch) / size),
            loss=objective.loss,
            noise=objective.noise,
            epoch=context.epoch,
            n_steps=-(-len(order) // size),
            batch_size=size,
            random=context.random,
            kernels=objective.kernels,
        )
        context.descend(descent)

    def _factor(self, epoch: int) -> float:
        """Give the factor by which the gradient is to be multiplied."""
        return 1.0

    @abstractmethod
    def _update(self, descent: Descent, gradient: Array) -> Program:
        """List the calls that turn the gradient into a step."""

    def _decay_factors(self, chain: Chain) -> Array:
        return chain.on_weights([self.weight_decay] * len(chain.layers))


@dataclass(frozen=True)
class SGD(_Minibatch):
    """A step is `v = momentum v + rate (gradient + weight_decay w)`, then `w -= v`.

    Args:
        learning_rate: The rate in the first epoch.
        learning_rate_decay: The share by which the rate falls after each epoch.
        weight_decay: Each step pulls a weight w, but no bias, by `rate * weight_decay * w`.
        momentum: The momentum in the first epoch.
        final_momentum: Where a straight ramp from `momentum` ends, if there is to be one.
        ramp_epochs: The length of that ramp.

    Raises:
        KozaError: A number is out of range.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> optimiser = koza.training.SGD(0.05, momentum=0.5, final_momentum=0.9)
        >>> network = koza.train(events, "y ~ x", [4], optimiser=optimiser, epochs=5, verbose=False)
        >>> network.predict_map({"x": 0.8})["y"] > 0.9
        True
    """

    n_moments = 1

    learning_rate: float = 0.05
    _: KW_ONLY
    momentum: float = 0.9
    final_momentum: float | None = None
    ramp_epochs: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("momentum", self.momentum, below=1)
        require_number("final_momentum", self.final_momentum or 0, below=1)
        require_count("ramp_epochs", self.ramp_epochs)

    def momentum_at(self, epoch: int) -> float:
        final = self.momentum if self.final_momentum is None else self.final_momentum
        return self.momentum + (final - self.momentum) * min(epoch / self.ramp_epochs, 1)

    def _factor(self, epoch: int) -> float:
        # The rate comes in with the events' weights, which saves a pass over the gradient.
        return self.rate_at(epoch)

    def _update(self, descent: Descent, gradient: Array) -> Program:
        chain, (parameters, velocity) = descent.chain, descent.state
        pull = self.rate_at(descent.epoch) * (chain.penalty_factors() + self._decay_factors(chain))
        return [
            in_place(np.multiply, velocity, self.momentum_at(descent.epoch)),
            in_place(np.add, velocity, gradient),
            *_add_product(velocity, pull, parameters, scratch=gradient),
            in_place(np.subtract, parameters, velocity),
        ]


@dataclass(frozen=True)
class Adam(_Minibatch):
    """This is Kingma and Ba's method. Its weight decay bypasses the moments, as in AdamW.

    Args:
        learning_rate: The rate in the first epoch.
        learning_rate_decay: The share by which the rate falls after each epoch.
        weight_decay: Each step pulls a weight w, but no bias, by `rate * weight_decay * w`.
        beta1: The decay of the gradient's running mean.
        beta2: The decay of its square's running mean.
        epsilon: What is added to the root of the latter.

    Raises:
        KozaError: A number is out of range.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> optimiser = koza.training.Adam(0.02, learning_rate_decay=0.05)
        >>> network = koza.train(events, "y ~ x", [4], optimiser=optimiser, epochs=5, verbose=False)
        >>> network.predict_map({"x": 0.8})["y"] > 0.9
        True
    """

    n_moments = 2

    learning_rate: float = 0.001
    _: KW_ONLY
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-7

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("beta1", self.beta1, below=1)
        require_number("beta2", self.beta2, below=1)
        require_number("epsilon", self.epsilon, positive=True)

    def _update(self, descent: Descent, gradient: Array) -> Program:
        # The moments lack their factors 1 - beta, which go into the step's one factor instead.
        chain, (parameters, first, second) = descent.chain, descent.state
        rate, beta1, beta2 = self.rate_at(descent.epoch), self.beta1, self.beta2
        step, factor = np.empty_like(gradient), np.zeros((), gradient.dtype)
        numbers = descent.epoch * descent.n_steps + np.arange(1.0, descent.n_steps + 1)
        final_factor = rate * (1 - beta1) / (1 - beta2) ** 0.5
        factors = final_factor * (1 - beta2**numbers) ** 0.5 / (1 - beta1**numbers)
        return [
            *_add_product(gradient, chain.penalty_factors(), parameters, scratch=step),
            in_place(np.multiply, first, beta1),
            in_place(np.add, first, gradient),
            partial(np.square, gradient, gradient),
            in_place(np.multiply, second, beta2),
            in_place(np.add, second, gradient),
            partial(np.sqrt, second, step),
            in_place(np.add, step, self.epsilon / (1 - beta2) ** 0.5),
            partial(np.divide, first, step, step),
            partial(take_next, factors.astype(factor.dtype), np.zeros(1, np.int64), factor[None]),
            in_place(np.multiply, step, factor),
            *_add_product(step, rate * self._decay_factors(chain), parameters, gradient),
            in_place(np.subtract, parameters, step),
        ]


@dataclass(frozen=True)
class LBFGS(Optimiser):
    """SciPy's L-BFGS runs in double on all training events, and starts afresh at each epoch.

    Args:
        iterations: The most iterations in an epoch.

    Raises:
        KozaError: A number is out of range.

    Example:
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> optimiser = koza.training.LBFGS(10)
        >>> network = koza.train(events, "y ~ x", [4], optimiser=optimiser, epochs=5, verbose=False)
        >>> network.predict_map({"x": 0.8})["y"] > 0.9
        True
    """

    n_moments = 0

    iterations: int = 20

    def __post_init__(self) -> None:
        require_count("iterations", self.iterations)

    def run(self, context: EpochContext) -> None:
        from scipy.optimize import minimize  # slow to import

        parameters = context.objective.chain.parameters
        parameters[:] = minimize(
            value_and_gradient,
            parameters.astype(np.float64),
            (context.objective, context.random),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": self.iterations},
        ).x


def value_and_gradient(
    parameters: Array, objective: Objective, random: np.random.Generator
) -> tuple[float, Array]:
    """Evaluate the objective. Each call draws the same noise and dropout, as line searches need."""
    events = objective.sample.training
    chain, size = replace(objective.chain, parameters=parameters), min(len(events), _LBFGS_BATCH)
    backprop = Backprop(chain, objective.loss, size, objective.noise, deepcopy(random), Kernels())
    gradient = objective.chain.penalty_factors() * parameters
    value = gradient @ parameters / 2
    for block in objective.blocks(events, size, 1 / len(events)):
        for batch in block:
            backprop.batch[...] = batch
            run(backprop.program)
            value += backprop.value()
            gradient += backprop.gradient
    return value, gradient


def _add_product(total: Array, factors: Array, parameters: Array, scratch: Array) -> Program:
    if not factors.any():
        return []
    return [partial(np.multiply, factors, parameters, scratch), in_place(np.add, total, scratch)]


def optimiser_of(given: str | Optimiser, steps_per_epoch: float) -> Optimiser:
    """Return the optimiser itself, or the one that a name stands for."""
    if isinstance(given, Optimiser):
        return given
    # The pull of an epoch is held level. At a fixed pull a step, a weak signal in many events is
    # outweighed by it, and the network dies.
    weight_decay = min(10 / steps_per_epoch, 0.1)
    by_name = {
        "adam": Adam(0.005, learning_rate_decay=0.03, weight_decay=weight_decay),
        "sgd": SGD(),
        "lbfgs": LBFGS(),
    }
    if (name := str(given).lower().replace("-", "")) not in by_name:
        raise KozaError(f"unknown optimiser {given!r}; there are {listing(by_name)}")
    return by_name[name]
