"""Formats and sources from other packages, installed as a user would install them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import koza
from koza.model import Activation
from tests.support import names, random_forest, random_network

EXAMPLE = Path(__file__).parents[2] / "examples" / "format_plugin"
PAGE = Path(__file__).parents[2] / "docs" / "adding-a-format.md"


def installed(package, folder):
    """Install a package beside koza, and return a way to run Python with it."""

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(folder / "site")}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"
    python("-m", "pip", "install", *offline, "--target", "site", package)
    return python


def test_the_manual_alone_gives_a_format_and_a_source(tmp_path):
    (package := tmp_path / "package").mkdir()
    for name, text in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", PAGE.read_text(), re.S | re.M):
        (package / name).write_text(text)
    python = installed(package, tmp_path)

    forest = random_forest()
    koza.convert(forest, tmp_path / "bdt.xml")
    assert "not checked" in python("-m", "koza", "convert", "bdt.xml", "bdt.cuts")
    assert len((tmp_path / "bdt.cuts").read_text().splitlines()) == (~forest.trees.is_leaf).sum()

    (tmp_path / "curve.txt").write_text("# polynomial\n1\n-2\n0.5\n")
    python("-m", "koza", "convert", "curve.txt", "curve.onnx", "--variables", "pt")
    assert "ONNX Runtime" in python("-m", "koza", "validate", "curve.txt", "curve.onnx")
    live = "import koza, numpy; p = numpy.polynomial.Polynomial([1, -2, 0.5])\n"
    live += "print(koza.load(p).predict([3]))"
    assert python("-c", live) == "[[-0.5]]\n"


def test_an_installed_format_is_listed_written_checked_and_read(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "example")  # since building leaves files beside the source
    python = installed(tmp_path / "example", tmp_path)
    koza.convert(random_network(hidden=Activation.TANH), tmp_path / "model.json")

    assert "networks for NumPy" in python("-m", "koza", "formats")
    assert "read-back of the file" in python("-m", "koza", "convert", "model.json", "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        assert arrays["variables"].tolist() == names(4)
        assert arrays["activations"].tolist() == ["sigmoid"] * 3
