"""A driver is a small program of koza's that scores events with the user's build of a library."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from koza.common.files import AnyPath, reason, staged
from koza.errors import KozaError, ScorerUnavailable
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.scorers.conda import cache_folder
from koza.scorers.process import compiler, run, score_with

_HERE = Path(__file__).parent
_EIGEN = ("/usr/include/eigen3", "/usr/local/include/eigen3", "/opt/homebrew/include/eigen3")


@dataclass(frozen=True)
class Library:
    """Users build this C++ library themselves. Paths are relative to a build's folder."""

    name: str
    home: str  # where to get it
    variable: str  # of the environment; it names the folder
    include: str
    header: str  # in `include`
    binaries: tuple[str, ...]  # any one will do
    driver: Path  # the source file, which includes driver.hpp
    link_first: tuple[str, ...] = ()  # flags that must precede the binary

    def scorer(self, path: Path, arguments: Sequence[str] = ()) -> Scorer:
        command: list[AnyPath] = [self._compiled_driver(), *arguments, path]
        return driver_scorer(command, self.name, takes_doubles=True)

    def flags(self) -> list[str]:
        """List what follows the source files in a command that compiles against the build."""
        folder, binary = self.require_build()
        includes = [f"-I{each}" for each in (folder / self.include, *_EIGEN)]
        own = shlex.split(os.environ.get("CXXFLAGS", ""))
        rpath = ["-Xlinker", "-rpath", "-Xlinker", str(binary.parent)]
        return ["-std=c++14", "-O1", "-w", *own, *includes, *self.link_first, str(binary), *rpath]

    def require_build(self) -> tuple[Path, Path]:
        """Find the folder of the user's build, and the binary in it."""
        wanted = f"{Path(self.include, self.header)} and {self.binaries[0]}"
        if not (setting := os.environ.get(self.variable)):
            raise ScorerUnavailable(
                f"to score with {self.name} itself, build it ({self.home}) and set "
                f"{self.variable} to the folder that holds {wanted}"
            )
        folder = Path(setting).absolute()
        binaries = [folder / name for name in self.binaries if (folder / name).is_file()]
        if not binaries or not (folder / self.include / self.header).is_file():
            # Not `ScorerUnavailable`: whoever named a build does not want a weaker check instead.
            raise KozaError(f"{self.variable} names {folder}, which does not hold {wanted}")
        return folder, binaries[0]

    def _compiled_driver(self) -> Path:
        """Take it from the cache, unless the driver, the command or the library has changed."""
        source, binary = self.driver, self.require_build()[1].stat()
        command = [*compiler(), f"-I{_HERE}", str(source), *self.flags()]
        sources = source.read_bytes(), (_HERE / "driver.hpp").read_bytes()
        key = repr((command, sources, binary.st_size, binary.st_mtime_ns))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        program = cache_folder() / "drivers" / f"{source.parent.name}-{digest}"
        if not program.exists():
            try:
                program.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise KozaError(
                    f"{program.parent}: cannot be made (KOZA_CACHE names another place): "
                    f"{reason(error)}"
                ) from error
            with staged(program) as scratch:
                run([*command, "-o", scratch], f"compiling against {self.variable}")
        return program


def driver_scorer(command: Sequence[AnyPath], name: str, *, takes_doubles: bool = False) -> Scorer:
    """The command ends in a model's path, and goes on as `driver.hpp` describes.

    It is given rows of float32 unless it `takes_doubles`.
    """
    lines = run(command, name).splitlines()
    names = [line.removeprefix("input ") for line in lines if line.startswith("input ")]
    variables = tuple(bytes.fromhex(each).decode(errors="replace") for each in names)

    def score(events: Events) -> Scores:
        if events.shape[1] != len(variables):
            raise KozaError(f"{name} wants {len(variables)} inputs, but gets {events.shape[1]}")
        return score_with(command, events, name, dtype=np.float64 if takes_doubles else np.float32)

    return Scorer(
        name, score, variables=variables, takes_infinity=True, takes_doubles=takes_doubles
    )
