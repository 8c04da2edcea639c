"""This scores events with the real `TMVA::Reader`."""

from pathlib import Path

import numpy as np

from koza.common.files import read_blocks
from koza.errors import ScorerUnavailable
from koza.formats.tmva.reader import read_interface
from koza.formats.tmva.spec import Task
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.scorers.process import score_with
from koza.scorers.root import prepared, root_environment, root_version

_MACRO = Path(__file__).with_name("tmva_score.C")


def reader_scorer(path: Path) -> Scorer:
    document, interface = read_interface(path)
    if interface.obstacle:
        raise ScorerUnavailable(f"TMVA::Reader {interface.obstacle}")
    environment = root_environment()
    who = f"TMVA::Reader (ROOT {root_version(environment)})"
    n_outputs = 1 if interface.task is Task.CLASSIFICATION else len(document.output_names) or 1
    # These are copies, since the Reader unpacks nothing, and hangs on any other suffix.
    copies = {"model.xml": path} | {f.name.removesuffix(".gz"): f for f in interface.side_files}

    def score(events: Events) -> Scores:
        slots = interface.filled_slots(events.shape[1])
        lines = [f"{events.shape[1]} {n_outputs}"]
        lines += [f"{slot.kind} {index} {slot.declaration}" for slot, index in slots]
        files = {name: b"".join(read_blocks(original)) for name, original in copies.items()}
        with prepared(_MACRO, files | {"slots.txt": "\n".join(lines)}) as (_, command):
            scores = score_with(command, events, who, environment)
        if not interface.scores_nan:
            scores[np.isnan(events).any(axis=1)] = np.nan
        return scores

    variables = tuple(variable.name for variable in interface.inputs)
    return Scorer(who, score, variables=variables, takes_infinity=True)
