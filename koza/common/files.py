"""These functions handle whole files: errors name the file, and none is half written or lost."""

import fcntl
import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from koza.errors import KozaError
from koza.version import VERSION

AnyPath = str | os.PathLike[str]

MAX_MODEL_BYTES = 1 << 30

SIGNATURE = f"Written by koza {VERSION}"
_ANY_SIGNATURE = re.compile(rb"koza_version|(Written|Made) by koza \d")
_SIGNED_BYTES = 1 << 16  # at either end of a file


def as_path(given: AnyPath) -> Path:
    """Check a user's argument, which may be another one in the wrong place."""
    if not isinstance(given, str | os.PathLike):
        raise KozaError(f"a path is needed where a {type(given).__name__} was given")
    return Path(given)


def read_bytes(path: Path, limit: int = MAX_MODEL_BYTES) -> bytes:
    """Read a model file, and unpack it if its name ends in `.gz`."""
    buffer = io.BytesIO()
    buffer.writelines(read_blocks(path, limit))
    if not (content := buffer.getvalue()) or content.isspace():
        raise KozaError(f"{path}: the file is empty")
    return content


def read_blocks(path: Path, limit: int = MAX_MODEL_BYTES) -> Iterator[bytes]:
    """Read as `read_bytes` does, a MiB at a time."""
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
    """Make a failure to read name the file and the cause."""
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise KozaError(f"{path}: cannot be read: {reason(error)}") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make a failure to write name the file and the cause."""
    try:
        yield
    except OSError as error:
        raise KozaError(f"{path}: cannot be written: {reason(error)}") from error


def make_folder(folder: AnyPath) -> None:
    try:
        as_path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KozaError(f"{folder}: cannot be made: {reason(error)}") from error


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block ends well."""
    with writing(path):
        refuse_protected(path)
        # Through a link, as `open` would write.
        target = path.resolve()
        with TemporaryDirectory(prefix=".koza-", dir=target.parent) as folder:
            scratch = Path(folder, path.name)
            yield scratch
            scratch.replace(target)


@contextmanager
def rehearsed(path: Path) -> Iterator[Path]:
    """Yield a scratch path as `staged` does, to learn what would go wrong, and keep nothing."""
    with suppress(_Rehearsed), staged(path) as scratch:
        try:
            yield scratch
        except KozaError as error:
            raise KozaError(str(error).replace(str(scratch), str(path))) from error
        raise _Rehearsed


class _Rehearsed(Exception):
    pass


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs away from an output. The lock ends with the process, however that ends."""
    with writing(path):
        target = path.resolve()
        lock = target.with_name(f".{target.name}.koza-lock")
        file = lock.open("a")
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file since it was opened here.
            is_ours = os.path.samestat(os.fstat(file.fileno()), lock.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        except OSError:  # some network file systems have no locks
            is_ours = True
        if not is_ours:
            raise KozaError(
                f"{path}: another run of koza is writing it; wait for that one to end, or write "
                "to another path"
            )
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def refuse_protected(path: Path) -> None:
    """Refuse what renaming would replace although writing to it is forbidden, even to root."""
    with writing(path):
        if not path.exists():
            return
        mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise KozaError(f"{path}: cannot be written: it is {kind}")
    if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise KozaError(f"{path}: is write-protected; make it writable, or write to another path")


def refuse_foreign(path: Path, successor: Path | None = None) -> None:
    """Refuse to replace a file that koza did not write.

    If the new file, `successor`, has no signature, its format is a plug-in's that never writes one,
    and the lack of one in the old file tells nothing.
    """
    refuse_protected(path)
    if has_content(path) and not is_signed(path) and (successor is None or is_signed(successor)):
        raise KozaError(
            f"{path}: exists, and does not say that koza wrote it; write to another path, or "
            "delete it first"
        )


def has_content(path: Path) -> bool:
    """Tell whether there is anything to lose. `tempfile`, for one, hands out empty files."""
    with reading(path):
        return path.is_file() and path.stat().st_size > 0


def is_signed(path: Path) -> bool:
    """Tell whether a model, a page or a plot says that koza wrote it."""
    with reading(path), path.open("rb") as file:
        head = file.read(_SIGNED_BYTES)
        file.seek(max(path.stat().st_size - _SIGNED_BYTES, 0))
        return any(map(_ANY_SIGNATURE.search, (head, file.read())))


def refuse_to_overwrite(inputs: Iterable[object], outputs: Iterable[Path]) -> None:
    """Refuse an output that is an input. Inputs that are no paths, such as live models, pass."""
    read = {_identity(Path(each)) for each in inputs if isinstance(each, str | os.PathLike)}
    for path in outputs:
        if _identity(path) in read:
            raise KozaError(f"{path}: is one of the inputs; write to another path")


def _identity(path: Path) -> object:
    """Give one value for all names of a file, be they links or differ in letter case."""
    try:
        status = path.stat()
    except OSError:
        return path.absolute()
    return status.st_dev, status.st_ino


def reason(error: Exception) -> str:
    """Give the cause of an error, without the number and the path that `OSError` adds."""
    return getattr(error, "strerror", None) or str(error)
