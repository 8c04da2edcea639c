"""Hold koza to the answers that real readers gave, for every case in or below a folder.

A case is a folder with model.* (and weights.h5, for a Keras architecture), events.csv and
expected.csv. If it has refusal.txt, a refusal that names the word in that file will do as well.
"""

from pathlib import Path

import numpy as np
from answers import hold_to_answers
from common import Table, folder_argument

import koza
from koza.data import column_types, read_matrix


def check_case(case: Path, title: str, table: Table) -> None:
    try:
        model = koza.load(
            next(case.glob("model.*")), weights_file=next(case.glob("weights.*"), None)
        )
    except koza.KozaError as error:
        refusal = case / "refusal.txt"
        table.add_refusal(title, error, refusal.read_text().strip() if refusal.exists() else None)
        return
    events, answers = case / "events.csv", case / "expected.csv"
    given = read_matrix(events, model.variables or list(column_types(events)))
    expected = read_matrix(answers, list(column_types(answers)), dtype=np.float64)
    hold_to_answers(title, model, given, expected, model.tolerance, table)


if __name__ == "__main__":
    root, table = folder_argument(__doc__), Table()
    for events in sorted(root.rglob("events.csv")):
        check_case(events.parent, "/".join(events.parent.parts[-2:]), table)
    raise SystemExit(table.close())
