"""What these scripts share: their argument, the HIGGS events, and a table of verdicts."""

import argparse
from pathlib import Path

import numpy as np

import koza
from koza.data import Labelled, column_types, read_matrix
from koza.reporting.validation import ValidationReport


def folder_argument(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    return parser.parse_args().folder


class Table:
    def __init__(self) -> None:
        self._verdicts: list[bool] = []

    def add(self, case: str, passed: bool, finding: str) -> None:
        self._verdicts.append(passed)
        print(f"{'ok' if passed else 'FAILED':<8}{case:<52} {finding}", flush=True)

    def add_report(self, case: str, report: ValidationReport) -> None:
        self.add(case, report.passed, f"{report.max_difference:.1e} in {report.scorer}")

    def add_refusal(self, case: str, error: koza.KozaError, word: str | None) -> None:
        """A refusal is right only where one that names `word` was expected."""
        cause = str(error).partition(": ")[2]
        self.add(case, word is not None and word in cause, f"refused: {cause or error}")

    def close(self) -> int:
        """The exit status. Finding nothing to check is a failure too."""
        n_passed = sum(self._verdicts)
        print(f"{n_passed} passed, {len(self._verdicts) - n_passed} failed")
        return 0 if self._verdicts and all(self._verdicts) else 1


def higgs_events(folder: Path) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The events of events/higgs.root, their labels, and the variables' names."""
    signal, background = (f"{folder}/events/higgs.root:{tree}_tree" for tree in ("sig", "bkg"))
    names = list(column_types(signal))
    table = read_matrix(Labelled(signal, background), [*names, "label"])
    return table[:, :-1], table[:, -1].astype(int), names
