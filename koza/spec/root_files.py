"""These functions find models in ROOT files, without ROOT. They import uproot only when called."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from koza.common.files import MAX_MODEL_BYTES
from koza.common.root_files import opened
from koza.errors import KozaError, listing, suggestion
from koza.spec.plugins import Candidate

_EVENTS = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]

IsModel = Callable[[Any, str], bool]
"""Such a function tells whether a key of an open file holds a model of one format."""


def is_root_file(file: Candidate) -> bool:
    return file.opening.startswith(b"root\0")


def holds(file: Candidate, is_model: IsModel) -> bool:
    if is_root_file(file):
        with suppress(KozaError), opened(file.path) as content:
            return any(is_model(content, key) for key in content.keys(cycle=False))
    return False


def refuse_contents(path: Path) -> NoReturn:
    """Say what a ROOT file holds in place of a model."""
    with opened(path) as file:
        classes = file.classnames(cycle=False)
        # Reading a tree also shows whether damage has hidden a model in it.
        sizes = [file[key].num_entries for key in file.keys(filter_classname=_EVENTS, cycle=False)]
    contents = listing(f"{key} ({name})" for key, name in classes.items())
    if any(sizes):
        raise KozaError(f"holds events, and no model: {contents}; give the model's file here")
    raise KozaError(f"holds no model that koza recognises; its objects are: {contents}")


def find_model(file: Any, is_model: IsModel, name: str | None, kind: str) -> str:
    """Give the key that the option `object` names, or else that of the only model."""
    if name and name in (*file.keys(cycle=False), *file.keys()) and is_model(file, name):
        return name
    keys = [key for key in file.keys(cycle=False) if is_model(file, key)]
    if not keys:
        raise KozaError(f"holds no {kind}")
    if name is not None:
        raise KozaError(f"holds no {kind} called {name!r}; {suggestion(name, keys)}")
    if len(keys) > 1:
        raise KozaError(
            f"holds the models {listing(keys)}; choose one, as in object={keys[0]!r} (--object)"
        )
    return keys[0]


def companion(file: Any, key: str, is_model: IsModel, name: str, classname: str) -> str | None:
    """Give the key of an object beside a model, unless it might belong to another model there."""
    folder = key[: key.rfind("/") + 1]
    directory = file[folder] if folder else file
    beside = [folder + each for each in directory.keys(recursive=False, cycle=False)]
    if folder + name not in beside or file.classname_of(folder + name) != classname:
        return None
    others = (each for each in beside if each != key.partition(";")[0])
    return None if any(is_model(file, each) for each in others) else folder + name


def object_bytes(file: Any, key: str) -> bytes:
    """Unpack an object of a class that uproot does not read."""
    record = file.key(key)
    require_small(record.data_uncompressed_bytes)
    return record.get_uncompressed_chunk_cursor()[0].raw_data.tobytes()


def require_small(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise KozaError(
            f"unpacks to more than koza's limit of {MAX_MODEL_BYTES >> 20} MiB, or is damaged"
        )
