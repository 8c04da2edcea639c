"""A checkpoint holds the state of a run, from which it resumes.

It is an `.npz` file without pickles. `header` is JSON with `format`, `koza` and `run`, which
describes the events and the settings. Each stage that has begun has the arrays `N/parameters`,
`N/moments`, `N/best` and `N/epochs`; the stages of folds are numbered one after another. Every
later release must go on reading this.

All formats have the same layout, but long runs round differently: format 2 compiles a few kernels,
and format 3 whole steps. A run stays in the format in which it began, and so ends with the network
that it would have given.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from koza.common.files import has_content, reason, rehearsed, staged
from koza.errors import KozaError, naming
from koza.training.stage import Stage
from koza.version import VERSION

FORMAT = 3
_FORMAT_1_RUN = {"folds": None, "balance": False}  # which such a file does not state


class Checkpoint:
    def __init__(self, path: Path, run: Mapping[str, object]) -> None:
        """Take up the file if there is one, and make sure that it can be written."""
        self._path, self.format = path, FORMAT
        self._run = dict(pair for name, value in run.items() for pair in _flatten(name, value))
        self._arrays: dict[str, Any] = {}
        if has_content(path):
            with naming(path):
                self._read()
        with rehearsed(path):
            pass

    @property
    def epochs_done(self) -> int:
        return sum(len(array) for name, array in self._arrays.items() if name.endswith("/epochs"))

    def restore(self, number: int, stage: Stage) -> None:
        if f"{number}/epochs" in self._arrays:
            try:
                stage.restore({name: self._arrays[f"{number}/{name}"] for name in stage.state()})
            except (KeyError, TypeError, ValueError) as error:
                raise KozaError(f"{self._path}: the checkpoint is damaged: {error}") from error

    def save(self, number: int, stage: Stage) -> None:
        self._arrays |= {f"{number}/{name}": array for name, array in stage.state().items()}
        header = json.dumps({"format": self.format, "koza": VERSION, "run": self._run})
        with staged(self._path) as scratch, scratch.open("wb") as file:
            np.savez(file, header=header, **self._arrays)

    def _read(self) -> None:
        try:
            with self._path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                header = json.loads(archive["header"].item())
                if header["format"] > FORMAT:
                    raise KozaError(
                        f"the checkpoint has format {header['format']}, from koza "
                        f"{header['koza']}; this koza reads up to format {FORMAT}"
                    )
                self._arrays = {name: archive[name] for name in archive if name != "header"}
                saved = {}
                if self.epochs_done:
                    self.format = header["format"]
                    saved = {**(_FORMAT_1_RUN if self.format == 1 else {}), **header["run"]}
        except (OSError, BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise KozaError(
                f"is not a checkpoint of koza, or is damaged ({reason(error)}); name another file"
            ) from error
        for name, value in saved.items():
            if (current := self._run.get(name)) != value:
                raise KozaError(
                    f"the checkpoint is from another run: {name} was {value!r} and is now "
                    f"{current!r}; to start anew, delete it or name another file"
                )


def _flatten(name: str, value: object) -> Iterator[tuple[str, object]]:
    """Yield plain JSON values under dotted names."""
    if is_dataclass(value):
        yield name, type(value).__name__
        for each in fields(value):
            yield from _flatten(f"{name}.{each.name}", getattr(value, each.name))
    else:
        yield name, json.loads(json.dumps(value, default=_plain))


def _plain(value: Any) -> object:
    array = np.asarray(value)
    return sha256(array.astype("<f8").tobytes()).hexdigest() if array.ndim else array.item()
