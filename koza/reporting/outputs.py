"""These figures tell how well one output of a model does, on all events and in each fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from koza.errors import KozaError
from koza.metrics.cuts import Cut, CutScan
from koza.metrics.estimates import Measured, auc, has_both_classes, rms
from koza.metrics.performance import Output, Overtraining, overtraining
from koza.model.arrays import Flags, Floats, Scores
from koza.model.evaluator.exact import in_double
from koza.validation.folds import Folds
from koza.validation.sample import Sample


@dataclass(frozen=True, eq=False)
class Scored:
    """This holds the events of a sample that have a score."""

    sample: Sample
    scores: Scores
    fold: NDArray[Any]  # whose model gave the score
    n_left_out: int

    @classmethod
    def of(cls, folds: Folds, sample: Sample, fold: NDArray[Any]) -> "Scored":
        with in_double():  # so that a cut does not depend on how many events were scored
            scores = folds.predict(sample.events, fold)
        if not (kept := np.asarray(np.isfinite(scores).all(axis=1))).any():
            raise KozaError(
                "the model has no score for any of the events: all hold NaN or infinity"
            )
        n_left_out = int((~kept).sum())
        sample = sample.take(kept) if n_left_out else sample
        return cls(sample, scores[kept], fold[kept], n_left_out)

    @property
    def truth(self) -> Flags | Floats:
        assert self.sample.truth is not None
        return self.sample.truth

    def output(self, index: int, name: str) -> Output:
        scores = self.scores[:, index]
        return Output(name, scores, scores, scores, self.truth[:, index], self.sample.weights)


class Curve(NamedTuple):
    auc: Measured
    scan: CutScan


@dataclass(frozen=True, eq=False)
class Classification:
    """This sets one class against all others."""

    test: Output
    training: Output | None
    curve: Curve
    folds: dict[int, Curve]
    training_auc: Measured | None
    overtraining: Overtraining | None
    working_points: dict[float, Cut]  # by the signal efficiency that was asked for


@dataclass(frozen=True, eq=False)
class Regression:
    test: Output
    training: Output | None
    rms: Measured
    folds: dict[int, Measured]
    training_rms: Measured | None


def classification(
    test: Output,
    training: Output | None,
    folds: Mapping[int, Flags],
    efficiencies: Sequence[float],
    yields: tuple[float, float] | None,
) -> Classification:
    whole = _curve(test, slice(None), yields)
    return Classification(
        test,
        training,
        whole,
        {
            fold: _curve(test, rows, None)
            for fold, rows in folds.items()
            if has_both_classes(test.truth[rows] != 0, test.weights[rows])
        },
        auc(training.truth != 0, training.own, training.weights).measured if training else None,
        overtraining(test, training) if training else None,
        {each: whole.scan.cut(whole.scan.roc.index_at(each)) for each in efficiencies},
    )


def regression(test: Output, training: Output | None, folds: Mapping[int, Flags]) -> Regression:
    in_folds = {fold: _rms(test, rows) for fold, rows in folds.items() if test.weights @ rows > 0}
    trained = _rms(training, slice(None)) if training else None
    return Regression(test, training, _rms(test, slice(None)), in_folds, trained)


def _curve(output: Output, rows: Flags | slice, yields: tuple[float, float] | None) -> Curve:
    events = output.truth[rows] != 0, output.own[rows], output.weights[rows]
    return Curve(auc(*events).measured, CutScan.of(*events, yields))


def _rms(output: Output, rows: Flags | slice) -> Measured:
    return rms(output.own[rows] - output.truth[rows], output.weights[rows]).measured
