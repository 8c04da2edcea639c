"""numba compiles the kernels, and keeps them for the next process where it can."""

from collections.abc import Callable
from typing import Any

import numba

# A product may be fused with a sum, but nothing is reordered, and NaN keeps its meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(function, cache=True, nogil=True, **_OPTIONS)
    except RuntimeError:  # no folder is writable, as on CVMFS and on batch nodes
        return numba.njit(function, nogil=True, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that only kernels may call, which spares it a wrapper for Python.

    A kernel's cache goes stale only when the kernel's own file changes, and not a helper's.
    """
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)
