"""A user's events are read with their labels, weights, folds and stored scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from koza.data import Labelled
from koza.errors import KozaError, naming
from koza.metrics.roc import one_number_each
from koza.model import Model
from koza.model.arrays import Scores
from koza.model.switch import folds_of
from koza.validation.rows import Choice, names_in, read_rows
from koza.validation.sample import Sample
from koza.validation.truth import truth_of, truth_of_signal


@dataclass(frozen=True)
class SampleReader:
    """A reader knows the model, and reads its test events and its training events alike."""

    model: Model
    signal: object
    fold_by: str | None
    n_folds: int

    def read(self, X: Any, labels: Any, weights: Any, choice: Choice, stored: Any = None) -> Sample:
        """`labels`, `weights` and `stored` are names of columns, or arrays."""
        model = self.model
        if isinstance(X, Labelled) and labels is None:
            labels = X.label
        given = {"labels": labels, "weights": weights, "scores": stored}
        rows = read_rows(X, model, given, [*filter(None, [self.fold_by])], choice)
        if not (count := len(rows.events)):
            raise KozaError("there are no events")

        truth = None
        if labels is not None:
            values = rows.values("labels", model.n_outputs)
            if isinstance(X, Labelled) and names_in(labels, 1) == [X.label]:
                truth = truth_of_signal(values[:, 0] == 1, model, self.signal)
            else:
                truth = truth_of(values, model, self.signal)
        if weights is not None:
            weights = one_number_each(rows.values("weights", 1), "weights", count)
        if stored is not None:
            stored = as_scores(rows.values("scores", model.n_outputs), model, count)
        fold = np.zeros(count, int)
        if self.fold_by:
            with naming(f"column {self.fold_by!r}"):
                fold = folds_of(rows.columns[self.fold_by], self.n_folds).astype(int)
        selected = rows.passes_cuts
        weights = np.ones(count) if weights is None else weights
        return Sample(rows.events, rows.entries, rows.unit, truth, weights, fold, selected, stored)

    def read_training(
        self, X: Any, own: tuple[Any, Any], of_test: tuple[Any, Any], selection: str | None
    ) -> Sample:
        """Without labels and weights of their `own`, they have the test events' columns."""
        labels, weights = own
        if labels is None and not isinstance(X, Labelled):
            labels = names_in(of_test[0], self.model.n_outputs) or None
        if weights is None:
            weights = names_in(of_test[1], 1) or None
        with naming("the training events"):
            sample = self.read(X, labels, weights, Choice(selection=selection))
            if sample.truth is None:
                raise KozaError("they need labels too, train_labels=")
        return sample


def as_scores(given: Any, model: Model, count: int) -> Scores:
    """Check that these are the model's number of scores for each of so many rows."""
    try:
        scores = np.ma.asarray(given, np.float64).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise KozaError(f"scores must be numbers: {error}") from error
    if (scores := scores[:, None] if scores.ndim == 1 else scores).shape != (
        count,
        model.n_outputs,
    ):
        raise KozaError(
            f"the model gives scores of shape {(count, model.n_outputs)}, but is held to some of "
            f"shape {scores.shape}; give one column for each output, in the model's order"
        )
    return np.asarray(scores)
