"""These functions find each layer's weights in either of Keras's layouts of an HDF5 file."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import Any, TypeVar

from numpy.typing import NDArray

from koza.errors import KozaError
from koza.frameworks.keras.architecture import Address, Architecture, LayerEntry
from koza.frameworks.keras.hdf5 import Contents

Arrays = list[NDArray[Any]]
T = TypeVar("T")

_NEVER_TRAINED = ("moving_mean", "moving_variance", "mean", "variance", "count")
# Releases of Keras 2 differ in what they call a model's list of layers.
_LEVEL = r"(?:_?layers|_layer_checkpoint_dependencies)/([a-z][a-z0-9_]*?)(?:_([0-9]{1,9}))?/"
_WRAPPED = "layer/"  # of a TimeDistributed


def stored_weights(contents: Contents, architecture: Architecture) -> dict[Address, Arrays]:
    layers = [layer for layer in architecture.walk() if layer.roles]
    for root in "/model_weights", "":
        if f"{root}/layer_names" in contents.texts:
            return _by_name_lists(contents, root, layers)
    return _by_paths(contents.arrays, layers)


def _by_name_lists(
    contents: Contents, root: str, layers: list[LayerEntry]
) -> dict[Address, Arrays]:
    """`.h5` has a group for each top-level layer, which Keras matches by order."""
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
    stored = {}
    for paths, inner in zip(groups, owners, strict=True):
        is_shared = sum(len(layer.roles) for layer in inner) > len(paths)
        for address, share in _handed_out(inner, is_shared, _shared_out, paths).items():
            stored[address] = [contents.arrays[path] for path in share]
    return stored


def _handed_out(
    layers: list[LayerEntry],
    is_shared: bool,
    match: Callable[[Any, list[LayerEntry]], Sequence[T]],
    stored: Any,
) -> dict[Address, T]:
    """A layer that several nested models share is stored once, and has one name in all."""
    keys = [(layer.name, layer.kind) if is_shared else layer.address for layer in layers]
    firsts: dict[Any, LayerEntry] = {}
    for key, layer in zip(keys, layers, strict=True):
        firsts.setdefault(key, layer)
    found = dict(zip(firsts, match(stored, list(firsts.values())), strict=True))
    return {layer.address: found[key] for key, layer in zip(keys, layers, strict=True)}


def _shared_out(names: list[str], layers: list[LayerEntry]) -> list[list[str]]:
    """A nested model has one list for all of its layers, with the trainable weights first."""
    if len(layers) == 1:
        return [names]
    slots = sorted(
        (layer.config.get("trainable") is False or role in _NEVER_TRAINED, index)
        for index, layer in enumerate(layers)
        for role in layer.roles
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


def _by_paths(arrays: dict[str, NDArray[Any]], layers: list[LayerEntry]) -> dict[Address, Arrays]:
    """`.keras` and `.weights.h5` have paths like layers/dense_1/vars/0, numbered within a class."""
    groups: dict[Address, dict[int, NDArray[Any]]] = defaultdict(dict)
    pattern = rf"/(?P<layer>(?:{_LEVEL}(?:{_WRAPPED})*)+)vars/(?P<n>[0-9]{{1,9}})"
    for path, array in arrays.items():
        if match := re.fullmatch(pattern, path):
            levels = re.findall(_LEVEL, match["layer"])
            address = tuple((kind, int(number or 0)) for kind, number in levels)
            groups[_plain(address)][int(match["n"])] = array
    return _handed_out(layers, len(groups) < len(layers), _in_order_of_paths, groups)


def _in_order_of_paths(
    groups: dict[Address, dict[int, NDArray[Any]]], layers: list[LayerEntry]
) -> list[Arrays]:
    """Some releases skip numbers, so only their order counts."""
    _require_count(len(groups), len(layers))
    stored = {}
    for layer, address in zip(sorted(layers, key=_path_of), sorted(groups), strict=True):
        if [kind for kind, _ in _path_of(layer)] != [kind for kind, _ in address]:
            raise KozaError(f"{layer}: the file holds no weights for it")
        stored[layer] = [array for _, array in sorted(groups[address].items())]
    return [stored[layer] for layer in layers]


def _path_of(layer: LayerEntry) -> Address:
    """A path does not name the class of what a TimeDistributed wraps."""
    outer = ["", *(kind for kind, _ in layer.address)]
    levels = zip(layer.address, outer, strict=False)
    return _plain(tuple(level for level, around in levels if around != "TimeDistributed"))


def _plain(address: Address) -> Address:
    """Give PReLU and p_re_lu one spelling."""
    return tuple((kind.replace("_", "").lower(), number) for kind, number in address)


def _require_count(n_stored: int, n_needed: int) -> None:
    if n_stored != n_needed:
        raise KozaError(f"holds the weights of {n_stored} layers, but the model has {n_needed}")
