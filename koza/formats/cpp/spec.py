"""A header's namespace and its function `score` keep to these rules."""

import re
import unicodedata
from pathlib import Path

from koza.errors import KozaError

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
# What every program, the C library, ROOT or `usage` has in the global scope.
_TAKEN = """
    abs access clock cos div erf errno exit exp finite floor free gamma index j0 j1 jn link linux
    log main nan pow raise rand random read remove round score select signal significand sin sqrt
    stat std system tan tanh time unix write y0 y1 yn EOF NAN NULL ROOT TMVA
"""

# `score` has a parameter for each column, and compilers nest templates some 900 deep.
MAX_COLUMNS = 500
MAX_TERMS = 20_000


def namespace_for(path: Path) -> str:
    """Give the file's stem, or the nearest thing to it that C++ takes as a namespace."""
    unaccented = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))
    if not name:
        raise KozaError("the file's name gives the C++ namespace, so it needs a letter or a digit")
    is_free = name not in (_KEYWORDS + _TAKEN).split()
    return name if is_free and not name[0].isdigit() else f"model_{name}"
