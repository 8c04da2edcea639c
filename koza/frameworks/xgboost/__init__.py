"""koza reads XGBoost's boosters, wrappers and saved files."""

from pathlib import Path
from typing import Any

from koza.frameworks import Framework, ReadInner
from koza.frameworks.xgboost.spec import BINARY_OPENING
from koza.model import Source
from koza.spec.options import Options
from koza.spec.plugins import Candidate


def _read(model: Any, options: Options, read_inner: ReadInner) -> Source:
    from koza.frameworks.xgboost.reader import read

    return read(model, options)


def _read_file(path: Path, options: Options) -> Source:
    from koza.frameworks.xgboost.reader import read_file

    return read_file(path, options)


def _recognises(file: Candidate) -> bool:
    forms = (
        rb'"learner"\s*:\s*\{',  # JSON
        rb"^\{(L\0{7}|[iU])\x07learner",  # UBJSON
        BINARY_OPENING,
        rb'^(\xef\xbb\xbf)?\s*(booster\[0\]|\[\s*\{\s*"nodeid")',  # dumps
    )
    return file.suffix == ".ubj" or file.shows(b"|".join(forms))


FRAMEWORK = Framework(
    packages=("xgboost",),
    read=_read,
    recognises=_recognises,
    read_file=_read_file,
    options=("trees",),
    description="XGBoost",
)
