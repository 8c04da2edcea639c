"""This writes forests as BDTs, and networks as MLP or DL."""

from pathlib import Path

import numpy as np

from koza.errors import KozaError
from koza.formats.tmva.spec import Task
from koza.formats.tmva.writer.forest import forest_convention, forest_method
from koza.formats.tmva.writer.frame import Method, write_file
from koza.formats.tmva.writer.network import network_method
from koza.formats.tmva.writer.ranges import around_cuts, working_range
from koza.model import Convention, Forest, Missing, Model, Network


def write(model: Model, path: Path) -> list[str]:
    if path.suffix != ".xml":
        raise KozaError("TMVA::Reader hangs on a file whose name does not end in .xml")
    if isinstance(model, Network):
        method, ranges = network_method(model), working_range(model)
    else:
        assert isinstance(model, Forest)
        method, ranges = forest_method(model), around_cuts(model)
    write_file(model, method, convention(model).text, ranges, path)
    notes = list(method.notes)
    if model.missing.takes_nan.any():
        notes.append(_nan_note(model.missing, method))
    return [*notes, method.calls]


def _nan_note(missing: Missing, method: Method) -> str:
    # The value of a sentinel's range that is nearest to zero.
    sentinels = np.clip(0, missing.sentinel, missing.sentinel_end)
    numbers = " or ".join(f"{each:.9g}" for each in np.unique(sentinels[~np.isnan(sentinels)]))
    advice = f"give it {numbers} for a missing value" if numbers else "never give it one"
    if method.task is Task.CLASSIFICATION:
        answer = "answers -999"
    else:
        answer = "takes it for a very low value" if method.name == "BDT" else "answers NaN"
    return f"TMVA has no route for NaN, and its Reader {answer}; {advice}"


def convention(model: Model) -> Convention:
    return forest_convention(model) if isinstance(model, Forest) else Convention(model.score.text)
