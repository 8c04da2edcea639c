"""The native scorer calls AGILEPack's own `predict_map`."""

from pathlib import Path

from koza.scorers.driver import Library

AGILEPACK = Library(
    name="AGILEPack",
    home="github.com/lukedeo/AGILEPack",
    variable="KOZA_AGILEPACK",
    include=".",
    header="include/neural_net.hh",
    binaries=("lib/libAGILEPack.a",),
    driver=Path(__file__).with_name("driver.cpp"),
    # Else the linker takes parts of the standard library from objects that need ROOT.
    link_first=("-lstdc++",),
)
