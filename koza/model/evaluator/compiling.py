"""numba compiles the kernels, and keeps them for the next process where it can."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(function, cache=True, nogil=True)
    except RuntimeError:  # no folder is writable, as on CVMFS and on batch nodes
        return numba.njit(function, nogil=True)
