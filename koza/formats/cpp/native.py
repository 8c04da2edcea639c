"""The native scorer compiles a written header, and runs it."""

import shutil
import weakref
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from koza.common.files import read_bytes
from koza.errors import KozaError, naming
from koza.model import Scorer
from koza.model.arrays import Events, Scores
from koza.model.description import DOUBLE_TOLERANCE
from koza.scorers.process import compiler, run, score_with
from koza.spec.cpp_header import Interface, read_interface

_DRIVER = Path(__file__).with_name("driver.cpp")
_WHO = "the compiled header"


class _Program:
    """This builds the driver around one header, in a folder that lives as long as this object."""

    def __init__(self, header: bytes, interface: Interface, command: tuple[str, ...]) -> None:
        folder = Path(mkdtemp(prefix="koza-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = folder / "driver"
        (copy := folder / "header.h").write_bytes(header)
        macros = [
            f"-DKOZA_MODEL={interface.namespace}",
            f"-DKOZA_FOLDS={interface.has_folds:d}",
            f"-DKOZA_DOUBLES={interface.takes_doubles:d}",
        ]
        flags = ["-std=c++17", "-O2", *macros, "-include", str(copy)]
        run([*command, *flags, _DRIVER, "-o", self.path], "the C++ compiler")
        n_folds, self.kernel, *names = run([self.path], _WHO).split()
        self.n_folds = int(n_folds)
        self.variables = tuple(bytes.fromhex(name).decode(errors="replace") for name in names)


# The folds of a header share one program.
_program = lru_cache(maxsize=1)(_Program)


def native(path: Path) -> Scorer:
    return native_fold(path, 0, 1)


def native_fold(path: Path, index: int, n_folds: int) -> Scorer:
    command = tuple(compiler())
    with naming(path):
        interface = read_interface(path)
        program = _program(read_bytes(path), interface, command)
        if program.n_folds != n_folds:
            raise KozaError(
                f"the number of its folds is {program.n_folds}, not {n_folds}; "
                "give one model a fold, and fold_by= (--fold-by) if there are several"
            )

    def score(events: Events) -> Scores:
        with naming(path):
            if events.shape[1] != len(program.variables):
                raise KozaError(f"takes {len(program.variables)} inputs, not {events.shape[1]}")
            dtype = (
                np.float64 if events.dtype == np.float64 and interface.takes_doubles else np.float32
            )
            arguments = str(index), np.dtype(dtype).name
            both = score_with([program.path, *arguments], events, _WHO, dtype=dtype)
            alone, together = both.reshape(2, len(events), -1)
            if not np.allclose(alone, together, DOUBLE_TOLERANCE, DOUBLE_TOLERANCE, equal_nan=True):
                raise KozaError("gives an event one score alone, and another in a batch")
            return alone

    name = f"{_WHO} ({Path(command[0]).name} -O2, {program.kernel} kernel)"
    return Scorer(
        name,
        score,
        variables=program.variables,
        takes_infinity=True,
        takes_doubles=interface.takes_doubles,
    )
