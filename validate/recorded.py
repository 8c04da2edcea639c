"""Hold koza to the answers that real readers gave, for every case in or below a folder.

A case is a folder with model.* (and weights.h5, for a Keras architecture), events.csv, and either
expected.csv or refusal.txt, which holds a word that the refusal must name. Each model that loads
is also written to every format that can hold it, and must give its answers again there: in the
native scorer, or in koza's read-back for AGILEPack and lwtnn if you have named no build of them.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import Table, folder_argument

import koza
from koza import formats
from koza.data import column_types, read_matrix
from koza.errors import ScorerUnavailable, ScoresDiffer
from koza.model import Scorer
from koza.validation.comparison import Comparison, own_scorer

OWN_BUILDS = ("agile", "lwtnn")  # their libraries cannot be installed on demand
SENTINEL = -999.0  # stands in for NaN where a format cannot route that


def check_case(case: Path, title: str, table: Table) -> None:
    path = next(case.glob("model.*"))
    weights = next(case.glob("weights.*"), None)
    refusal = case / "refusal.txt"
    word = refusal.read_text().strip() if refusal.exists() else None
    try:
        model = koza.load(path, weights_file=weights)
    except koza.KozaError as error:
        table.add_refusal(title, error, word)
        return
    if word is not None:
        table.add(title, False, f"loads, but should be refused for {word}")
        return

    names = model.variables or list(column_types(case / "events.csv"))
    events = read_matrix(case / "events.csv", names)
    answers = case / "expected.csv"
    expected = read_matrix(answers, list(column_types(answers)), dtype=np.float64)

    def compare(name: str, scorer: Scorer, given: np.ndarray, wanted: np.ndarray) -> None:
        found = Comparison(given, wanted, scorer.score(given), "", scorer.name, model.tolerance)
        table.add(name, found.passed, f"{found.max_difference:.1e} in {scorer.name}")

    compare(title, own_scorer(model, "predict"), events, expected)
    for format in formats.writable():
        with TemporaryDirectory() as folder:
            written = Path(folder, f"model{format.suffixes[0]}")
            missing = None
            if model.missing.takes_nan.any() and (model.missing.learned or np.isnan(events).any()):
                missing = np.nan if format.keeps_nan else SENTINEL
            try:
                koza.convert(model, written, names, format=format.name, missing=missing)
            except koza.KozaError as error:
                # A format may be unable to hold a model, but never hold it wrongly.
                cause = str(error).removeprefix(f"{written}: ")
                table.add(f"  as {format.name}", not isinstance(error, ScoresDiffer), cause)
                continue
            given = events if missing is None else np.nan_to_num(events, nan=missing)
            wanted = format.convention(model).from_score(expected)
            compare(f"  as {format.name}", scorer_of(format, written), given, wanted)


def scorer_of(format: koza.Format, path: Path) -> Scorer:
    try:
        if format.native is not None:
            return format.native(path)
    except ScorerUnavailable:
        if format.name not in OWN_BUILDS:
            raise
    return own_scorer(koza.load(path), "koza's read-back")


if __name__ == "__main__":
    root, table = folder_argument(__doc__), Table()
    for events in sorted(root.rglob("events.csv")):
        check_case(events.parent, "/".join(events.parent.parts[-2:]), table)
    raise SystemExit(table.close())
