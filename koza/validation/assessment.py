"""Labels add the performance of each output to a validation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from koza.errors import KozaError
from koza.metrics.estimates import auc
from koza.metrics.performance import Output, Residuals, Separation, residuals, separation
from koza.model import Model
from koza.model.arrays import Flags, Floats, Scores
from koza.validation.results import Results, is_scored
from koza.validation.sample import Sample
from koza.validation.scorer_pair import ScorerPair

_SIGMAS_BELOW_CHANCE = 3


@dataclass(frozen=True)
class Assessment:
    separations: tuple[Separation, ...] = ()
    residuals: tuple[Residuals, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def warnings(self) -> Iterator[str]:
        return label_warnings(each.output for each in self.separations if each.source.auc < 0.5)


def assess(
    folds: Sequence[ScorerPair],
    results: Results,
    sample: Sample | None,
    training: Sample | None,
    efficiencies: Sequence[float],
) -> Assessment:
    if sample is None or sample.truth is None:
        return Assessment()
    model, found, rows = folds[0].model, results.events, results.rows
    is_regression = sample.truth.dtype != bool
    if is_regression and (training or sample.selected is not None):
        raise KozaError("cuts and training events are for classifiers; this is a regression")
    names = output_names(model, is_regression)
    scores = results.own, found.expected, found.actual
    outputs = _outputs(names, *scores, sample.truth[rows], sample.weights[rows])
    if is_regression:
        return Assessment(residuals=tuple(map(residuals, outputs)))

    trained = _of_training(folds, training, names) if training else [None] * len(names)
    selected = None if sample.selected is None else sample.selected[rows][is_scored(results.own)]
    separations, notes = [], []
    for index, output in enumerate(outputs):
        rescale = partial(_on_file_scale, folds[0], index)
        try:
            separations.append(separation(output, rescale, efficiencies, selected, trained[index]))
        except KozaError as error:  # such as a class without events, which the verdict can spare
            notes.append(f"no ROC curve for {output.name}: {error}")
    return Assessment(tuple(separations), notes=tuple(notes))


def label_warnings(outputs: Iterable[Output]) -> Iterator[str]:
    """Point out the classes that score clearly lower than the rest."""
    for output in outputs:
        area = auc(output.truth != 0, output.own, output.weights).measured
        if area.value + _SIGMAS_BELOW_CHANCE * area.error < 0.5:
            yield (
                f"{output.name} scores lower than the rest (AUC {area}), so the labels may be the "
                "other way round; in TMVA's TestTree, take className and not classID"
            )


def output_names(model: Model, is_regression: bool) -> list[str]:
    if is_regression:
        return model.outputs
    if model.n_outputs == 1:
        return ["signal"]
    return [f"class {name}" for name in model.classes] or model.outputs


def _outputs(
    names: Sequence[str],
    own: Scores,
    expected: Scores,
    actual: Scores,
    truth: Flags | Floats,
    weights: Floats,
) -> list[Output]:
    rows = is_scored(own)
    return [
        Output(
            name, own[rows, i], expected[rows, i], actual[rows, i], truth[rows, i], weights[rows]
        )
        for i, name in enumerate(names)
    ]


def _of_training(
    folds: Sequence[ScorerPair], training: Sample, names: Sequence[str]
) -> list[Output]:
    assert training.truth is not None
    own, expected = np.empty((2, len(training.events), len(names)))
    # Fold i never saw the events that it scores, so each goes to the next fold, which did.
    for index, pair in enumerate(folds):
        if (rows := (training.fold + 1) % len(folds) == index).any():
            own[rows], expected[rows] = pair.source_scores(training.events[rows])
    return _outputs(names, own, expected, expected, training.truth, training.weights)


def _on_file_scale(pair: ScorerPair, output: int, score: float) -> float:
    with np.errstate(divide="ignore"):
        scores = pair.convention.from_score(np.full((1, pair.model.n_outputs), score))
    return float(scores[0, output])
