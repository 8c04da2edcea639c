"""XGBoost's boosters, scikit-learn wrappers and saved files are all read from the saved form."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from koza.common import optional
from koza.common.files import read_bytes
from koza.errors import KozaError, ScorerUnavailable
from koza.frameworks import boosters
from koza.frameworks.boosters import Reading
from koza.frameworks.xgboost import binary, dumps, ubjson
from koza.frameworks.xgboost.categories import require_apart
from koza.frameworks.xgboost.forest import objective_of, to_forest
from koza.frameworks.xgboost.spec import BINARY_OPENING
from koza.model import Activation, ScoreKind, Scorer, Source
from koza.model.arrays import Events, Scores, to_float32
from koza.spec import json_values
from koza.spec.fields import Field
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    import xgboost

    kind = type(model).__name__
    if isinstance(model, xgboost.Booster):
        document = _document_of(model)
        # Unlike the wrappers, a booster predicts with all of its trees after early stopping.
        reading = _read_document(document, kind, options, "all", None)
        return Source(reading.model(), partial(_booster_scorer, model, document, reading))
    if not isinstance(model, xgboost.XGBModel):
        raise KozaError(f"XGBoost's {kind} is not a model")
    if not model.__sklearn_is_fitted__():
        raise KozaError(f"the {kind} is not fitted")
    if callable(model.objective):
        raise KozaError(boosters.CUSTOM_OBJECTIVE)
    document = _document_of(model.get_booster())
    sentinel = _wrapper_sentinel(model)
    reading = _read_document(document, kind, options, _wrapper_trees(document), sentinel)
    forest = reading.forest
    is_margin = forest.score is ScoreKind.MARGIN and hasattr(model, "predict_proba")
    if is_margin and _release(xgboost.__version__) >= [3, 5]:
        # From this release on, a classifier's predict_proba puts the margin through a sigmoid.
        forest = replace(forest, score=ScoreKind.BOOSTED, link=Activation.SIGMOID)
    settings: dict[str, Any] = {"validate_features": False}
    if options.trees is not None:
        settings["iteration_range"] = 0, reading.rounds.taken
    score = partial(boosters.wrapper_scores, model, forest.n_outputs, **settings)
    scorer = Scorer(f"XGBoost {xgboost.__version__} {kind}", reading.taking_values(score))
    return Source(reading._replace(forest=forest).model(model), lambda: scorer)


def read_file(path: Path, options: Options) -> Source:
    content = read_bytes(path)
    stripped = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(BINARY_OPENING, content):
        document = Field(binary.parse(content))
    elif stripped.startswith((b"booster[", b"[")):
        return Source(dumps.read(boosters.decoded(content), options))
    elif re.match(rb"\{[iUIlL]", stripped):
        content, document = stripped, Field(ubjson.parse(stripped))
    elif stripped.startswith(b"{"):
        content, document = stripped, json_values.parse(stripped)
    else:
        raise KozaError("is in none of XGBoost's formats, or is damaged")
    attributes = document["learner"].block("attributes")
    sentinel = _saved_sentinel(attributes)
    trees = _wrapper_trees(document) if "scikit_learn" in attributes else None
    reading = _read_document(document, "Booster", options, trees, sentinel)

    def original() -> Scorer:
        xgboost = optional.require("xgboost", "xgboost", error=ScorerUnavailable)
        version = reading.forest.origin.version
        # An older release takes a base_score that it cannot parse for 0.5, without a word.
        if _release(xgboost.__version__) < _release(version):
            raise ScorerUnavailable(
                f"{path} is from XGBoost {version}, but {xgboost.__version__} is here"
            )
        try:
            booster = xgboost.Booster(model_file=bytearray(content))
            scorer = _booster_scorer(
                booster, document, reading, np.nan if sentinel is None else sentinel
            )
            scorer.score(np.zeros((1, reading.forest.n_inputs), np.float32))  # it checks late
        except ValueError as error:
            cause = str(error).partition("\n")[0]
            raise ScorerUnavailable(f"XGBoost cannot load {path}: {cause}") from error
        return scorer

    return Source(reading.model(), original)


def _read_document(
    document: Field, kind: str, options: Options, trees: str | None, sentinel: float | None
) -> Reading:
    """`trees` and `sentinel` are the source's own, if it has them."""
    reading = to_forest(document, kind, options.trees or trees, sentinel)
    for number in sentinel, options.missing:
        require_apart(reading.categories, number)
    return reading


def _wrapper_trees(document: Field) -> str:
    return "best" if "best_iteration" in document["learner"].block("attributes") else "all"


def _wrapper_sentinel(wrapper: Any) -> float | None:
    """Give None if `load_model` may have filled the wrapper, which leaves `missing` as it is."""
    sentinel = np.nan if wrapper.missing is None else float(wrapper.missing)
    # `load_model` sets both of these, and `fit` neither.
    is_refilled = wrapper.booster is not None and wrapper.base_score is not None
    return None if is_refilled and np.isnan(sentinel) else sentinel


def _saved_sentinel(attributes: dict[str, Field]) -> float | None:
    """The wrappers of XGBoost 1 saved their settings, `missing` among them."""
    if "scikit_learn" in attributes:
        settings = json_values.parse(attributes["scikit_learn"].text()).entries()
        if "missing" in settings:
            if settings["missing"].value is None:
                return np.nan
            number = to_float32(json_values.numbers(settings["missing"]))
            if number.shape == () and not np.isinf(number):
                return float(number)
    return None


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", version)[:2]]


def _document_of(booster: Any) -> Field:
    try:
        return Field(ubjson.parse(bytes(booster.save_raw("ubj"))))
    except ValueError as error:
        raise KozaError("the Booster is not trained") from error


def _booster_scorer(
    booster: Any, document: Field, reading: Reading, sentinel: float = np.nan
) -> Scorer:
    import xgboost

    gives_class_index = objective_of(document["learner"]) == "multi:softmax"

    def score(events: Events) -> Scores:
        scores = booster.predict(
            xgboost.DMatrix(events, missing=sentinel),
            output_margin=gives_class_index,
            validate_features=False,
            iteration_range=(0, reading.rounds.taken),
        )
        return Activation.SOFTMAX.apply(scores) if gives_class_index else scores

    return Scorer(f"XGBoost {xgboost.__version__} Booster", reading.taking_values(score))
