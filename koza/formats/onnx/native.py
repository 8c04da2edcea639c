"""ONNX Runtime scores a file in a child process, where a crash cannot take koza with it."""

import json
import sys
from pathlib import Path

import numpy as np

from koza.common.files import AnyPath
from koza.common.optional import require
from koza.errors import KozaError, ScorerUnavailable, naming
from koza.formats.onnx.interface import read_interface
from koza.formats.onnx.protos import is_own, load, recorded_names
from koza.formats.onnx.spec import VARIABLES_KEY
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.scorers.process import score_with
from koza.spec.options import Options

_DRIVER = Path(__file__).with_name("driver.py")


def scorer(path: Path, options: Options | None = None) -> Scorer:
    """Score as `koza.load` does under `heads` and `shapes`: two classes give one column."""
    name = f"ONNX Runtime {require('onnxruntime', 'onnx', ScorerUnavailable).__version__}"
    proto = load(path)
    with naming(path):
        interface = read_interface(proto.graph, options or Options())
        variables = recorded_names(proto, VARIABLES_KEY) if is_own(proto) else ()
    # -P keeps the modules beside the driver from standing in for packages.
    command: list[AnyPath] = [sys.executable, "-P", _DRIVER, path, json.dumps(interface)]

    def score(events: Events) -> Scores:
        if events.shape[1] != interface.width:
            raise KozaError(f"{name} wants {interface.width} inputs, but gets {events.shape[1]}")
        scores = score_with(command, events, name, dtype=np.float64)
        return scores[:, 1:] if scores.shape[1] == len(interface.classes) == 2 else scores

    has_trees = any(node.op_type.startswith("TreeEnsemble") for node in proto.graph.node)
    return Scorer(
        name,
        score,
        variables=variables,
        takes_infinity=is_own(proto) or has_trees,  # ONNX leaves open what a layer makes of it
        takes_doubles=interface.takes_doubles,
    )
