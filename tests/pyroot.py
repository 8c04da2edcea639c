"""This makes the environment that a user of PyROOT has: koza, on top of ROOT's own Python."""

import fcntl
from pathlib import Path

from koza.scorers.process import run
from koza.scorers.root import root_environment

TOP = Path(__file__).parents[1]
_FOLDER = TOP / ".venv-pyroot"


def pyroot_environment():
    """Give variables under which `python` imports ROOT and koza. Install koza there if need be."""
    environment, receipt = root_environment(), _FOLDER / "installed"
    wanted = (TOP / "setup.cfg").read_text() + run(["root-config", "--prefix"], "ROOT", environment)
    _FOLDER.mkdir(exist_ok=True)
    with (_FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (receipt.exists() and receipt.read_text() == wanted):
            run(["python", "-m", "venv", "--system-site-packages", _FOLDER], "venv", environment)
            packages = "--editable", TOP, "pytest", "scikit-learn"
            run([_FOLDER / "bin" / "pip", "install", "--quiet", *packages], "pip", environment)
            receipt.write_text(wanted)
    return {**environment, "PATH": f"{_FOLDER / 'bin'}:{environment['PATH']}"}
