"""The example of a format from another package, installed as a user would install it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import koza
from koza.model import Activation
from tests.support import names, random_network

EXAMPLE = Path(__file__).parents[2] / "examples" / "format_plugin"


def test_an_installed_format_is_listed_written_checked_and_read(tmp_path):
    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-m", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    shutil.copytree(EXAMPLE, tmp_path / "example")  # since building leaves files beside the source
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"
    python("pip", "install", *offline, "--target", "site", "./example")
    koza.convert(random_network(hidden=Activation.TANH), tmp_path / "model.json")

    assert "networks for NumPy" in python("koza", "formats")
    assert "read-back of the file" in python("koza", "convert", "model.json", "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        assert arrays["variables"].tolist() == names(4)
        assert arrays["activations"].tolist() == ["sigmoid"] * 3
