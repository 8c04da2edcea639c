"""PyTorch saves three kinds of model in files of the same names, and each can run code."""

import zipfile
from contextlib import suppress
from pathlib import Path
from textwrap import shorten
from typing import Any

import torch

from koza.errors import KozaError
from koza.frameworks.torch.modules import ONLY_WEIGHTS, quietly
from koza.spec.options import Options


def load(path: Path, options: Options) -> Any:
    entries = _entries(path)
    is_exported = bool(entries & {"archive_format", "serialized_exported_program.json"})
    is_script = "constants.pkl" in entries
    if not is_exported and not is_script and _holds_only_weights(path):
        raise KozaError(ONLY_WEIGHTS)
    if not options.allow_pickle:
        raise KozaError(
            "a PyTorch file can run code when it is loaded; if you trust this one, pass "
            "allow_pickle=True (--allow-pickle)"
        )
    try:
        with quietly(), path.open("rb") as file:
            if is_exported:
                return torch.export.load(file)
            if is_script:
                return torch.jit.load(file, map_location="cpu")
            return torch.load(file, map_location="cpu", weights_only=False)
    except (AttributeError, ImportError) as error:
        raise KozaError(
            f"the file names a class that is not defined here ({error}); load it in a program that "
            "has the class, and give koza the module"
        ) from error
    except Exception as error:  # a pickle can raise anything
        raise KozaError(f"PyTorch cannot load it: {shorten(str(error), 300)}") from error


def _entries(path: Path) -> set[str]:
    """Name the files of an archive, without their folders."""
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return {name.rpartition("/")[2] for name in archive.namelist()}
    return set()


def _holds_only_weights(path: Path) -> bool:
    """Look at the classes that the pickle names, without loading it."""
    with suppress(Exception):  # an older file cannot be asked, and a damaged one is refused later
        return not torch.serialization.get_unsafe_globals_in_checkpoint(path)
    return False
