"""lwtnn's own `compute`."""

from koza.scorers.driver import Library

LWTNN = Library(
    name="lwtnn",
    home="github.com/lwtnn/lwtnn",
    variable="KOZA_LWTNN",
    include="include",
    header="lwtnn/parse_json.hh",
    binaries=("lib/liblwtnn.so", "lib64/liblwtnn.so", "lib/liblwtnn.dylib", "lib/liblwtnn-stat.a"),
    driver="lwtnn_driver.cpp",
)
