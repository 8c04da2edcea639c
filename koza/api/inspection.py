"""`koza inspect` describes a model with these functions."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from koza import formats
from koza.api.conversion import convert, held_by
from koza.common.text import class_rows, labelled_lines
from koza.errors import KozaError
from koza.model import Model, Variable

_LONGEST_TEXT = 2000  # enough for the options of any TMVA method


def describe(model: Model) -> str:
    variables = ", ".join(map(_variable, model.inputs))
    refusals = refusals_by_format(model)
    return labelled_lines(
        [
            ("origin", str(model.origin)),
            ("model", f"{type(model).__name__.lower()}: {model.size}"),
            ("variables", variables or f"{model.n_inputs} without names"),
            ("outputs", ", ".join(model.outputs)),
            *class_rows(model.signal, model.classes),
            ("score", model.score.text),
            ("missing", _missing_values(model)),
            *(("input", f"{name} {shape}") for name, shape in model.input_shapes),
            *(("metadata", f"{key}: {_one_line(text)}") for key, text in model.metadata),
            *(("note", note) for note in model.notes),
            ("writes to", ", ".join(name for name, why in refusals.items() if not why) or "none"),
            *((f"not {name}", why) for name, why in refusals.items() if why),
        ]
    )


def refusals_by_format(model: Model) -> dict[str, str]:
    """Say why each format refuses the model, if it does. Only trying it is always right."""
    inputs = model.inputs or tuple(Variable(f"x{index}") for index in range(model.n_inputs))
    model = replace(model, inputs=inputs, missing=replace(model.missing, sentinel_unknown=False))
    refusals = {}
    with TemporaryDirectory(prefix="koza-") as folder:
        for format in formats.writable():
            path = Path(folder, f"model{format.suffixes[0]}")
            try:
                if format.prepare:
                    format.prepare(held_by(format, model))
                else:
                    convert(model, path, format=format.name, check=False)
                refusals[format.name] = ""
            except KozaError as error:
                refusals[format.name] = str(error).removeprefix(f"{path}: ")
    return refusals


def _variable(variable: Variable) -> str:
    name = f"{variable.label} := {variable.name}" if variable.label else variable.name
    return name if variable.type == "F" else f"{name} ({variable.type})"


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]} [...]"


def _missing_values(model: Model) -> str:
    missing = model.missing
    if missing.sentinel_unknown:
        return "not saved by the source; writing or applying the model needs --missing"
    taking = int(missing.takes_nan.sum())
    rules = [
        {0: "NaN gets no score", model.n_inputs: "NaN is scored"}.get(
            taking, f"NaN is scored in {taking} of the inputs"
        )
    ]
    sentinels = np.unique(missing.sentinel[~np.isnan(missing.sentinel)])
    return "; ".join(rules + [f"{sentinel:g} counts as missing" for sentinel in sentinels])
