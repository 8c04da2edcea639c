"""The files that other tools read are valid, and agree with the project."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

import koza
from koza.scorers import conda

TOP = Path(__file__).parents[1]
WORKFLOW = TOP / ".github/workflows/ci.yml"


def test_actionlint_accepts_the_workflow():
    actionlint = conda.install("actionlint", ["actionlint"]) / "bin" / "actionlint"
    subprocess.run([actionlint, WORKFLOW], check=True)


def test_the_workflow_runs_every_target_that_needs_no_outside_files():
    lines = re.findall(r"^make ([a-z -]+)$", (TOP / ".ci/run").read_text(), re.MULTILINE)
    matrix = yaml.safe_load(WORKFLOW.read_text())["jobs"]["make"]["strategy"]["matrix"]
    assert matrix["target"] == " ".join(lines).split()


def test_pre_commit_accepts_its_configuration(tmp_path):
    command = [sys.executable, "-m", "pre_commit", "validate-config", ".pre-commit-config.yaml"]
    subprocess.run(command, cwd=TOP, env={"PRE_COMMIT_HOME": str(tmp_path)}, check=True)


def test_the_citation_the_changelog_and_the_stored_files_know_this_release():
    assert yaml.safe_load((TOP / "CITATION.cff").read_text())["version"] == koza.__version__
    assert f"\n## {koza.__version__}\n" in (TOP / "CHANGELOG.md").read_text()
    assert (TOP / "tests/released" / koza.__version__ / "answers.json").exists()
