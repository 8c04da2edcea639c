"""koza writes any model as one standalone C++ header."""

from koza.formats import Format
from koza.formats.cpp.native import native, native_fold
from koza.formats.cpp.usage import usage
from koza.formats.cpp.writer import write, write_folds

FORMAT = Format(
    suffixes=(".h", ".hpp"),
    write=write,
    native=native,
    usage=usage,
    write_folds=write_folds,
    native_fold=native_fold,
    takes_graphs=True,
    keeps_nan=True,
    embeds_reference=True,
    checks_natively=True,
    description="a standalone C++17 header, for any model",
)
