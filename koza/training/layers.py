"""A user stacks these layers, which have no weights yet."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from koza.errors import KozaError, naming
from koza.model import Activation
from koza.model.arrays import Floats
from koza.training.functions import trainable
from koza.training.limits import MAX_WEIGHTS, require_count, require_number


@dataclass(frozen=True)
class Normal:
    """This draws a layer's initial weights from a Gaussian around 0.

    Args:
        sd: The standard deviation.

    Example:
        >>> from koza.training import Dense, Normal
        >>> Dense(300, init=Normal(0.05)).init
        Normal(sd=0.05)
    """

    sd: float

    def __post_init__(self) -> None:
        require_number("sd", self.sd, positive=True)

    def __call__(self, random: np.random.Generator, shape: tuple[int, int]) -> Floats:
        return random.normal(0, self.sd, shape)


@dataclass(frozen=True)
class Uniform:
    """This draws a layer's initial weights evenly between `-limit` and `limit`.

    Args:
        limit: The largest size of a weight.

    Example:
        >>> from koza.training import Output, Uniform
        >>> Output(init=Uniform(0.1)).init
        Uniform(limit=0.1)
    """

    limit: float

    def __post_init__(self) -> None:
        require_number("limit", self.limit, positive=True)

    def __call__(self, random: np.random.Generator, shape: tuple[int, int]) -> Floats:
        return random.uniform(-self.limit, self.limit, shape)


@dataclass(frozen=True, eq=False)
class Dense:
    """A hidden layer computes `activation(weights @ x + bias)`. It is not pretrained.

    Args:
        units: The layer's width.
        activation: `tanh`, `sigmoid`, `relu`, `leaky_relu` or `linear`.
        inputs: The width of the layer below, which is checked if it is given.
        init: `Normal`, `Uniform` or an array (units, inputs); else He's or Glorot's rule.
        l2: The loss gains `l2 / 2` times the sum of the layer's squared weights.
        dropout: The share of its outputs that each event loses in fine-tuning.

    Raises:
        KozaError: A number is out of range, or the activation is unknown.

    Example:
        >>> from koza.training import Dense
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> layers = [Dense(8, "relu", dropout=0.1)]
        >>> koza.train(events, "y ~ x", layers, epochs=3, verbose=False).layers[0].n_outputs
        8
    """

    units: int
    activation: str = "tanh"
    _: KW_ONLY
    inputs: int | None = None
    init: Normal | Uniform | ArrayLike | None = None
    l2: float = 0.0
    dropout: float = 0.0

    def __post_init__(self) -> None:
        require_count("units", self.units)
        require_number("l2", self.l2)
        require_number("dropout", self.dropout, below=1)
        trainable(self.activation)

    @property
    def function(self) -> Activation:
        return trainable(self.activation)

    def initial_weights(self, n_inputs: int, random: np.random.Generator) -> Floats:
        shape = (self.units, n_inputs)
        if self.init is None:
            # He's rule for rectifiers; else Glorot's, widened for the sigmoid's slope of 1/4.
            if self.function in (Activation.RELU, Activation.LEAKY_RELU):
                return Uniform((6 / n_inputs) ** 0.5)(random, shape)
            gain = 4 if self.function is Activation.SIGMOID else 1
            return Uniform(gain * (6 / sum(shape)) ** 0.5)(random, shape)
        if isinstance(self.init, Normal | Uniform):
            return self.init(random, shape)
        weights = np.asarray(self.init)
        if weights.dtype.kind not in "fiu" or not np.isfinite(weights).all():
            raise KozaError("init must be Normal(sd), Uniform(limit) or an array of finite numbers")
        if weights.shape != shape:
            raise KozaError(f"init has the shape {weights.shape}, but (units, inputs) is {shape}")
        return weights.astype(np.float64)


@dataclass(frozen=True, eq=False, kw_only=True)
class Autoencoder(Dense):
    """This hidden layer first learns, with a decoder of its own, to reproduce its inputs.

    It takes the arguments of `Dense`, and two more.

    Args:
        decoder: The decoder's activation.
        noise: The standard deviation of the Gaussian noise on its inputs in pretraining.

    Example:
        >>> from koza.training import Autoencoder
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> layers = [Autoencoder(4, "sigmoid", noise=0.02), Autoencoder(2)]
        >>> len(koza.train(events, "y ~ x", layers, epochs=3, verbose=False).history.pretraining)
        2
    """

    decoder: str = "linear"
    noise: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("noise", self.noise)
        trainable(self.decoder)

    def decoding_layer(self, n_inputs: int) -> Dense:
        init = self.init if isinstance(self.init, Normal | Uniform) else None
        return Dense(n_inputs, self.decoder, init=init, l2=self.l2)


@dataclass(frozen=True, eq=False)
class Output:
    """This optional last layer takes settings of its own. The targets decide its activation.

    Args:
        units: The number of outputs, which is checked against the targets if it is given.
        inputs: The width of the layer below, which is checked if it is given.
        init: `Normal`, `Uniform` or an array (units, inputs); else Glorot's rule.
        l2: The loss gains `l2 / 2` times the sum of the layer's squared weights.

    Example:
        >>> from koza.training import Output
        >>> x = np.linspace(-1, 1, 200)
        >>> events = {"x": x, "y": x > 0}
        >>> logistic = koza.train(events, "y ~ x", [Output(l2=0.01)], epochs=9, verbose=False)
        >>> len(logistic.layers)
        1
    """

    units: int | None = None
    _: KW_ONLY
    inputs: int | None = None
    init: Normal | Uniform | ArrayLike | None = None
    l2: float = 0.0


Layers = Sequence[int | Dense | Output]


def hidden_layers(layers: Layers, numbered: Autoencoder) -> list[Dense]:
    """List all but the output layer. A number stands for a layer like `numbered`, of that width."""
    if isinstance(layers, str) or not isinstance(layers, Sequence | np.ndarray):
        raise KozaError(f"layers must be a list such as [17, 12, 5, 3], not {layers!r}")
    hidden: list[Dense] = []
    for number, layer in enumerate(layers, 1):
        with naming(f"layer {number}"):
            if isinstance(layer, Dense):
                hidden.append(layer)
            elif isinstance(layer, Integral):
                hidden.append(replace(numbered, units=int(layer)))
            elif not isinstance(layer, Output):
                raise KozaError(f"{layer!r} is neither a width nor a Dense, Autoencoder or Output")
            elif number < len(layers):
                raise KozaError("Output must come last")
            if isinstance(layer, Autoencoder) and len(autoencoders(hidden)) < number:
                raise KozaError("an Autoencoder above a Dense layer cannot be pretrained")
    return hidden


def autoencoders(layers: Sequence[Dense]) -> list[Autoencoder]:
    """List those at the bottom, up to the first plain layer."""
    stack = []
    for layer in layers:
        if not isinstance(layer, Autoencoder):
            break
        stack.append(layer)
    return stack


def output_layer(layers: Layers, n_outputs: int) -> Dense:
    """Make the linear layer whose logits the loss turns into the outputs."""
    given = next((layer for layer in layers if isinstance(layer, Output)), Output())
    with naming("the output layer"):
        if given.units not in (None, n_outputs):
            raise KozaError(f"has {given.units} units, but the targets need {n_outputs}")
        return Dense(n_outputs, "linear", inputs=given.inputs, init=given.init, l2=given.l2)


def check_dimensions(layers: Sequence[Dense], n_inputs: int) -> None:
    n_weights = 0
    for number, layer in enumerate(layers, 1):
        if layer.inputs not in (None, n_inputs):
            below = "the formula gives" if number == 1 else f"layer {number - 1} has"
            raise KozaError(f"layer {number} takes {layer.inputs} inputs, but {below} {n_inputs}")
        n_weights += layer.units * (n_inputs + 1)
        n_inputs = layer.units
    if n_weights > MAX_WEIGHTS:
        raise KozaError(f"the layers have {n_weights:,} weights; koza's limit is {MAX_WEIGHTS:,}")
