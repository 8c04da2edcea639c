"""koza reads LightGBM's boosters, wrappers and saved files."""

from pathlib import Path
from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.lightgbm.reader import read

    return read(model, options)


def _read_file(path: Path, options: Options) -> Source:
    from koza.frameworks.lightgbm.reader import read_file

    return read_file(path, options)


def _recognises(file: Candidate) -> bool:
    is_dump = file.shows(rb'"num_tree_per_iteration"\s*:|"tree_structure"\s*:\s*\{')
    return is_dump or file.shows(rb"^(\xef\xbb\xbf)?\s*tree\s+version=")


FRAMEWORK = Framework(
    packages=("lightgbm",),
    read=_read,
    recognises=_recognises,
    read_file=_read_file,
    options=("trees",),
    description="LightGBM",
)
