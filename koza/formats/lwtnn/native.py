"""lwtnn's own `compute`."""

from pathlib import Path

from koza.scorers.driver import Library

LWTNN = Library(
    name="lwtnn",
    home="github.com/lwtnn/lwtnn",
    variable="KOZA_LWTNN",
    include="include",
    header="lwtnn/parse_json.hh",
    binaries=("lib/liblwtnn.so", "lib64/liblwtnn.so", "lib/liblwtnn.dylib", "lib/liblwtnn-stat.a"),
    driver=Path(__file__).with_name("driver.cpp"),
)
