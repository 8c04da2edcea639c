"""These tables say which files of kernels/ go into a header, and what they need of a processor."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

_BYTE_LANES = {"avx512": 64, "avx2": 32}  # the best first
_DENSE_FEATURES = {"avx512": ("avx512f",), "avx2": ("avx2", "fma")}


class Kernel(NamedTuple):
    portable: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()  # once for each instruction set, whose name fills the braces
    features: Mapping[str, tuple[str, ...]] = {}
    callers: tuple[str, ...] = ()  # which choose among those


_KERNELS = {
    "walk": Kernel(("walk",), callers=("call_trees",)),
    "scan": Kernel(
        ("scan_tables",),
        ("vectors", "scan_{}", "scan"),
        {"avx512": ("avx512f", "avx512bw", "avx512vbmi", "popcnt"), "avx2": ("avx2", "popcnt")},
    ),
    "dense": Kernel(
        ("dense",), ("vectors", "arithmetic_{}", "dense_row"), _DENSE_FEATURES, ("call_dense",)
    ),
    "dense32": Kernel((), ("functions32", "dense32", "in_float"), _DENSE_FEATURES),
    "score": Kernel(callers=("score",)),
    "branches": Kernel(callers=("branches",)),
}


class InstructionSet(NamedTuple):
    name: str
    byte_lanes: int
    features: list[str]
    files: list[str]


class Files(NamedTuple):
    portable: list[str]
    instruction_sets: list[InstructionSet]
    callers: list[str]


def files_for(names: Collection[str]) -> Files:
    kernels = [kernel for name, kernel in _KERNELS.items() if name in names]
    vector = _union(kernel.vector for kernel in kernels)
    instruction_sets = [
        InstructionSet(
            name,
            byte_lanes,
            _union(kernel.features.get(name, ()) for kernel in kernels),
            [file.format(name) for file in vector],
        )
        for name, byte_lanes in _BYTE_LANES.items()
        if vector
    ]
    portable = _union(kernel.portable for kernel in kernels)
    return Files(portable, instruction_sets, _union(kernel.callers for kernel in kernels))


def _union(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))
