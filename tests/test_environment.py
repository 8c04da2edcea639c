"""koza works where it is only imported, and where it can write nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import koza
from tests.support import random_forest, toy_events


def test_the_subpackages_come_with_a_plain_import():
    code = "import koza; print(koza.data.count_events({'a': [1, 2]}), hasattr(koza, 'nothing'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 False\n"


def test_forests_score_where_no_folder_can_be_written(tmp_path):
    package = tmp_path / "koza"
    shutil.copytree(
        Path(koza.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # Files in the folders' places stop root too, which permissions would not.
    for blocked in package / "model/evaluator/__pycache__", tmp_path / "home":
        blocked.touch()
    path = koza.convert(random_forest(), tmp_path / "bdt.xml").path
    event = toy_events(1)[0].tolist()
    code = (
        f"import koza, numpy, sys; many = numpy.tile({event}, (2_000_000, 1));"
        "print(koza.__file__, koza.load('bdt.xml').predict(many)[0, 0]); "
        "assert 'numba' in sys.modules"
    )
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    environment = {**kept, "HOME": str(tmp_path / "home")}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
    )
    module, score = output.split()
    assert Path(module).parent == package
    assert float(score) == pytest.approx(koza.load(path).predict(event)[0, 0])
