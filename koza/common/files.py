"""Reading and writing whole files, so that errors name the file and nothing is half written."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from koza.errors import KozaError

AnyPath = str | os.PathLike[str]

MAX_MODEL_BYTES = 1 << 30


def as_path(given: AnyPath) -> Path:
    """A user's argument, which may be another one in the wrong place."""
    if not isinstance(given, str | os.PathLike):
        raise KozaError(f"a path is needed where a {type(given).__name__} was given")
    return Path(given)


def read_bytes(path: Path, limit: int = MAX_MODEL_BYTES) -> bytes:
    """The content of a model file, unpacked if its name ends in `.gz`."""
    buffer = io.BytesIO()
    buffer.writelines(read_blocks(path, limit))
    if not (content := buffer.getvalue()) or content.isspace():
        raise KozaError(f"{path}: the file is empty")
    return content


def read_blocks(path: Path, limit: int = MAX_MODEL_BYTES) -> Iterator[bytes]:
    """The same a MiB at a time."""
    with reading(path):
        size, n_read = path.stat().st_size, 0
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while max(size, n_read) <= limit:
                if not (block := file.read(1 << 20)):
                    return
                n_read += len(block)
                yield block
    raise KozaError(f"{path}: holds more than koza's limit of {limit >> 20} MiB")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around any access to a file, so that a failure names it and the cause."""
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise KozaError(f"{path}: cannot be read: {reason(error)}") from error


def make_folder(folder: AnyPath) -> None:
    try:
        as_path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KozaError(f"{folder}: cannot be made: {reason(error)}") from error


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block ends well."""
    try:
        # Through a link, as `open` would write.
        target = path.resolve()
        if target.is_dir():
            raise KozaError(f"{path}: cannot be written: it is a folder")
        with TemporaryDirectory(prefix=".koza-", dir=target.parent) as folder:
            scratch = Path(folder, path.name)
            yield scratch
            scratch.replace(target)
    except OSError as error:
        raise KozaError(f"{path}: cannot be written: {reason(error)}") from error


def refuse_to_overwrite(inputs: Iterable[object], outputs: Iterable[Path]) -> None:
    """Inputs that are no paths, such as live models, are passed over."""
    read = {_identity(Path(each)) for each in inputs if isinstance(each, str | os.PathLike)}
    for path in outputs:
        if _identity(path) in read:
            raise KozaError(f"{path}: is one of the inputs; write to another path")


def _identity(path: Path) -> object:
    """The same for all names of a file, be they links or differ in letter case."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino


def reason(error: Exception) -> str:
    """The cause of an error, without the number and the path that `OSError` adds."""
    return getattr(error, "strerror", None) or str(error)
