"""The text of a C++ header that koza wrote tells how to call it."""

import re
from pathlib import Path
from typing import NamedTuple

from koza.common.files import read_bytes
from koza.errors import KozaError

_OPENING = re.compile(rb"\bnamespace\s+([\w:]+)\s*\{\s*inline\s+namespace\s+(koza_\w*)")
_FOLD_COUNT = re.compile(rb"\bsize_t\s+n_folds\s*=")
_DOUBLES = re.compile(rb"\bpredict\s*\(\s*const\s+double\b")
_COLUMN_COUNT = re.compile(rb"\bsize_t\s+n_columns\s*=\s*\d")


class Interface(NamedTuple):
    namespace: str
    inner_namespace: str  # which tells headers of one name apart
    has_folds: bool
    takes_doubles: bool
    takes_columns: bool


def read_interface(path: Path) -> Interface:
    """Search the text of a header, which may have been renamed or edited since it was written."""
    text = read_bytes(path)
    if not (opening := _OPENING.search(text)):
        raise KozaError(f"{path}: is not a header that koza wrote: its namespace is not there")
    features = (bool(each.search(text)) for each in (_FOLD_COUNT, _DOUBLES, _COLUMN_COUNT))
    return Interface(opening[1].decode(), opening[2].decode(), *features)
