"""ONNX Runtime."""

import sys
from pathlib import Path

from koza.common.optional import require
from koza.errors import ScorerUnavailable
from koza.model import Scorer
from koza.scorers.driver import driver_scorer


def scorer(path: Path) -> Scorer:
    version = require("onnxruntime", "onnx", ScorerUnavailable).__version__
    # -P keeps a file in the user's folder from standing in for a package.
    command = [sys.executable, "-P", "-m", "koza.formats.onnx.driver", str(path)]
    return driver_scorer(command, f"ONNX Runtime {version}")
