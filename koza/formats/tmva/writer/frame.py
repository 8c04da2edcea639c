"""This writes the blocks of a weight file that are the same for every method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from lxml import etree
from lxml.builder import E

from koza.errors import KozaError
from koza.formats.tmva.spec import OTHER_READERS, Task
from koza.formats.tmva.writer.ranges import Ranges
from koza.model import Model, Variable
from koza.model.arrays import Floats, Floats32, to_float32
from koza.spec.provenance import record

_RELEASES = {
    # From 4.2.1 on, an MLP's tanh may be an approximation.
    "TMVA Release": "4.2.0 [262656]",
    # CMS's GBRForest takes the meaning of a cut from this code.
    "ROOT Release": "6.22/08 [398856]",
}


@dataclass(frozen=True)
class Method:
    """These parts of a file depend on the kind of model."""

    name: str
    task: Task
    options: Mapping[str, str]
    weights: Iterable[str]  # the text of the Weights block, in pieces
    calls: str  # those that give the score in the experiments' own readers
    transforms: tuple[etree._Element, ...] = ()
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def write_file(model: Model, method: Method, convention: str, ranges: Ranges, path: Path) -> None:
    _check_names(model)
    options = [E.Option(value, name=name, modified="Yes") for name, value in method.options.items()]
    variables = [
        _described("Variable", {"VarIndex": str(index)}, variable, low, high)
        for index, (variable, low, high) in enumerate(zip(model.inputs, *ranges, strict=True))
    ]
    root = E.MethodSetup(
        _general_info(model, method, convention),
        E.Options(*options),
        E.Variables(*variables, NVar=str(len(variables))),
        *_outputs(model, method.task),
        E.Transformations(*method.transforms, NTransformations=str(len(method.transforms))),
        Method=f"{method.name}::{method.name}",
    )
    end = "</MethodSetup>\n"
    head = etree.tostring(root, encoding="unicode", pretty_print=True).removesuffix(end)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'<?xml version="1.0"?>\n{head}')
        file.writelines(method.weights)
        file.write(end)


def class_names(model: Model, task: Task) -> list[str]:
    if task is Task.MULTICLASS:
        return model.outputs
    return ["Regression"] if task is Task.REGRESSION else ["Signal", "Background"]


def as_stored(values: Floats) -> Floats32:
    """TMVA reads every number of a file as a float32."""
    if not np.isfinite(rounded := to_float32(values)).all():
        raise KozaError(f"TMVA's float32 cannot hold the value {np.abs(values).max():.3g}")
    return rounded


def _check_names(model: Model) -> None:
    for name in (*model.variables, *model.outputs):
        if not name.isprintable():
            raise KozaError(f"TMVA cannot take the unprintable character in the name {name!r}")
    for name in model.variables:
        if " " in name or ":=" in name:
            raise KozaError(
                f"TMVA cannot take the variable name {name!r}, since its Reader strips spaces and "
                "':=' from the names that it is given; rename it with variables= (--variables)"
            )


def _general_info(model: Model, method: Method, convention: str) -> etree._Element:
    entries = {
        **_RELEASES,
        **record(model),
        "score": convention,
        OTHER_READERS: method.calls,
        "AnalysisType": method.task.value,
    }
    return E.GeneralInfo(
        *(E.Info(name=name, value=_printable(value)) for name, value in entries.items())
    )


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _outputs(model: Model, task: Task) -> list[etree._Element]:
    names = class_names(model, task)
    classes = [E.Class(Name=name, Index=str(index)) for index, name in enumerate(names)]
    blocks = [E.Classes(*classes, NClass=str(len(classes)))]
    if task is Task.REGRESSION:
        targets = [
            _described("Target", {"TargetIndex": str(index)}, Variable(name), 0, 0)
            for index, name in enumerate(model.outputs)
        ]
        blocks.append(E.Targets(*targets, NTrgt=str(len(targets))))
    return blocks


def _described(
    tag: str, index: dict[str, str], variable: Variable, low: float, high: float
) -> etree._Element:
    label = variable.label or variable.name
    names = {"Expression": variable.name, "Label": label, "Title": label}
    others = {"Unit": "", "Internal": label, "Type": variable.type}
    return E(tag, index | names | others | {"Min": f"{low:.9g}", "Max": f"{high:.9g}"})
