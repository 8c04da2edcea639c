"""Scores from the real `TMVA::Reader`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from koza.common.files import read_bytes
from koza.formats.tmva.spec import Interface, Task
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.scorers.process import score_with
from koza.scorers.root import root_environment, root_version

_MACRO = Path(__file__).with_name("tmva_score.C")
# `root` reads its arguments as code, so the paths reach the macro through the environment.
_RUN_IN_FOLDER = f'cd "$0" && KOZA_EVENTS=$1 KOZA_SCORES=$2 exec root -l -b -n -q {_MACRO.name}'
_NO_SCORE = -999


def reader_scorer(path: Path, interface: Interface) -> Scorer:
    environment = root_environment()
    who = f"TMVA::Reader (ROOT {root_version(environment)})"

    def score(events: Events) -> Scores:
        names = {
            "variables.txt": interface.names(events.shape[1]),
            "spectators.txt": interface.spectators,
        }
        with TemporaryDirectory(prefix="koza-") as folder:
            # A copy, since the Reader unpacks nothing, and hangs on any other suffix.
            Path(folder, "model.xml").write_bytes(read_bytes(path))
            shutil.copy(_MACRO, folder)
            for file, lines in names.items():
                Path(folder, file).write_text("".join(f"{line}\n" for line in lines), "utf-8")
            scores = score_with(["sh", "-c", _RUN_IN_FOLDER, folder], events, who, environment)
        if interface.task is Task.CLASSIFICATION:
            scores[np.isnan(events).any(axis=1) & (scores[:, 0] == _NO_SCORE)] = np.nan
        return scores

    variables = tuple(variable.name for variable in interface.variables)
    return Scorer(who, score, variables=variables, takes_infinity=True)
