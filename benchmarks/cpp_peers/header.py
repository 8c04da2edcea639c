"""koza's header is compiled here as a user would, and called from Python."""

import ctypes
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from koza.scorers.process import compiler, run

_CALLS = """
#include "tagger.h"
extern "C" {
const char* kernel() { return tagger::kernel(); }
void batch(const float* x, double* y, std::size_t n) { tagger::predict(x, y, n); }
void single(const float* x, double* y, std::size_t n) {
  for (std::size_t e = 0; e < n; ++e) {
    tagger::predict(x + e * tagger::n_inputs, y + e * tagger::n_outputs);
  }
}
}
"""


class Header:
    """This loads a folder's tagger.h, with the kernel that it chooses or the one that is named."""

    def __init__(self, folder: Path, n_outputs: int, kernel: str | None = None) -> None:
        source, library = folder / "calls.cpp", folder / f"{kernel}.so"
        source.write_text(_CALLS)
        forced = [f"-DKOZA_FORCE_{kernel.upper()}"] if kernel else []
        # The last two keep one model's libraries from sharing their choice of kernel.
        shared = "-shared", "-fPIC", "-fno-gnu-unique", "-Wl,-Bsymbolic"
        start = time.perf_counter()
        run([*compiler(), "-std=c++17", "-O2", *forced, *shared, source, "-o", library], "c++")
        self.compile_time = time.perf_counter() - start
        self._library, self._n_outputs = ctypes.CDLL(str(library)), n_outputs
        self._library.kernel.restype = ctypes.c_char_p
        self.kernel = self._library.kernel().decode()

    def call(self, function: str, events: np.ndarray) -> Callable[[], np.ndarray]:
        scores = np.empty((len(events), self._n_outputs))
        compiled = self._library[function]
        arguments = [each.ctypes.data_as(ctypes.c_void_p) for each in (events, scores)]

        def score() -> np.ndarray:
            compiled(*arguments, ctypes.c_size_t(len(events)))
            return scores

        return score
