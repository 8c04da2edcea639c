"""A model says these things about itself, beside its numbers."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

from koza.model.arrays import Events, Scores

DOUBLE_TOLERANCE = 1e-6
"""This holds for sources that add up in double: scikit-learn's, LightGBM's and TMVA's trees."""
FLOAT_TOLERANCE = 1e-5
"""This holds for sources and consumers that compute in float32: XGBoost and networks."""


class ScoreKind(Enum):
    """`predict` returns one of these kinds of score."""

    BOOSTED = "boosted"  # sigmoid of a sum of trees
    ADABOOST = "adaboost"  # sigmoid of scikit-learn's decision_function
    PROBABILITY = "probability"  # of a random forest, a single tree or a network
    RESPONSE = "response"  # of a TMVA classifier, whatever its range
    MULTICLASS = "multiclass"
    MARGIN = "margin"
    REGRESSION = "regression"
    OUTPUTS = "outputs"  # of a network that is none of the above, such as two sigmoids

    @property
    def is_binary(self) -> bool:
        """Tell whether this is one number that tells signal from background."""
        return self in (
            ScoreKind.BOOSTED,
            ScoreKind.ADABOOST,
            ScoreKind.PROBABILITY,
            ScoreKind.RESPONSE,
        )

    @property
    def text(self) -> str:
        return {
            ScoreKind.RESPONSE: "the classifier response, as TMVA::Reader returns it",
            ScoreKind.MULTICLASS: "one probability a class",
            ScoreKind.MARGIN: "the raw margin",
            ScoreKind.REGRESSION: "the prediction",
            ScoreKind.OUTPUTS: "the network's outputs",
        }.get(self, "the signal probability p")


class Variable(NamedTuple):
    """A variable is an input. Its type is ROOT's letter for its branch."""

    name: str
    type: Literal["F", "I", "D"] = "F"
    label: str = ""  # from TMVA's `label := expression`; a column of this name will do too


@dataclass(frozen=True)
class Origin:
    """An origin names the source, but no user, host or time, so that files are reproducible."""

    framework: str
    version: str  # empty where a file does not say
    kind: str  # the model's class
    fold: tuple[int, int] | None = None  # the index, and the number of folds
    trained_in_root: bool = False  # then TTreeFormula computed its variables, and not numpy
    is_tmva_fold: bool = False  # of a CrossValidation, whose own file says how it splits events

    def __str__(self) -> str:
        text = " ".join(part for part in (self.framework, self.version, self.kind) if part)
        return "{}, fold {} of {}".format(text, *self.fold) if self.fold else text


@dataclass(frozen=True, eq=False)
class Reference:
    """A reference holds a few events with their answers, and names who gave those."""

    events: Events
    scores: Scores
    scorer: str
