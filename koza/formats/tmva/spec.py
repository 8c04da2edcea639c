"""The reader, the writer and the scorer of TMVA's weight files share these definitions."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from koza.model import Activation, Variable


class Task(StrEnum):
    """TMVA's analysis type decides the call that scores an event."""

    CLASSIFICATION = "Classification"
    MULTICLASS = "Multiclass"
    REGRESSION = "Regression"


class Slot(NamedTuple):
    """A caller of `TMVA::Reader` declares each variable and spectator, and keeps a float for it."""

    kind: Literal["Variable", "Spectator"]
    variable: Variable  # as koza names it
    label: str
    expression: str

    @property
    def declaration(self) -> str:
        has_label = self.label not in ("", self.expression)
        return f"{self.label} := {self.expression}" if has_label else self.expression


@dataclass(frozen=True)
class Interface:
    """A caller of `TMVA::Reader` must know this about a file."""

    task: Task
    slots: tuple[Slot, ...]  # the files of some converters have none
    inputs: tuple[Variable, ...]  # the variables, and then the spectators that change the score
    scores_nan: bool  # whether what the Reader returns for NaN is a score
    side_files: tuple[Path, ...] = ()  # which the Reader opens by itself
    obstacle: str = ""  # why the Reader cannot load the file, if it cannot

    def filled_slots(self, n_inputs: int) -> list[tuple[Slot, int]]:
        """Pair each slot with the input that fills it, or with -1."""
        if self.inputs:
            index = {variable.name: i for i, variable in enumerate(self.inputs)}
            return [(slot, index.get(slot.variable.name, -1)) for slot in self.slots]
        # A file without variables takes any names.
        nameless = [Slot("Variable", Variable(f"x{i}"), "", f"x{i}") for i in range(n_inputs)]
        return [*zip(nameless, range(n_inputs), strict=True), *((slot, -1) for slot in self.slots)]


OTHER_READERS = "other readers"
"""In this entry of GeneralInfo, koza records the calls that give the score in ATLAS and CMS."""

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
