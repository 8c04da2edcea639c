"""Finding ROOT, and installing it where there is none."""

import os
import shutil
from pathlib import Path

from koza.errors import ScorerUnavailable
from koza.scorers import conda
from koza.scorers.process import run

_ENVIRONMENT = "root"
_PACKAGES = ["root_base==6.40.0"]


def root_environment() -> dict[str, str]:
    """The variables under which `root` and `root-config` run: the user's ROOT, else koza's."""
    if _is_on_path():
        return dict(os.environ)
    if prefix := conda.installed(_ENVIRONMENT):
        return conda.activated(prefix)
    raise ScorerUnavailable(
        "there is no ROOT on PATH; `koza install-root` installs one (2.5 GB) into koza's cache"
    )


def root_version(environment: dict[str, str]) -> str:
    return run(["root-config", "--version"], "root-config", environment).strip()


def install_root() -> Path:
    """The `root` that koza uses, which is installed first if there is none."""
    if not _is_on_path():
        conda.install(_ENVIRONMENT, _PACKAGES)
    return Path(shutil.which("root", path=root_environment()["PATH"]) or "root")


def _is_on_path() -> bool:
    return all(shutil.which(program) for program in ("root", "root-config"))
