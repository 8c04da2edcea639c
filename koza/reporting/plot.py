"""These records describe plots, and need no matplotlib."""

from typing import NamedTuple

EXPERIMENTS = {"ATLAS": "ATLAS", "CMS": "CMS", "LHCb": "LHCb2", "ALICE": "ALICE", "DUNE": "DUNE"}
"""Each experiment has this style in mplhep."""


class Plot(NamedTuple):
    name: str  # of its files
    section: str
    caption: str
    files: dict[str, bytes]  # by suffix


class ExperimentLabel(NamedTuple):
    experiment: str
    status: str  # such as "Simulation Internal"
    conditions: str  # such as "13 TeV, 140 fb⁻¹"
