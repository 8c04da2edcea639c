"""What the reader, the writer and the scorer of TMVA's weight files all need to know."""

from dataclasses import dataclass
from enum import StrEnum

from koza.model import Activation, Variable


class Task(StrEnum):
    """TMVA's analysis type, which decides the call that scores an event."""

    CLASSIFICATION = "Classification"
    MULTICLASS = "Multiclass"
    REGRESSION = "Regression"


@dataclass(frozen=True)
class Interface:
    """What a caller of `TMVA::Reader` must know about a file."""

    task: Task
    variables: tuple[Variable, ...]  # empty in the files of some converters
    spectators: tuple[str, ...]

    def names(self, n_inputs: int) -> list[str]:
        """The names to declare. A file without variables takes any."""
        return [each.name for each in self.variables] or [f"x{i}" for i in range(n_inputs)]


MLP_NEURON_TYPES = {
    "linear": Activation.LINEAR,
    "sigmoid": Activation.SIGMOID,
    "tanh": Activation.TANH,
    "ReLU": Activation.RELU,
}
MLP_ESTIMATORS = {"MSE": Activation.LINEAR, "CE": Activation.SIGMOID}

DL_ACTIVATIONS = {
    "0": Activation.LINEAR,
    "1": Activation.RELU,
    "2": Activation.SIGMOID,
    "3": Activation.TANH,
    "5": Activation.SOFTSIGN,
    "6": Activation.GAUSS,
}
DL_OUTPUTS = {"I": Activation.LINEAR, "S": Activation.SIGMOID, "M": Activation.SOFTMAX}
