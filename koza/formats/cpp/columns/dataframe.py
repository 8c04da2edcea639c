"""RDataFrame takes a call of `score` as a string, in which it replaces the names of columns."""

import re
from collections.abc import Sequence

from koza.errors import listing
from koza.spec.cpp_text import literal

_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
_MIXED_UP = "/* RDataFrame has mixed up columns that are called as its own variables are */"


def dataframe_expression(function: str, columns: Sequence[str], refusal: str) -> str:
    """Spell the C string. Where it could not work, it holds code that says why when compiled."""
    if refusal or _unusable(columns):
        cause = refusal or "RDataFrame cannot read the name of a column here; call koza.define"
        return literal(f"static_assert(false, {literal(cause)}); return 0;")
    call = f"{function}({', '.join(columns)})"
    if not _clashing(columns):
        return f'"{call}"'
    # It renames one column after another to var0, var1, ..., and so may rename one twice. Mostly it
    # starts with the last that it meets. Two parameters of one name give the fault away.
    ordered = sorted(columns, key=lambda name: (name in _clashing(columns), name), reverse=True)
    return f'"(void([](int {", int ".join(ordered)}) {{}}) {_MIXED_UP}, {call})"'


def dataframe_notes(columns: Sequence[str]) -> list[str]:
    if names := _unusable(columns):
        return [f"`expression` does not compile, as RDataFrame cannot read {listing(names)} in one"]
    return []


def _unusable(columns: Sequence[str]) -> list[str]:
    return [name for name in columns if not _NAME.fullmatch(name)]


def _clashing(columns: Sequence[str]) -> set[str]:
    return {f"var{index}" for index in range(len(columns))} & set(columns)
