"""CatBoost's live models and .cbm files are read from the JSON that CatBoost saves of them."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from koza.common import optional
from koza.common.files import read_bytes
from koza.errors import KozaError, ScorerUnavailable
from koza.frameworks import boosters
from koza.frameworks.boosters import Reading
from koza.frameworks.catboost import export
from koza.frameworks.catboost.forest import to_forest
from koza.model import Activation, Origin, Scorer, Source
from koza.model.arrays import Events, Scores
from koza.scorers import process
from koza.spec import json_values
from koza.spec.options import Options

_PREDICTION_TYPES = {Activation.LINEAR: "RawFormulaVal", Activation.EXP: "Exponent"}


def read(model: Any, options: Options) -> Source:
    import catboost

    kind = type(model).__name__
    if not isinstance(model, catboost.CatBoost):
        raise KozaError(f"CatBoost's {kind} is not a model")
    if not model.is_fitted():
        raise KozaError(f"the {kind} is not fitted")
    with TemporaryDirectory() as folder:
        if refusal := export.save_json(model, path := Path(folder, "model.json")):
            raise KozaError(refusal)
        document = json_values.parse(read_bytes(path))
    origin, best = Origin("CatBoost", catboost.__version__, kind), model.get_best_iteration()
    reading = to_forest(document, origin, options.trees, None if best is None else best + 1)
    return Source(reading.model(), lambda: _scorer(model, reading))


def read_file(path: Path, options: Options) -> Source:
    content, format = read_bytes(path), "cbm"
    if not content.startswith(b"CBM1"):
        content, format = boosters.decoded(content).encode(), "json"
    document = json_values.parse(content if format == "json" else _as_json(content))
    reading = to_forest(document, Origin("CatBoost", "", "CatBoost"), options.trees, None)

    def original() -> Scorer:
        catboost = optional.require("catboost", "catboost", error=ScorerUnavailable)
        with TemporaryDirectory() as folder:
            (copy := Path(folder, "model")).write_bytes(content)
            try:
                return _scorer(catboost.CatBoost().load_model(str(copy), format), reading)
            except catboost.CatBoostError as error:
                raise ScorerUnavailable(f"CatBoost cannot load {path}: {error}") from error

    return Source(reading.model(), original)


def _as_json(content: bytes) -> bytes:
    """A damaged file can crash CatBoost, so another process loads it."""
    optional.require("catboost", "catboost")
    with TemporaryDirectory() as folder:
        given, wanted = Path(folder, "model.cbm"), Path(folder, "model.json")
        given.write_bytes(content)
        process.run(
            [sys.executable, "-P", export.__file__, given, wanted], "loading it in CatBoost"
        )
        return read_bytes(wanted)


def _scorer(model: Any, reading: Reading) -> Scorer:
    import catboost

    inputs = model.get_cat_feature_indices()
    prediction_type = _PREDICTION_TYPES.get(reading.forest.link, "Probability")

    def score(events: Events) -> Scores:
        given = events.astype(object) if inputs else events
        for index in inputs:
            given[:, index] = [_category(value) for value in given[:, index]]
        scores = catboost.CatBoost.predict(
            model, given, prediction_type, ntree_end=reading.rounds.taken
        )
        return np.reshape(scores, (len(events), -1))[:, -reading.forest.n_outputs :]

    return Scorer(f"CatBoost {catboost.__version__}", score, takes_infinity=True)


def _category(value: float) -> str:
    """CatBoost knows a category by its text, and takes a fraction only as that."""
    return str(int(value) if value.is_integer() else value)
