"""The fold that each event belongs to."""

import numpy as np

from koza.data.tables.base import Column
from koza.errors import KozaError


def folds_of(numbers: Column, n_folds: int) -> Column:
    """`numbers % n_folds` in 64-bit integers, as the C++ header computes it."""
    is_valid = numbers >= 0
    if numbers.dtype.kind == "f":
        is_valid &= numbers == np.floor(numbers)
        exact = 2 ** (np.finfo(numbers.dtype).nmant + 1)
        if (numbers >= exact).any():
            raise KozaError(
                f"is of type {numbers.dtype}, which rounds event numbers from {exact:,} on, and "
                f"holds {numbers[numbers >= exact][0]:.0f}; store them as integers"
            )
    if not is_valid.all():
        raise KozaError(f"holds {numbers[~is_valid][0]}, which is no event number")
    return numbers.astype(np.uint64) % np.uint64(n_folds)
