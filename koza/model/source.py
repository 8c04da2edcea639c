"""What readers take and give, and the two sides of a comparison."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

from koza.errors import KozaError
from koza.model.arrays import Events, Scores
from koza.model.base import Model


def _option(meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of every call and command that takes a model."""

    variables: Sequence[str | tuple[str, str]] | None = _option("The inputs' names, in order.")
    outputs: Sequence[str] | None = _option("The outputs' names, in order.")
    signal: object = _option("The class that counts as signal.")
    missing: float | None = _option("The number that stands for a missing value; may be nan.")
    dtype: Literal["float32", "float64"] | None = _option(
        "The type in which your events enter a pipeline: float32 or float64."
    )
    weights_file: str | PathLike[str] | None = _option(
        "The weights that go with a Keras architecture file."
    )
    allow_pickle: bool = _option("Load a pickle, which runs the code in it.", default=False)

    def __post_init__(self) -> None:
        if self.dtype not in (None, "float32", "float64"):
            raise KozaError(f"dtype must be 'float32' or 'float64', not {self.dtype!r}")


@dataclass(frozen=True)
class Scorer:
    """Code that scores events: a framework's, a consumer's, or koza's own."""

    name: str  # as reports print it, such as "TMVA::Reader (ROOT 6.40.00)"
    score: Callable[[Events], Scores]
    native: bool = True  # false for koza's own code
    variables: tuple[str, ...] = ()  # the order in which a file wants its inputs, if it names them
    margin: Callable[[Events], Scores] | None = None  # before the link; `Score.ADABOOST` needs it
    takes_infinity: bool = False


@dataclass(frozen=True)
class Source:
    """A neutral model, and the way to the predictions of the original."""

    model: Model
    original: Callable[[], Scorer] | None = None  # may raise `ScorerUnavailable`
    live: bool = False  # the original is in memory, so that asking it is cheap and cannot fail


@dataclass(frozen=True)
class Convention:
    """The score that a written file gives, in terms of the source's."""

    text: str
    from_score: Callable[[Scores], Scores] = lambda scores: scores  # rises with the score
    from_margin: Callable[[Scores], Scores] | None = None  # exact where the score has saturated
