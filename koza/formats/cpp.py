"""One standalone C++ header."""

from koza.formats import Format
from koza.scorers.cpp import native, native_fold
from koza.writers.cpp import write, write_folds
from koza.writers.cpp.usage import usage

FORMAT = Format(
    suffixes=(".h", ".hpp"),
    write=write,
    native=native,
    usage=usage,
    write_folds=write_folds,
    native_fold=native_fold,
    keeps_nan=True,
    embeds_reference=True,
    description="a standalone C++17 header, for any forest or network",
)
