"""An estimator's own predictions are the reference for its converted model."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_classifier

from koza.frameworks.sklearn.estimators import as_table, calling_sklearn
from koza.model import Model, ScoreKind, Scorer
from koza.model.arrays import Events, Scores
from koza.spec.options import Options


def original(estimator: Any, model: Model, options: Options, *, by_name: bool = False) -> Scorer:
    """`by_name` is for a wrapper, whose members may pick their columns by name."""

    def through(method: str) -> Callable[[Events], Scores]:
        def score(events: Events) -> Scores:
            values = events.astype(options.dtype or "float64")
            with calling_sklearn():
                scores = getattr(estimator, method)(
                    as_table(estimator, values) if by_name else values
                )
            # The last column of a binary classifier is that of classes_[1].
            return np.asarray(scores, np.float64).reshape(len(events), -1)[:, -model.n_outputs :]

        return nan_where_refused(score, model.n_outputs)

    method = "predict_proba" if is_classifier(estimator) else "predict"
    return Scorer(
        f"scikit-learn {sklearn.__version__} {method}",
        through(method),
        margin=through("decision_function") if model.score is ScoreKind.ADABOOST else None,
        takes_infinity="HistGradientBoosting" in model.origin.kind,
    )


def nan_where_refused(score: Callable[[Events], Scores], width: int) -> Callable[[Events], Scores]:
    """scikit-learn refuses a whole batch for one bad event, so halve the batch to find those."""

    def tolerant(events: Events) -> Scores:
        try:
            return score(events)
        except ValueError:
            if len(events) <= 1:
                return np.full((len(events), width), np.nan)
        return np.vstack([tolerant(half) for half in np.array_split(events, 2)])

    return tolerant
