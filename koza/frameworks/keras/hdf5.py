"""The weights in an HDF5 file, in either of Keras's layouts."""

import pickle
import re
import subprocess
import sys
from collections import defaultdict
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from koza.common.files import MAX_MODEL_BYTES
from koza.errors import KozaError
from koza.frameworks.keras.architecture import Address, Architecture, Placed
from koza.frameworks.keras.network import Stored

SIGNATURE = b"\x89HDF\r\n\x1a\n"
TIME_LIMIT = 30.0  # seconds

_TRAINABLE_ROLES = ("kernel", "bias", "gamma", "beta", "alpha")
# Releases of Keras 2 differ in what they call a model's list of layers.
_NESTED_LAYER = r"(?:_?layers|_layer_checkpoint_dependencies)/([a-z_]+?)(?:_([0-9]{1,9}))?/"


class Contents(NamedTuple):
    """By path, such as "/model_weights/layer_names"."""

    texts: dict[str, list[str]]
    arrays: dict[str, NDArray[Any]]

    def text(self, path: str) -> str:
        return "".join(self.texts.get(path, ()))


def unpacked_limit(content: bytes) -> int:
    """The most that a file may unpack to, in bytes. Real weights hardly compress."""
    return min(max(100 * len(content), 16 << 20), MAX_MODEL_BYTES)


def read(content: bytes) -> Contents:
    if not content.startswith(SIGNATURE):
        raise KozaError("is not an HDF5 file")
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


def stored_weights(contents: Contents, architecture: Architecture) -> list[Stored]:
    """The arrays of each layer that has weights."""
    for root in "/model_weights", "":
        if f"{root}/layer_names" in contents.texts:
            return _by_name_lists(contents, root, architecture.weighted)
    return _by_paths(contents.arrays, architecture.weighted)


def _by_name_lists(contents: Contents, root: str, layers: list[Placed]) -> list[Stored]:
    """The layout of `.h5`: a group for each top-level layer, which Keras matches by order."""
    groups = [
        [f"{root}/{group}/{name}" for name in names]
        for group in contents.texts[f"{root}/layer_names"]
        if (names := contents.texts.get(f"{root}/{group}/weight_names"))
    ]
    for path in chain.from_iterable(groups):
        if path not in contents.arrays:
            raise KozaError(f"the weights {path!r} are listed, but not stored")
    owners = [list(inner) for _, inner in groupby(layers, key=lambda layer: layer.address[0])]
    _require_count(len(groups), len(owners))
    return [
        [contents.arrays[path] for path in share]
        for paths, inner in zip(groups, owners, strict=True)
        for share in (_shared_out(paths, inner) if len(inner) > 1 else [paths])
    ]


def _shared_out(names: list[str], layers: list[Placed]) -> list[list[str]]:
    """A nested model has one list for all of its layers, with the trainable weights first."""
    slots = sorted(
        (not (layer.is_trainable and role in _TRAINABLE_ROLES), index)
        for index, layer in enumerate(layers)
        for role in layer.step.shapes
    )
    if len(slots) != len(names):
        raise KozaError(f"a nested model needs {len(slots)} arrays, but {len(names)} are stored")
    known = {layer.name for layer in layers}
    shares: list[list[str]] = [[] for _ in layers]
    for name, (_, index) in zip(names, slots, strict=True):
        owner = name.rpartition("/")[0].rpartition("/")[2]
        if owner in known and owner != layers[index].name:
            raise KozaError(
                f"{layers[index]}: the weights in its place are named {name!r}; layers were "
                "frozen or renamed between saving the architecture and the weights"
            )
        shares[index].append(name)
    return shares


def _by_paths(arrays: dict[str, NDArray[Any]], layers: list[Placed]) -> list[Stored]:
    """The layout of `.keras` and `.weights.h5`: layers/dense_1/vars/0, numbered within a class."""
    groups: dict[Address, dict[int, NDArray[Any]]] = defaultdict(dict)
    for path, array in arrays.items():
        if match := re.fullmatch(
            rf"/(?P<layer>(?:{_NESTED_LAYER})+)vars/(?P<n>[0-9]{{1,9}})", path
        ):
            levels = re.findall(_NESTED_LAYER, match["layer"])
            address = tuple((kind, int(number or 0)) for kind, number in levels)
            groups[_plain(address)][int(match["n"])] = array
    _require_count(len(groups), len(layers))
    # Some releases skip numbers, so only their order counts.
    stored = {}
    in_order = sorted(layers, key=lambda layer: _plain(layer.address))
    for layer, address in zip(in_order, sorted(groups), strict=True):
        if [kind for kind, _ in _plain(layer.address)] != [kind for kind, _ in address]:
            raise KozaError(f"{layer}: the file holds no weights for it")
        stored[layer.address] = [array for _, array in sorted(groups[address].items())]
    return [stored[layer.address] for layer in layers]


def _plain(address: Address) -> Address:
    """One spelling for PReLU and p_re_lu."""
    return tuple((kind.replace("_", "").lower(), number) for kind, number in address)


def _require_count(n_stored: int, n_needed: int) -> None:
    if n_stored != n_needed:
        raise KozaError(f"holds the weights of {n_stored} layers, but the model has {n_needed}")
