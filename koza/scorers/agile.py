"""AGILEPack's own `predict_map`."""

from koza.scorers.driver import Library

AGILEPACK = Library(
    name="AGILEPack",
    home="github.com/lukedeo/AGILEPack",
    variable="KOZA_AGILEPACK",
    include=".",
    header="include/neural_net.hh",
    binaries=("lib/libAGILEPack.a",),
    driver="agile_driver.cpp",
)
