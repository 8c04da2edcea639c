"""A child process reads the texts and arrays of an HDF5 file."""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from koza.common.files import MAX_MODEL_BYTES
from koza.common.optional import require
from koza.errors import KozaError

SIGNATURE = b"\x89HDF\r\n\x1a\n"
TIME_LIMIT = 30.0  # seconds


class Contents(NamedTuple):
    """Texts and arrays are kept by their paths, such as "/model_weights/layer_names"."""

    texts: dict[str, list[str]]
    arrays: dict[str, NDArray[Any]]

    def text(self, path: str) -> str:
        return "".join(self.texts.get(path, ()))


def unpacked_limit(content: bytes) -> int:
    """Give the most bytes that a file may unpack to. Real weights hardly compress."""
    return min(max(100 * len(content), 16 << 20), MAX_MODEL_BYTES)


def read(content: bytes) -> Contents:
    if not content.startswith(SIGNATURE):
        raise KozaError("is not an HDF5 file")
    require("h5py", "hdf5")
    script = Path(__file__).with_name("unpack_hdf5.py")
    command = [sys.executable, "-P", str(script), str(unpacked_limit(content))]
    try:
        child = subprocess.run(command, input=content, capture_output=True, timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        raise KozaError(f"is damaged: HDF5 does not finish with it in {TIME_LIMIT:g} s") from None
    if child.returncode < 0:
        raise KozaError("is damaged: HDF5 crashes on it")
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
        raise KozaError(f"cannot be read as HDF5: {cause}")
    return Contents(*pickle.loads(child.stdout))
