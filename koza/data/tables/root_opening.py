"""Open ROOT files of events, here or on a server, and keep the last few open.

Parsing the description of a wide tree takes longer than reading a few of its branches.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import uproot

from koza.common.optional import require
from koza.common.root_files import open_local, refusing_damage
from koza.data.addresses import Address
from koza.data.location import Location, Stamp
from koza.errors import KozaError, naming


@contextmanager
def kept_open(location: Location, stamp: Stamp) -> Iterator[Any]:
    """Yield the file as it was at its stamp, and make a refusal of any failure to read it."""
    with _refusing(location.address):
        kept = _kept_file(location.address, stamp, os.getpid(), threading.get_ident())
        yield kept.file


def remote_stamp(location: Location) -> Stamp:
    """Stamp a file by what ROOT records in it, since servers differ in what they tell."""
    assert location.address
    with naming(location.file), _refusing(location.address), _open_remote(location.address) as file:
        version = hash((file.file.uuid.int, file._fDatimeM))
        return Stamp(location.path, file.file.fEND, version, 0)


def tree_in(file: Any, key: str) -> Any:
    """Read a tree with its friends and index, or without them if its user info defeats uproot."""
    try:
        file.file.options["minimal_ttree_metadata"] = False
        return file[key]
    except (uproot.DeserializationError, NotImplementedError, ValueError):
        file.file.options["minimal_ttree_metadata"] = True
        return file[key]


class _KeptFile:
    """This closes its file as soon as nobody holds it. uproot's own objects refer to each other."""

    def __init__(self, file: Any) -> None:
        self.file = file
        weakref.finalize(self, file.file.source.close)


@lru_cache(maxsize=4)
def _kept_file(address: Address | None, stamp: Stamp, process: int, thread: int) -> _KeptFile:
    """Open a file for one thread of one process, since an open file has one position."""
    classes = {**uproot.classes, "TTreeIndex": Model_TTreeIndex}
    if address:
        return _KeptFile(_open_remote(address, custom_classes=classes))
    return _KeptFile(open_local(stamp.path, custom_classes=classes, use_threads=False))


def _open_remote(address: Address, **options: Any) -> Any:
    if address.scheme.startswith("root"):
        require("XRootD.client", "remote")
        require("fsspec_xrootd", "remote")
    else:
        require("aiohttp", "remote")
        options["encoded"] = "?" in address.url  # a signed URL must be sent as it is spelled
    return uproot.open({address.url: None}, array_cache=None, **options)


@contextmanager
def _refusing(address: Address | None) -> Iterator[None]:
    if address is None:
        with refusing_damage():
            yield
        return
    try:
        yield
    except (KozaError, MemoryError):
        raise
    except Exception as error:
        # fsspec calls any failure a missing file, and keeps the real one as the cause.
        cause = error.__cause__ if isinstance(error, FileNotFoundError) else None
        told = address.censored(str(cause or error)).strip().partition("\n")[0][:200]
        raise KozaError(
            f"cannot be read ({type(cause or error).__name__}: {told}); check the address and "
            "your access, or copy the file"
        ) from None  # a traceback would show the secrets


class Model_TTreeIndex(uproot.Model):  # type: ignore[misc]
    """This reads the two expressions of a tree's index, for which files hold no description."""

    def read_members(self, chunk: Any, cursor: Any, context: Any, file: Any) -> None:
        base_size, _, _ = uproot.deserialization.numbytes_version(chunk, cursor.copy(), context)
        cursor.skip(base_size)
        self._members["expressions"] = [cursor.string(chunk, context) for _ in range(2)]
        cursor.move_to(self.cursor.index + self.num_bytes)
