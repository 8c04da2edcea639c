"""Every example runs, at a small size, as a user would run it."""

import subprocess
import sys
from pathlib import Path

import pytest

from koza.data import write_events
from tests.support import names, toy_events

TOP = Path(__file__).parents[1]
WRITES = {
    "adaboost": "adaboost.xml",
    "gradient_boosting": "gradient_boosting.xml",
    "keras_to_agile": "*.yaml",
    "btagger": "*.yaml",
    "higgs": "*.yaml",
    "jet_tagger": "friend.root",
    "rdataframe": "tagger.h",
    "pytorch_resnet": "resnet.h",
}


def run(folder, script, *arguments):
    command = [sys.executable, TOP / script, *arguments]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_no_example_is_left_out():
    assert {path.stem for path in TOP.glob("examples/*.py")} == {*WRITES, "events"}


@pytest.mark.parametrize("example", WRITES)
def test_an_example_writes_its_file(example, tmp_path):
    run(tmp_path, f"examples/{example}.py", "--small")
    assert any(tmp_path.glob(WRITES[example]))


def test_a_bdt_from_the_users_files_is_overlaid_with_its_xml(tmp_path):
    events, labels = toy_events()
    for label, file in enumerate(("b.csv", "s.root")):
        write_events(tmp_path / file, dict(zip(names(4), events[labels == label].T, strict=True)))
    files = "--signal-events", "s.root", "--background-events", "b.csv"
    run(tmp_path, "examples/adaboost.py", "--small", *files)
    assert "TMVA::Reader" in run(tmp_path, "validate/overlay.py", "adaboost.xml")
    assert "ROC" in (tmp_path / "adaboost.html").read_text()
