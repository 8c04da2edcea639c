"""numba compiles the kernels, and keeps them for the next process where it can."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from koza.model.arrays import Events, Scores

_CACHE_LINE = 64


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A product may be fused with a sum, but nothing is reordered, and NaN keeps its meaning."""
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(function, cache=True, no_cfunc_wrapper=True, **options)
    except RuntimeError:  # no folder is writable, as on CVMFS and on batch nodes
        return numba.njit(function, **options)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper that only kernels call, which spares it a wrapper for Python."""
    options = {"error_model": "numpy", "fastmath": {"contract"}}
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def aligned(n_rows: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Make an empty array that starts on a cache line, or each vector would straddle two."""
    memory = np.empty(n_rows * length * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray((n_rows, length), dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def read_only(events: Events) -> Events:
    """numba would compile a kernel once for arrays that can be written, and again for others."""
    view = events.view()
    view.setflags(write=False)
    return view


def in_threads(
    score: Callable[[Events, Scores], None], events: Events, scores: Scores, most: int
) -> None:
    """Share the events among at most so many threads, and at most `NUMBA_NUM_THREADS`."""
    n_threads = min(numba.config.NUMBA_NUM_THREADS, most)
    if n_threads < 2:
        score(events, scores)
        return
    # Plain threads, since numba's own pools are not safe under fork or in Dask's workers.
    with ThreadPoolExecutor(n_threads - 1) as pool:
        given, wanted = np.array_split(events, n_threads), np.array_split(scores, n_threads)
        others = pool.map(score, given[1:], wanted[1:])
        score(given[0], wanted[0])
        list(others)
