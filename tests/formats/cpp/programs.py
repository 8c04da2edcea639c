"""Compiling programs around headers."""

from functools import partial
from pathlib import Path

import numpy as np

import koza
from koza.scorers.process import run

STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-pthread"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

_FEATURES = {"portable": set(), "avx2": {"avx2", "fma"}, "avx512": {"avx512f"}}
_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
KERNELS = [kernel for kernel, features in _FEATURES.items() if features <= _FLAGS]
"""Those that this machine can run, the best last."""
SIMULATED_KERNELS = ["avx512"] if "avx2" in KERNELS else []
"""Those that it can run with these flags, whether or not it has their instructions."""
SIMULATED = ["-include", "simulated_avx512.hpp", "-Wno-psabi"]

write = partial(koza.convert, check=False)
"""These tests compile each header themselves."""


def run_cpp(folder, *sources, compiler="g++", flags=()):
    """The output of a program with these translation units."""
    paths = [folder / f"unit{index}.cpp" for index in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        path.write_text(source)
    includes = f"-I{folder}", f"-I{Path(__file__).parent}"
    run([compiler, *STRICT, *flags, *includes, *paths, "-o", folder / "program"], compiler)
    emulator = ["qemu-aarch64"] if compiler.startswith("aarch64") else []
    return run([*emulator, folder / "program"], "the program")


def score_all(folder, events, **build):
    """For each NAME.h and its events: the kernel, its self test, and scores by batch size.

    An event's number, which a header with folds takes, is its position.
    """
    lines = [f'#include "{name}.h"' for name in events] + [
        '#include "exercise.hpp"',
        "int main() {",
    ]
    for name, rows in events.items():
        rows.tofile(folder / f"{name}.events")
        number = "double" if rows.dtype == np.float64 else "float"
        lines.append(f'  EXERCISE({name}, {number}, "{folder / name}");')
    printed = run_cpp(folder, "\n".join([*lines, "}\n"]), **build).splitlines()
    return {
        name: (*line.split(), np.fromfile(folder / f"{name}.scores").reshape(4, len(rows), -1))
        for (name, rows), line in zip(events.items(), printed, strict=True)
    }
