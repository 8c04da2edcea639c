"""These peers need a compiler: tl2cgen, TMVA::Reader and lwtnn."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tl2cgen
import treelite

import koza
from koza.common.files import AnyPath
from koza.formats.lwtnn.native import LWTNN
from koza.model import Model
from koza.scorers.process import compiler, run
from koza.scorers.root import root_environment

_HERE = Path(__file__).parent


def tl2cgen_call(
    model: treelite.Model, training: np.ndarray, events: np.ndarray
) -> Callable[[], np.ndarray]:
    """It is compiled with branch frequencies and integer cuts, which makes it fastest."""
    with TemporaryDirectory() as folder:
        library, frequencies = Path(folder, "trees.so"), Path(folder, "frequencies.json")
        tl2cgen.annotate_branch(model, tl2cgen.DMatrix(training), frequencies, nthread=1)
        settings = {"annotate_in": str(frequencies), "quantize": 1, "parallel_comp": 4}
        tl2cgen.export_lib(model, "gcc", library, settings)
        predictor, matrix = tl2cgen.Predictor(library, nthread=1), tl2cgen.DMatrix(events)
    return lambda: predictor.predict(matrix)[:, 0, -1]


def time_tmva(model: Model, events: np.ndarray, folder: Path) -> tuple[float, np.ndarray]:
    """Give the seconds for all events, and their signal probabilities."""
    environment = root_environment()
    config = run(["root-config", "--cxx", "--cflags", "--libs"], "root-config", environment)
    cxx, *flags = shlex.split(config)
    koza.convert(model, path := folder / "tagger.xml")
    command = [cxx, "-O2", _HERE / "time_tmva.cpp", *flags, "-lTMVA"]
    seconds, responses = _time(command, [path, *model.variables], events, folder, environment)
    return seconds, (responses + 1) / 2


def time_lwtnn(model: Model, events: np.ndarray, folder: Path) -> tuple[float, np.ndarray]:
    command = [*compiler(), _HERE / "time_lwtnn.cpp", *LWTNN.flags(), "-O2", "-DNDEBUG"]
    koza.convert(model, path := folder / "tagger.json")
    return _time(command, [path], events, folder)


def _time(
    command: Sequence[AnyPath],
    arguments: Sequence[AnyPath],
    events: np.ndarray,
    folder: Path,
    environment: Mapping[str, str] | None = None,
) -> tuple[float, np.ndarray]:
    program, inputs, scores = folder / "timed", folder / "events", folder / "scores"
    run([*command, "-o", program], "the compiler", environment)
    events.tofile(inputs)
    printed = run([program, inputs, scores, *arguments], "the timed peer", environment)
    return float(printed.split()[-1]), np.fromfile(scores)
