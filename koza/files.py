"""Reading and writing whole files, so that errors name the file and nothing is half written."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from koza.errors import KozaError

AnyPath = str | os.PathLike[str]

MAX_MODEL_BYTES = 1 << 30


def read_bytes(path: Path, limit: int = MAX_MODEL_BYTES) -> bytes:
    """The content of a model file, unpacked if its name ends in `.gz`."""
    too_large = KozaError(f"{path}: holds more than koza's limit of {limit >> 20} MiB")
    content = bytearray()
    try:
        if path.stat().st_size > limit:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while block := file.read(1 << 24):
                content += block
                if len(content) > limit:
                    raise too_large
    except (OSError, EOFError, zlib.error) as error:
        raise KozaError(f"{path}: cannot be read: {reason(error)}") from error
    if not content or content.isspace():
        raise KozaError(f"{path}: the file is empty")
    return bytes(content)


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
    read = {Path(each).resolve() for each in inputs if isinstance(each, str | os.PathLike)}
    for path in outputs:
        if path.resolve() in read:
            raise KozaError(f"{path}: is one of the inputs; write to another path")


def reason(error: Exception) -> str:
    """The cause of an error, without the number and the path that `OSError` adds."""
    return getattr(error, "strerror", None) or str(error)
