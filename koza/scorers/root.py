"""These functions find ROOT, install it where there is none, and run macros in it."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from koza.common.files import SIGNATURE
from koza.errors import KozaError, ScorerUnavailable
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.scorers import conda
from koza.scorers.process import run, score_with

_ENVIRONMENT = "root"
_PACKAGES = ["root_base==6.40.0"]
_HELPERS = Path(__file__).with_name("macro.hpp")

Files = Mapping[str, bytes | str | Path]
"""A macro's folder holds these by name: their content, or a link to a file or a folder."""


def root_environment() -> dict[str, str]:
    """Give the variables under which `root` and `root-config` run: the user's ROOT, else koza's."""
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
    """Find the `root` that koza uses, which is installed first if there is none."""
    if not _is_on_path():
        conda.install(_ENVIRONMENT, _PACKAGES)
    return Path(shutil.which("root", path=root_environment()["PATH"]) or "root")


def macro_scorer(
    macro: Path,
    model: Path,
    name: str,
    files: Files,
    variables: tuple[str, ...] = (),
) -> Scorer:
    """Score through a macro that finds `model.root` and `files` in its folder."""
    environment = root_environment()
    who = f"{name} (ROOT {root_version(environment)})"

    def score(events: Events) -> Scores:
        given = {**files, "model.root": model, "width": str(events.shape[1])}
        with prepared(macro, given) as (_, command):
            return score_with(command, events, who, environment)

    return Scorer(who, score, variables=variables, takes_infinity=True)


def write_with_macro(macro: Path, files: Files, path: Path) -> None:
    """Run a macro that finds `files` in its folder, and makes `model.root` of them."""
    try:
        environment = root_environment()
    except ScorerUnavailable as absence:
        raise KozaError(f"only ROOT can write this format, and {absence}") from None
    with prepared(macro, {**files, "signature": SIGNATURE}) as (folder, command):
        run(command, "ROOT", environment)
        shutil.copyfile(folder / "model.root", path)


@contextmanager
def prepared(macro: Path, files: Files) -> Iterator[tuple[Path, list[str]]]:
    """Yield a folder and the command to run in it. ROOT would read a user's path as code or URL."""
    with TemporaryDirectory(prefix="koza-") as name:
        folder = Path(name)
        sources = {source.name: source.read_bytes() for source in (macro, _HELPERS)}
        for file, content in {**files, **sources}.items():
            if isinstance(content, Path):
                (folder / file).symlink_to(content.absolute())
            else:
                (folder / file).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        script = f'cd "$0" && KOZA_EVENTS=$1 KOZA_SCORES=$2 exec root -l -b -n -q {macro.name}'
        yield folder, ["sh", "-c", script, name]


def _is_on_path() -> bool:
    return all(shutil.which(program) for program in ("root", "root-config"))
