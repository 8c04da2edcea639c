"""koza reads CatBoost's models, live and saved."""

from pathlib import Path
from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.catboost.reader import read

    return read(model, options)


def _read_file(path: Path, options: Options) -> Source:
    from koza.frameworks.catboost.reader import read_file

    return read_file(path, options)


def _recognises(file: Candidate) -> bool:
    return file.shows(rb'^CBM1|"(features_info|ctr_data)"\s*:\s*\{|"oblivious_trees"\s*:\s*\[')


FRAMEWORK = Framework(
    packages=("catboost",),
    read=_read,
    recognises=_recognises,
    read_file=_read_file,
    options=("trees",),
    description="CatBoost",
)
