"""A model is held to scores that were stored earlier, or to a function, in place of a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from koza.errors import KozaError, ScorerUnavailable
from koza.formats import Format
from koza.model import Model, Scorer, Source
from koza.model.arrays import Events, Scores
from koza.validation.check import with_reference
from koza.validation.comparison import own_scorer
from koza.validation.rows import names_in
from koza.validation.sample_reader import as_scores
from koza.validation.scorer_pair import ScorerPair


def pairs_against(
    sources: Sequence[Source], against: Any, scorer: str, tolerance: float | None
) -> list[ScorerPair]:
    """Pair the model of each fold with a function, with columns or with an array."""
    pairs = []
    for fold, source in enumerate(sources):
        model = with_reference(source) if source.live else source.model
        score: Callable[[Events], Scores] = partial(_no_scores, model)
        kind, name = "array", "the array"
        if callable(against):
            kind, name = "function", f"the function {getattr(against, '__name__', '')}".strip()
            score = partial(_call, against, model, fold if len(sources) > 1 else None)
        elif columns := names_in(against, model.n_outputs):
            kind, name = "column", f"the column{'s' * (len(columns) > 1)} {', '.join(columns)}"
        other = Scorer(name, score, native=False, takes_doubles=True)
        format = Format(())
        pair = ScorerPair(model, _scorer_of(source, scorer), other, format, kind=kind)
        if tolerance is not None:
            pair = replace(pair, model=replace(model, tolerance=tolerance))
        pairs.append(replace(pair, unreduced=source.unreduced))
    return pairs


def _scorer_of(source: Source, scorer: str) -> Scorer:
    """By default koza scores, since its scores are those that will take the old ones' place."""
    if scorer != "native":
        return own_scorer(source.model, "koza's evaluation of the source")
    if source.original is None:
        raise ScorerUnavailable("only koza's own code can score this model; leave out the scorer")
    return source.original()


def _no_scores(model: Model, events: Events) -> Scores:
    """Stored scores have no answer for events that koza makes."""
    return np.full((len(events), model.n_outputs), np.nan)


def _call(function: Callable[..., Any], model: Model, fold: int | None, events: Events) -> Scores:
    """The function gets a copy, which it may change. With folds, the last column is the fold."""
    added = np.full((len(events), int(fold is not None)), fold or 0, events.dtype)
    given = np.hstack([events, added])
    try:
        scores = function(given)
    except Exception as error:  # a user's function can raise anything
        raise KozaError(
            f"the function is given an array of shape {given.shape}, with the inputs in the "
            f"model's order, and raised {error!r}"
        ) from error
    return as_scores(scores, model, len(events))
