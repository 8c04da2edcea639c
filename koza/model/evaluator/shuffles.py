"""These helpers rearrange vectors, in LLVM's instructions."""

from typing import Any

from llvmlite import ir


def transposed(code: Any, vectors: list[Any]) -> list[Any]:
    """Transpose four vectors within each of their groups of four lanes."""
    width = vectors[0].type.count
    low = [group + i for group in range(0, width, 4) for i in (0, width, 1, width + 1)]
    for _ in range(2):
        vectors = [
            _shuffled(code, vectors[k], vectors[k + 2], [each + half for each in low])
            for k in (0, 1)
            for half in (0, 2)
        ]
    return vectors


def concatenated(code: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        both = list(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_shuffled(code, first, second, both) for first, second in pairs]
    return vectors[0]


def _shuffled(code: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return code.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))
