"""The weights in an HDF5 file, in either of Keras's layouts. Nothing outside the file is read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import groupby
from typing import Any

import h5py
import numpy as np

from koza.errors import KozaError
from koza.files import MAX_MODEL_BYTES
from koza.readers.keras.architecture import Address, Architecture, Placed
from koza.readers.keras.network import Stored

SIGNATURE = b"\x89HDF\r\n\x1a\n"
MAX_OBJECTS = 100_000

_TRAINABLE_ROLES = ("kernel", "bias", "gamma", "beta", "alpha")
# Releases of Keras 2 differ in what they call a model's list of layers.
_NESTED_LAYER = r"(?:_?layers|_layer_checkpoint_dependencies)/([a-z_]+?)(?:_([0-9]{1,9}))?/"


@contextmanager
def opened(content: bytes) -> Iterator[h5py.File]:
    if not content.startswith(SIGNATURE):
        raise KozaError("is not an HDF5 file")
    try:
        with h5py.File(BytesIO(content), "r") as file:
            yield file
    # h5py reports damage in all of these ways, at whichever access meets it.
    except (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError) as error:
        raise KozaError(f"the HDF5 data is damaged or cut short: {error}") from error


def text_attribute(group: h5py.Group, name: str) -> str:
    return "".join(_texts(group, name))


def stored_weights(file: h5py.File, architecture: Architecture) -> list[Stored]:
    """The datasets of each layer that has weights."""
    datasets = _datasets(file)
    for group in file.get("model_weights", file), file:
        if "layer_names" in group.attrs:
            return _by_name_lists(group, architecture.weighted)
    return _by_paths(datasets, architecture.weighted)


def _texts(group: h5py.Group, name: str) -> list[str]:
    values = np.ravel(group.attrs.get(name, []))
    return [value.decode() if isinstance(value, bytes) else str(value) for value in values]


def _datasets(file: h5py.File) -> dict[str, h5py.Dataset]:
    """All of them by path, once the file is known to be whole in itself."""
    links: list[tuple[bytes, int]] = []

    def collect(name: bytes, link: Any) -> bool | None:
        links.append((name, link.type))
        return len(links) > MAX_OBJECTS or None  # true ends the visit

    if file.id.links.visit(collect, info=True):
        raise KozaError(f"holds more than koza's limit of {MAX_OBJECTS:,} HDF5 objects")
    datasets = {}
    for name, link_type in links:
        path = name.decode()
        if link_type != h5py.h5l.TYPE_HARD:
            raise KozaError(f"{path!r} is an external or soft link, which koza does not follow")
        if isinstance(item := file[name], h5py.Dataset):
            if item.is_virtual or item.external:
                raise KozaError(f"{path!r} has external storage, which koza does not read")
            if item.size and not item.id.get_storage_size():
                raise KozaError(f"{path!r} is declared, but holds no data")
            if np.prod(item.chunks or (), dtype=float) * item.dtype.itemsize > MAX_MODEL_BYTES:
                raise KozaError(f"{path!r} has chunks of an absurd size")
            # Keras 2 on Windows joined paths with backslashes.
            datasets[path.replace("\\", "/")] = item
    return datasets


def _by_name_lists(group: h5py.Group, layers: list[Placed]) -> list[Stored]:
    """The layout of `.h5`: a group for each top-level layer, which Keras matches by order."""
    members = [group[name] for name in _texts(group, "layer_names")]
    members = [member for member in members if _texts(member, "weight_names")]
    owners = [list(inner) for _, inner in groupby(layers, key=lambda layer: layer.address[0])]
    _require_count(len(members), len(owners))
    stored: list[Stored] = []
    for member, inner in zip(members, owners, strict=True):
        names = _texts(member, "weight_names")
        shares = _shared_out(names, inner) if len(inner) > 1 else [names]
        stored += [[_dataset(member, name) for name in share] for share in shares]
    return stored


def _dataset(group: h5py.Group, name: str) -> h5py.Dataset:
    if not isinstance(item := group.get(name), h5py.Dataset):
        raise KozaError(f"the weights {name!r} are listed, but not stored")
    return item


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


def _by_paths(datasets: dict[str, h5py.Dataset], layers: list[Placed]) -> list[Stored]:
    """The layout of `.keras` and `.weights.h5`: layers/dense_1/vars/0, numbered within a class."""
    groups: dict[Address, dict[int, h5py.Dataset]] = defaultdict(dict)
    for path, dataset in datasets.items():
        if match := re.fullmatch(rf"(?P<layer>(?:{_NESTED_LAYER})+)vars/(?P<n>[0-9]{{1,9}})", path):
            levels = re.findall(_NESTED_LAYER, match["layer"])
            address = tuple((kind, int(number or 0)) for kind, number in levels)
            groups[_plain(address)][int(match["n"])] = dataset
    _require_count(len(groups), len(layers))
    # Some releases skip numbers, so only their order counts.
    stored = {}
    in_order = sorted(layers, key=lambda layer: _plain(layer.address))
    for layer, address in zip(in_order, sorted(groups), strict=True):
        if [kind for kind, _ in _plain(layer.address)] != [kind for kind, _ in address]:
            raise KozaError(f"{layer}: the file holds no weights for it")
        stored[layer.address] = [dataset for _, dataset in sorted(groups[address].items())]
    return [stored[layer.address] for layer in layers]


def _plain(address: Address) -> Address:
    """One spelling for PReLU and p_re_lu."""
    return tuple((kind.replace("_", "").lower(), number) for kind, number in address)


def _require_count(n_stored: int, n_needed: int) -> None:
    if n_stored != n_needed:
        raise KozaError(f"holds the weights of {n_stored} layers, but the model has {n_needed}")
