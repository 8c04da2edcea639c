"""Hold a loaded model to recorded answers: in predict, and again in every format that holds it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import Table

import koza
from koza import formats
from koza.errors import ScorerUnavailable, ScoresDiffer
from koza.model import Model, Scorer
from koza.validation.comparison import Comparison, own_scorer

# Their libraries cannot be installed on demand, so without a build koza reads the file back.
OWN_BUILDS = ("agile", "lwtnn", "mvautils", "gbrforest")
SENTINEL = -999.0  # stands in for NaN where a format cannot route that


def hold_to_answers(
    title: str,
    model: Model,
    events: np.ndarray,
    expected: np.ndarray,
    tolerance: float,
    table: Table,
) -> None:
    def compare(name: str, scorer: Scorer, given: np.ndarray, wanted: np.ndarray) -> None:
        found = Comparison(given, wanted, scorer.score(given), "", scorer.name, tolerance)
        table.add(name, found.passed, f"{found.max_difference:.1e} in {scorer.name}")

    compare(title, own_scorer(model, f"predict ({type(model).__name__})"), events, expected)
    names = model.variables or [f"x{index}" for index in range(model.n_inputs)]
    for format in formats.writable():
        missing = _missing_for(format, model, events)
        with TemporaryDirectory() as folder:
            written = Path(folder, f"model{format.suffixes[0]}")
            try:
                koza.convert(model, written, names, format=format.name, missing=missing)
            except koza.KozaError as error:
                # A plain format may be unable to hold a model, but never hold it wrongly.
                is_allowed = not format.takes_graphs and not isinstance(error, ScoresDiffer)
                table.add(
                    f"  as {format.name}", is_allowed, str(error).removeprefix(f"{written}: ")
                )
                continue
            given = np.where(np.isnan(events), np.float32(missing or np.nan), events)
            wanted = format.convention(model).from_score(expected)
            compare(f"  as {format.name}", _scorer_of(format, written), given, wanted)


def _missing_for(format: koza.Format, model: Model, events: np.ndarray) -> float | None:
    rules = model.missing
    is_asked = rules.learned or rules.may_have_learned or rules.sentinel_unknown
    if not rules.takes_nan.any() or not (is_asked or np.isnan(events).any()):
        return None
    return np.nan if format.keeps_nan or (events == SENTINEL).any() else SENTINEL


def _scorer_of(format: koza.Format, path: Path) -> Scorer:
    try:
        if format.native is not None:
            return format.native(path)
    except ScorerUnavailable:
        if format.name not in OWN_BUILDS:
            raise
    return own_scorer(koza.load(path), "koza's read-back")
