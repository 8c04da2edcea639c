"""MVAUtils lives in Athena, so the tests build a small library with its interface."""

import shutil
import subprocess
from pathlib import Path

from koza.scorers.process import compiler


def build_stand_in(folder):
    """Fill a new folder as an installation would be."""
    shutil.copytree(Path(__file__).with_name("mock"), folder)
    (folder / "lib").mkdir()
    command = [*compiler(), "-shared", "-fPIC", "library.cpp", "-o", "lib/libMVAUtils.so"]
    subprocess.run(command, cwd=folder, check=True)
    return folder
