"""The command line that the conversion examples share: generated jets, or your own two samples."""

import argparse
from typing import NamedTuple

import numpy as np

from koza.data import Labelled, column_types, read_matrix
from koza.demo import VARIABLES, generated_jets


class Sample(NamedTuple):
    events: np.ndarray
    is_signal: np.ndarray
    variables: list[tuple[str, str]]
    is_small: bool


def from_command_line(description: str | None) -> Sample:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--signal-events", help="such as higgs.root:sig_tree, or signal.csv")
    parser.add_argument("--background-events")
    parser.add_argument("--variables", help="a,b,c; by default every column")
    parser.add_argument("--small", action="store_true", help="a smaller model, for a quick run")
    given = parser.parse_args()
    if bool(given.signal_events) != bool(given.background_events):
        parser.error("--signal-events and --background-events go together")
    if not given.signal_events:
        events, labels = generated_jets(1000 if given.small else 10_000)
        return Sample(events, labels == 1, VARIABLES, given.small)

    names = given.variables.split(",") if given.variables else [*column_types(given.signal_events)]
    both = Labelled(given.signal_events, given.background_events, label="is_signal")
    table = read_matrix(both, [*names, "is_signal"])
    return Sample(table[:, :-1], table[:, -1] == 1, [(name, "F") for name in names], given.small)
