"""Which of the files in kernels/ go into a header, and what they need of the processor."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_BYTE_LANES = {"avx512": 64, "avx2": 32}  # the best first


class VectorKernel(NamedTuple):
    function: str
    shared_files: tuple[str, ...]
    files: tuple[str, ...]  # once for each instruction set, whose name fills the braces
    features: Mapping[str, tuple[str, ...]]


SCAN = VectorKernel(
    "scan",
    ("scan_tables",),
    ("vectors", "scan_{}", "scan"),
    {"avx512": ("avx512f", "avx512bw", "avx512vbmi", "popcnt"), "avx2": ("avx2", "popcnt")},
)
DENSE64 = VectorKernel(
    "dense64", (), ("dense64",), {"avx512": ("avx512f",), "avx2": ("avx2", "fma")}
)
DENSE32 = VectorKernel(
    "dense32",
    (),
    ("dense64", "vectors", "dense32_{}", "activations32", "inputs32", "dense32"),
    DENSE64.features,
)


@dataclass(frozen=True)
class Tables:
    """A model as the members of a C++ struct, and the kernels that can read those."""

    members: Sequence[str]
    portable: str  # a function, and its file
    vector: VectorKernel | None = None
    notes: Sequence[str] = ()

    def function(self, kernel: str) -> str:
        if self.vector and kernel in self.vector.features:
            return f"{kernel}::{self.vector.function}"
        return self.portable


class InstructionSet(NamedTuple):
    name: str
    byte_lanes: int
    features: list[str]
    files: list[str]


def portable_files(folds: Sequence[Tables]) -> list[str]:
    shared = [fold.vector.shared_files for fold in folds if fold.vector]
    return _union([[fold.portable for fold in folds], *shared])


def instruction_sets(folds: Sequence[Tables]) -> list[InstructionSet]:
    kernels = [fold.vector for fold in folds if fold.vector]
    files = _union(kernel.files for kernel in kernels)
    return [
        InstructionSet(
            name,
            byte_lanes,
            _union(kernel.features[name] for kernel in kernels),
            [file.format(name) for file in files],
        )
        for name, byte_lanes in _BYTE_LANES.items()
        if kernels
    ]


def _union(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))
