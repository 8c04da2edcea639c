"""This script takes an HDF5 file on standard input, and writes its texts and arrays.

The HDF5 library crashes on some damaged files and loops for ever on others, so it gets a process
of its own. To start quickly, this imports nothing of koza. Nothing outside the file is read.
"""

import math
import pickle
import sys
from io import BytesIO
from typing import Any

import h5py
import numpy as np

MAX_OBJECTS = 100_000

_ATTRIBUTES = ("keras_version", "backend", "model_config", "layer_names", "weight_names")


def unpack(content: bytes, limit: int) -> tuple[dict[str, list[str]], dict[str, Any]]:
    """Give Keras's attributes and the arrays by their paths. `limit` is for all arrays' bytes."""
    texts, arrays, n_bytes = {}, {}, 0
    with h5py.File(BytesIO(content), "r") as file:
        for name in ["/", *_names(file)]:
            # Keras 2 on Windows joined paths with backslashes.
            item, path = file[name], "/" + name.replace("\\", "/").strip("/")
            if isinstance(item, h5py.Group):
                for key in filter(item.attrs.__contains__, _ATTRIBUTES):
                    texts[f"{path.rstrip('/')}/{key}"] = list(map(_text, np.ravel(item.attrs[key])))
            elif isinstance(item, h5py.Dataset):
                if (n_bytes := n_bytes + _size(item)) > limit:
                    raise ValueError(f"{path} unpacks to more than the limit of {limit >> 20} MiB")
                if item.dtype.kind in "fiu" and not path.startswith("/optimizer"):
                    arrays[path] = np.asarray(item)
    return texts, arrays


def _names(file: h5py.File) -> list[str]:
    links: list[tuple[str, int]] = []

    def collect(name: bytes, link: Any) -> bool | None:
        links.append((name.decode(errors="replace"), link.type))
        return len(links) > MAX_OBJECTS or None  # true ends the visit

    if file.id.links.visit(collect, info=True):
        raise ValueError(f"it holds more than the limit of {MAX_OBJECTS:,} objects")
    for name, link_type in links:
        if link_type != h5py.h5l.TYPE_HARD:
            raise ValueError(f"/{name} is an external or soft link, which koza does not follow")
    return [name for name, _ in links]


def _size(dataset: h5py.Dataset) -> int:
    """Count the bytes that reading it takes."""
    if dataset.is_virtual or dataset.external:
        raise ValueError(f"{dataset.name} has external storage, which koza does not read")
    if dataset.size and not dataset.id.get_storage_size():
        raise ValueError(f"{dataset.name} is declared, but holds no data")
    return max(math.prod(dataset.shape), math.prod(dataset.chunks or ())) * dataset.dtype.itemsize


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


if __name__ == "__main__":
    # An error's last line is what the user is told.
    pickle.dump(unpack(sys.stdin.buffer.read(), int(sys.argv[1])), sys.stdout.buffer)
