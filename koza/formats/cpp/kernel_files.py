"""These tables say which files of kernels/ go into a header, and for which instruction sets."""

from collections.abc import Collection, Iterable
from typing import NamedTuple


class InstructionSet(NamedTuple):
    name: str
    byte_lanes: int
    features: str  # kernels/processor.hpp asks for them
    files: tuple[str, ...] = ()

    @property
    def condition(self) -> str:
        return "KOZA_AVX" if self.features else "KOZA_VECTORS"

    @property
    def target(self) -> str:
        return f'__attribute__((target("{self.features}")))' if self.features else ""


_AVX512 = InstructionSet("avx512", 64, "avx512f")
_VBMI = InstructionSet("vbmi", 64, "avx512f,avx512bw,avx512vbmi")
_AVX2 = InstructionSet("avx2", 32, "avx2,fma,popcnt")
_PORTABLE = InstructionSet("portable", 16, "")
_ALL = _AVX512, _VBMI, _AVX2, _PORTABLE


class Kernel(NamedTuple):
    scalar: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()  # once for each instruction set, whose fields fill the braces
    callers: tuple[str, ...] = ()  # which choose among those
    instruction_sets: tuple[InstructionSet, ...] = _AVX512, _AVX2, _PORTABLE


_KERNELS = {
    "walk": Kernel(("walk",), callers=("call_trees",)),
    "leaf_bytes": Kernel(
        vector=("vectors", "bytes_{name}", "leaf_bytes"), instruction_sets=(_VBMI, _AVX2, _PORTABLE)
    ),
    "scan": Kernel(
        ("scan_tables",),
        ("transpose_{name}", "ranks", "scan_event", "masks", "scan_block", "scan"),
        instruction_sets=(_AVX2, _PORTABLE),
    ),
    "dense": Kernel(("dense",), ("vectors", "arithmetic_{name}", "dense_row"), ("call_dense",)),
    "dense32": Kernel((), ("functions32", "dense32", "transpose_{name}", "in_float")),
    "score": Kernel(callers=("score",)),
    "branches": Kernel(callers=("branches",)),
}


class Files(NamedTuple):
    scalar: tuple[str, ...]
    instruction_sets: list[InstructionSet]
    callers: tuple[str, ...]


def files_for(names: Collection[str]) -> Files:
    kernels = [kernel for name, kernel in _KERNELS.items() if name in names]
    instruction_sets = [
        each._replace(files=tuple(file.format(**each._asdict()) for file in files))
        for each in _ALL
        if (files := _union(kernel.vector for kernel in kernels if each in kernel.instruction_sets))
    ]
    scalar = _union(kernel.scalar for kernel in kernels)
    return Files(scalar, instruction_sets, _union(kernel.callers for kernel in kernels))


def _union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))
