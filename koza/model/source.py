"""Readers give a source, and a comparison has a scorer on each side."""

from collections.abc import Callable
from dataclasses import dataclass

from koza.model.arrays import Events, Scores
from koza.model.base import Model


@dataclass(frozen=True)
class Scorer:
    """A scorer runs a framework's code, a consumer's, or koza's own."""

    name: str  # as reports print it, such as "TMVA::Reader (ROOT 6.40.00)"
    score: Callable[[Events], Scores]
    native: bool = True  # false for koza's own code
    variables: tuple[str, ...] = ()  # the order in which a file wants its inputs, if it names them
    margin: Callable[[Events], Scores] | None = (
        None  # before the link; `ScoreKind.ADABOOST` needs it
    )
    takes_infinity: bool = False
    takes_doubles: bool = False  # a file's scorer that is not given its events rounded to float32


@dataclass(frozen=True)
class Source:
    """A source holds a neutral model, and the way to the predictions of the original."""

    model: Model
    original: Callable[[], Scorer] | None = None  # may raise `ScorerUnavailable`
    live: bool = False  # the original is in memory, so that asking it is cheap and cannot fail
    has_chosen_signal: bool = (
        False  # its signal was chosen earlier, so no default applies to its classes
    )
    unreduced: Model | None = None  # before `simplify`, whose cuts hide categories and domains


@dataclass(frozen=True)
class Convention:
    """A convention states the score that a written file gives, in terms of the source's."""

    text: str
    from_score: Callable[[Scores], Scores] = lambda scores: scores  # rises with the score
    from_margin: Callable[[Scores], Scores] | None = None  # exact where the score has saturated
    tolerance: float = 0.0  # if the consumer computes in float32, where the source does not
