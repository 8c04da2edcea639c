"""A document gives the blocks of a weight file that all methods share."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from koza.errors import KozaError
from koza.formats.tmva.reader.elements import (
    Element,
    attribute,
    child,
    children,
    in_order,
    method_type,
)
from koza.formats.tmva.reader.parsing import Forests, parse
from koza.formats.tmva.spec import Interface, Slot, Task
from koza.model import Variable


@dataclass(frozen=True)
class Document:
    path: Path
    root: Element  # the file's, or that of one category
    forests: Forests

    @classmethod
    def open(cls, path: Path, *, with_trees: bool = True) -> Self:
        return cls(path, *parse(path, with_trees=with_trees))

    @property
    def method(self) -> str:
        return method_type(self.root)

    @property
    def weights(self) -> Element:
        return child(self.root, "Weights")

    @cached_property
    def info(self) -> dict[str, str]:
        entries = self.root.iterfind("GeneralInfo/Info")
        return {entry.get("name", ""): entry.get("value", "") for entry in entries}

    @property
    def release(self) -> tuple[int, ...]:
        """That of TMVA is (4, 2, 1) in ROOT 6. It is empty if the file does not say."""
        found = re.match(r"\s*(\d{1,3})\.(\d{1,3})\.(\d{1,3})", self.info.get("TMVA Release", ""))
        return tuple(map(int, found.groups())) if found else ()

    @property
    def is_from_tmva_3(self) -> bool:
        """TMVA 3 wrote text. CMS keeps such forests as XML, which only its own reader takes."""
        return self.release[:1] == (3,) and self.root.find("Spectators") is None

    def option(self, name: str, default: str) -> str:
        """Give an option in lower case, since the Reader takes them in any."""
        values = [
            option.text or ""
            for option in self.root.iterfind("Options/Option")
            if option.get("name", "").lower() == name.lower()
        ]
        return [default, *values][-1].strip().lower()

    def flag(self, name: str, default: bool) -> bool:
        value = self.option(name, str(default))
        if value not in ("true", "ktrue", "t", "1", "false", "kfalse", "f", "0"):
            raise KozaError(f"the option {name} is {value!r}, which is neither True nor False")
        return value in ("true", "ktrue", "t", "1")

    @cached_property
    def interface(self) -> Interface:
        """Describe the call as if no spectator changed the score."""
        task = self.info.get("AnalysisType", Task.CLASSIFICATION).strip().capitalize()
        if task not in list(Task):
            raise KozaError(f"unknown AnalysisType {task!r}")
        variables = [_slot("Variable", each) for each in self._indexed("Variable", "Var")]
        spectators = [_slot("Spectator", each) for each in self._indexed("Spectator", "Spec")]
        return Interface(
            Task(task),
            (*variables, *spectators),
            tuple(slot.variable for slot in variables),
            # A classifier returns -999. A forest that koza wrote has lost its routes for NaN.
            scores_nan=task != Task.CLASSIFICATION and "koza_version" not in self.info,
            obstacle="does not read forests of TMVA 3" if self.is_from_tmva_3 else "",
        )

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        """Name the classes or the targets, as far as the file has them."""
        if self.interface.task is Task.MULTICLASS:
            classes = children(child(self.root, "Classes"), "Class", "NClass")
            return tuple(attribute(each, "Name") for each in classes)
        if self.interface.task is Task.REGRESSION and self.root.find("Targets") is not None:
            targets = children(child(self.root, "Targets"), "Target", "NTrgt")
            return tuple(attribute(each, "Expression") for each in in_order(targets, "TargetIndex"))
        return ()

    def _indexed(self, tag: str, short: str) -> list[Element]:
        if self.root.find(f"{tag}s") is None:
            return []
        return in_order(children(child(self.root, f"{tag}s"), tag, f"N{short}"), f"{short}Index")


def _slot(kind: Literal["Variable", "Spectator"], element: Element) -> Slot:
    expression, letter = attribute(element, "Expression"), element.get("Type", "F")
    # The elements of AddVariablesArray share their expression.
    index = re.search(r"\[\d+\]$", element.get("Internal", "")) if letter.endswith("[]") else None
    name = expression + index[0] if index else expression
    label = element.get("Label", "")
    variable = Variable(
        name,
        "I" if letter[:1] == "I" else "D" if letter[:1] == "D" else "F",
        "" if label in ("", expression) else label + name.removeprefix(expression),
    )
    return Slot(kind, variable, label, expression)
