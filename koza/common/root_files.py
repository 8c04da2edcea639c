"""ROOT files are opened here, for events and for models alike."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from koza.common.files import reading
from koza.errors import KozaError


class _Stream(io.FileIO):
    """A damaged length must not make Python set aside more memory than the file could fill."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._size = path.stat().st_size

    def read(self, size: int | None = None) -> bytes:
        return super().read(self._size if size is None else min(size, self._size))


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with refusing_damage(), open_local(path) as file:
        yield file


def open_local(path: Path, **options: Any) -> Any:
    """Open a file with uproot, which takes `options`. The caller closes it."""
    import uproot  # slow to import

    # Given a name, uproot would look in it for a protocol and an object.
    with reading(path):
        stream = _Stream(path)
    try:
        return uproot.open(stream, array_cache=None, **options)
    except BaseException:
        stream.close()
        raise


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (KozaError, MemoryError):
        raise
    except Exception as error:  # what damage raises depends on the byte that it hits
        cause = str(error).strip().partition("\n")[0].partition("for file path")[0][:200]
        raise KozaError(f"is no ROOT file, or is damaged or cut short ({cause})") from error
