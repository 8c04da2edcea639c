"""XGBoost's boosters, scikit-learn wrappers and saved files, all read from the saved form."""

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
from koza.frameworks.xgboost import ubjson
from koza.frameworks.xgboost.forest import objective_of, to_forest
from koza.model import Activation, ScoreKind, Scorer, Source
from koza.model.arrays import Events, Scores, to_float32
from koza.spec import json_values
from koza.spec.fields import Field
from koza.spec.options import Options


def read(model: Any, options: Options) -> Source:
    import xgboost

    if isinstance(model, xgboost.Booster):
        document = _document_of(model)
        # Unlike the wrappers, a booster predicts with all of its trees after early stopping.
        forest = to_forest(document, type(model).__name__, best_iteration=None, sentinel=None)
        return Source(forest, partial(_booster_scorer, model, document, None))
    if not isinstance(model, xgboost.XGBModel):
        raise KozaError(f"XGBoost's {type(model).__name__} is not a model")
    if not model.__sklearn_is_fitted__():
        raise KozaError(f"the {type(model).__name__} is not fitted")
    if callable(model.objective):
        raise KozaError(boosters.CUSTOM_OBJECTIVE)
    forest = to_forest(
        _document_of(model.get_booster()),
        type(model).__name__,
        getattr(model, "best_iteration", None),
        _wrapper_sentinel(model),
    )
    is_margin = forest.score is ScoreKind.MARGIN and hasattr(model, "predict_proba")
    if is_margin and _release(xgboost.__version__) >= [3, 5]:
        # From this release on, a classifier's predict_proba puts the margin through a sigmoid.
        forest = replace(forest, score=ScoreKind.BOOSTED, link=Activation.SIGMOID)
    score = partial(boosters.wrapper_scores, model, forest.n_outputs, validate_features=False)
    scorer = Scorer(f"XGBoost {xgboost.__version__} {type(model).__name__}", score)
    return Source(boosters.with_classes(forest, model), lambda: scorer)


def _wrapper_sentinel(wrapper: Any) -> float | None:
    """None if `load_model` may have filled the wrapper, which leaves `missing` at its default."""
    sentinel = np.nan if wrapper.missing is None else float(wrapper.missing)
    # `load_model` sets both of these, and `fit` neither.
    is_refilled = wrapper.booster is not None and wrapper.base_score is not None
    return None if is_refilled and np.isnan(sentinel) else sentinel


def read_file(path: Path, options: Options) -> Source:
    content = read_bytes(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb"\{[iUIlL]", content):
        document = Field(ubjson.parse(content))
    elif content.startswith(b"{"):
        document = json_values.parse(content)
    else:
        raise KozaError(
            "is neither JSON nor UBJSON; if it is in XGBoost's old binary format, load it in "
            'XGBoost 3.0 or earlier, and save it again with save_model("model.json")'
        )
    attributes = document["learner"].block("attributes")
    best = attributes["best_iteration"].count() if "best_iteration" in attributes else None
    sentinel = _saved_sentinel(attributes)
    forest = to_forest(document, "Booster", best, sentinel)

    def original() -> Scorer:
        xgboost = optional.require("xgboost", "xgboost", error=ScorerUnavailable)
        # An older release takes a base_score that it cannot parse for 0.5, without a word.
        if _release(xgboost.__version__) < _release(forest.origin.version):
            raise ScorerUnavailable(
                f"{path} is from XGBoost {forest.origin.version}, but {xgboost.__version__} is here"
            )
        try:
            booster = xgboost.Booster(model_file=bytearray(content))
            scorer = _booster_scorer(
                booster, document, best, np.nan if sentinel is None else sentinel
            )
            scorer.score(np.zeros((1, forest.n_inputs), np.float32))  # it checks some things late
        except ValueError as error:
            cause = str(error).partition("\n")[0]
            raise ScorerUnavailable(f"XGBoost cannot load {path}: {cause}") from error
        return scorer

    return Source(forest, original)


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", version)[:2]]


def _document_of(booster: Any) -> Field:
    try:
        return Field(ubjson.parse(bytes(booster.save_raw("ubj"))))
    except ValueError as error:
        raise KozaError("the Booster is not trained") from error


def _booster_scorer(
    booster: Any, document: Field, best_iteration: int | None, sentinel: float = np.nan
) -> Scorer:
    import xgboost

    gives_class_index = objective_of(document["learner"]) == "multi:softmax"

    def score(events: Events) -> Scores:
        scores = booster.predict(
            xgboost.DMatrix(events, missing=sentinel),
            output_margin=gives_class_index,
            validate_features=False,
            iteration_range=(0, 0 if best_iteration is None else best_iteration + 1),
        )
        return Activation.SOFTMAX.apply(scores) if gives_class_index else scores

    return Scorer(f"XGBoost {xgboost.__version__} Booster", score)


def _saved_sentinel(attributes: dict[str, Field]) -> float | None:
    """The wrappers of XGBoost 1 saved their settings, `missing` among them."""
    if "scikit_learn" in attributes:
        settings = json_values.parse(attributes["scikit_learn"].text()).entries()
        if "missing" in settings and settings["missing"].value is not None:
            number = to_float32(json_values.numbers(settings["missing"]))
            if number.shape == () and np.isfinite(number):
                return float(number)
    return None
