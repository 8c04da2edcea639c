"""LightGBM's boosters, scikit-learn wrappers and saved files are all read from the saved text."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from koza.common import optional
from koza.common.files import read_bytes
from koza.errors import KozaError, ScorerUnavailable
from koza.frameworks import boosters
from koza.frameworks.lightgbm import dump
from koza.frameworks.lightgbm.categories import ZERO_FROM
from koza.frameworks.lightgbm.forest import END, to_forest
from koza.model import Model, Origin, ScoreKind, Scorer, Source
from koza.spec import json_values
from koza.spec.fields import Field
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    import lightgbm

    kind = type(model).__name__
    is_wrapper = isinstance(model, lightgbm.LGBMModel)
    if not is_wrapper and not isinstance(model, lightgbm.Booster):
        raise KozaError(f"LightGBM's {kind} is not a model")
    if is_wrapper and not model.__sklearn_is_fitted__():
        raise KozaError(f"the {kind} is not fitted")
    if is_wrapper and model.get_params().get("pred_early_stop"):
        raise KozaError("koza does not convert pred_early_stop, which skips trees for some events")
    booster = model.booster_ if is_wrapper else model
    origin = Origin("LightGBM", lightgbm.__version__, kind)
    # Rounds that find no split are counted for the best iteration, but not kept.
    best = min(booster.best_iteration, booster.current_iteration())
    text = booster.model_to_string(num_iteration=-1)
    reading = to_forest(text, origin, options, best if best > 0 else None)
    score, n_outputs = booster.predict, reading.forest.n_outputs
    if is_wrapper and n_outputs != 2:  # LightGBM 3's predict_proba garbles a softmax of two
        score = partial(boosters.wrapper_scores, model, n_outputs)
    if options.trees is not None:
        score = partial(score, num_iteration=reading.rounds.taken)
    scorer = Scorer(str(origin), reading.taking_values(score), takes_infinity=True)
    return Source(reading.model(model, ZERO_FROM), lambda: scorer)


def read_file(path: Path, options: Options) -> Source:
    if not (text := boosters.decoded(read_bytes(path))).startswith("tree"):
        return Source(_read_dump(json_values.parse(text), options))
    reading = to_forest(text, Origin("LightGBM", "", "Booster"), options)

    def original() -> Scorer:
        lightgbm = optional.require("lightgbm", "lightgbm", error=ScorerUnavailable)
        # Given the trees' sizes in bytes, LightGBM aborts the process if an editor changed one.
        unsized = re.sub(r"\ntree_sizes=.*", "", text.partition(END)[0] + END + "\n")
        try:
            booster = lightgbm.Booster(model_str=unsized)
        except lightgbm.basic.LightGBMError as error:
            raise ScorerUnavailable(f"LightGBM cannot load {path}: {error}") from error
        score = reading.taking_values(partial(booster.predict, num_iteration=reading.rounds.taken))
        return Scorer(f"LightGBM {lightgbm.__version__} Booster", score, takes_infinity=True)

    return Source(reading.model(zero_from=ZERO_FROM), original)


def _read_dump(document: Field, options: Options) -> Model:
    reading = to_forest(dump.as_text(document), Origin("LightGBM", "", "dump"), options)
    model = reading.model(zero_from=ZERO_FROM)
    if dump.has_objective(document):
        return model
    note = "the dump lacks the objective, so this is the sum of leaves, before any link="
    return replace(model, score=ScoreKind.MARGIN, notes=(*model.notes, note))
