"""ROOT has a Python of its own, so the tests that import it run there: see in_pyroot.py."""

import subprocess

import pytest

import koza
from tests.pyroot import TOP, pyroot_environment
from tests.support import random_forest


def test_headers_and_define_in_real_pyroot(tmp_path):
    options = "--quiet", "--noconftest", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"
    command = ["python", "-m", "pytest", *options, "tests/in_pyroot.py"]
    ran = subprocess.run(command, cwd=TOP, env=pyroot_environment(), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_what_is_no_rdataframe_is_refused():
    with pytest.raises(koza.KozaError, match=r"must be a PyROOT RDataFrame .* not a dict"):
        koza.define({"x0": [1.0]}, "score", random_forest())
