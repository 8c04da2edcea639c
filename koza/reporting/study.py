"""`koza.report` finds these facts about a model, which the text, the plots and the page present."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from koza.errors import KozaError
from koza.metrics import inputs
from koza.metrics.estimates import Measured, has_both_classes
from koza.metrics.limits import (
    MAX_CORRELATED_EVENTS,
    MAX_RANKED_EVENTS,
    MAX_RANKING_SCORES,
    MIN_EFFECTIVE_BACKGROUND,
)
from koza.metrics.performance import Output
from koza.metrics.sampling import subsample
from koza.model import Model
from koza.model.arrays import Events, Flags, Floats
from koza.reporting.limits import MAX_DRAWN_OUTPUTS
from koza.reporting.outputs import Classification, Regression, Scored, classification, regression
from koza.validation.assessment import label_warnings, output_names
from koza.validation.folds import Folds, leak_warnings


class Population(NamedTuple):
    """This counts the events of one class in one sample."""

    sample: str
    name: str
    events: int
    negative_weights: int
    sum_of_weights: float
    effective_events: float


class RankedInput(NamedTuple):
    position: int  # among the model's inputs
    name: str
    importance: Measured
    separation: float | None  # of two classes
    missing: float  # the weighted share of events, those with the placeholder included
    placeholder: float | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Study:
    model: Model  # the first, if the user gave folds
    folds: Folds
    test: Scored
    training: Scored | None
    efficiencies: Sequence[float]
    yields: tuple[float, float] | None
    max_inputs: int

    def __post_init__(self) -> None:
        for scored in filter(None, (self.test, self.training)):
            weights = scored.sample.weights
            if self.is_regression and weights.sum() <= 0:
                raise KozaError(f"the weights add up to {weights.sum():g}, not to above 0")
            if not self.is_regression and not self._usable_outputs(scored):
                found = ", ".join(
                    f"{each.name} has {each.events:,} events of weight {each.sum_of_weights:g}"
                    for each in self._populations(scored)
                )
                raise KozaError(
                    f"the {self._name_of(scored)} events need two classes whose weights add up to "
                    f"above 0, but {found}; check the label, the weight and the choice of events"
                )

    @property
    def is_regression(self) -> bool:
        return bool(self.test.truth.dtype != bool)

    @property
    def loss_name(self) -> str:
        return "Rise in RMS error / target's spread" if self.is_regression else "Drop in AUC"

    @cached_property
    def output_names(self) -> list[str]:
        return output_names(self.model, self.is_regression)

    @cached_property
    def classes(self) -> dict[str, Flags]:
        """Pick the test events of each class that is drawn. A regression has one class."""
        weights, members = self.test.sample.weights, self._members(self.test).items()
        return dict(
            [(name, rows) for name, rows in members if weights @ rows > 0][:MAX_DRAWN_OUTPUTS]
        )

    @cached_property
    def populations(self) -> list[Population]:
        samples = filter(None, (self.test, self.training))
        return [each for scored in samples for each in self._populations(scored)]

    @cached_property
    def ranking(self) -> list[RankedInput]:
        """List the inputs from the one that the model needs most."""
        test, positions = self.test, self.folds.inputs
        rows, factors = subsample(test.truth, self.n_ranked_events)
        rises = inputs.permutation_importance(
            partial(self.folds.predict, fold=test.fold[rows]),
            test.sample.events[rows],
            test.truth[rows],
            test.sample.weights[rows] * factors,
            positions,
        )
        ranked = map(self._ranked, positions, rises)
        return sorted(ranked, key=lambda each: -each.importance.value)

    @property
    def n_ranked_events(self) -> int:
        most = min(MAX_RANKED_EVENTS, max(MAX_RANKING_SCORES // len(self.folds.inputs), 1000))
        return min(most, len(self.test.scores))

    @property
    def drawn_inputs(self) -> list[RankedInput]:
        """List the highest ranked, in the model's order."""
        return sorted(self.ranking[: self.max_inputs])

    def values_of(self, position: int, placeholder: float | None) -> Floats:
        """Give an input's values, with NaN for those that are missing."""
        values = self._events[:, position].astype(float)
        return np.where(np.isinf(values) | (values == placeholder), np.nan, values)

    @cached_property
    def correlations(self) -> dict[str, Floats]:
        """Give each class's matrix of the drawn inputs."""
        rows, factors = subsample(self.test.truth, MAX_CORRELATED_EVENTS)
        columns = [self.values_of(x.position, x.placeholder)[rows] for x in self.drawn_inputs]
        table, weights = np.column_stack(columns), self.test.sample.weights[rows] * factors
        return {
            name: inputs.correlations(table[members[rows]], weights[members[rows]])
            for name, members in self.classes.items()
        }

    @cached_property
    def classifications(self) -> dict[int, Classification]:
        """Assess each output whose class has events."""
        outputs = [] if self.is_regression else self._usable_outputs(self.test)
        return {
            i: classification(*self._outputs(i), self._fold_rows(), self.efficiencies, self.yields)
            for i in outputs
        }

    @cached_property
    def regressions(self) -> dict[int, Regression]:
        outputs = range(self.model.n_outputs if self.is_regression else 0)
        return {index: regression(*self._outputs(index), self._fold_rows()) for index in outputs}

    @cached_property
    def warnings(self) -> list[str]:
        """List what seems wrong with the model or the events."""
        found = leak_warnings(self.folds, self.test.sample)
        found += label_warnings(each.test for each in self.classifications.values())
        if len(self.folds) == 1 and (self.model.origin.fold or self.model.origin.is_tmva_fold):
            found.append(
                "the model is one fold alone, so any events that it was trained on count as test "
                "events here; give all of the folds, or select this one's events"
            )
        return found

    @cached_property
    def notes(self) -> list[str]:
        found = [note for model in (self.model, *self.folds.models) for note in model.notes]
        for scored in filter(None, (self.test, self.training)):
            if scored.n_left_out:
                count = f"{scored.n_left_out:,} {self._name_of(scored)} {scored.sample.unit}"
                found.append(f"{count} are left out, since the model has no score for them")
        if self.classifications and not self.yields and (self.test.sample.weights == 1).all():
            found.append("significances rest on the numbers of events; give weights, or yields")
        for index, name in enumerate([] if self.is_regression else self.output_names):
            if index not in self.classifications:
                found.append(f"no ROC curve for {name}: its weights do not add up to above 0")
            elif self.classifications[index].curve.scan.best_cut is None:
                found.append(
                    f"no significance for {name}: even without a cut, the background has fewer "
                    f"than {MIN_EFFECTIVE_BACKGROUND} effective events"
                )
        return list(dict.fromkeys(found))

    @cached_property
    def _events(self) -> Events:
        return self.model.missing.as_nan(self.test.sample.events)

    def _name_of(self, scored: Scored) -> str:
        return "test" if scored is self.test else "training"

    def _members(self, scored: Scored) -> dict[str, Flags]:
        truth = scored.truth != 0
        if self.is_regression:
            return {"all": np.ones(len(truth), bool)}
        if self.model.n_outputs == 1:
            return {"signal": truth[:, 0], "background": ~truth[:, 0]}
        return dict(zip(self.output_names, truth.T, strict=True))

    def _populations(self, scored: Scored) -> list[Population]:
        found = []
        for name, members in self._members(scored).items():
            weights = scored.sample.weights[members]
            total, squares = float(weights.sum()), float(weights @ weights)
            counts = len(weights), int((weights < 0).sum())
            effective = total**2 / (squares or 1)
            found.append(Population(self._name_of(scored), name, *counts, total, effective))
        return found

    def _usable_outputs(self, scored: Scored) -> list[int]:
        weights = scored.sample.weights
        return [i for i, truth in enumerate(scored.truth.T) if has_both_classes(truth, weights)]

    def _ranked(self, position: int, importance: Measured) -> RankedInput:
        name = self.model.variables[position] if self.model.inputs else f"input {position}"
        placeholder = inputs.placeholder(self.values_of(position, None))
        values, separation = self.values_of(position, placeholder), None
        if len(self.classes) == 2:
            first = next(iter(self.classes.values()))
            separation = inputs.separation_power(values, first, self.test.sample.weights)
        missing = float(np.average(np.isnan(values), weights=self.test.sample.weights))
        return RankedInput(position, name, importance, separation, missing, placeholder)

    def _fold_rows(self) -> dict[int, Flags]:
        return {i: self.test.fold == i for i in range(len(self.folds)) if len(self.folds) > 1}

    def _outputs(self, index: int) -> tuple[Output, Output | None]:
        """Give one output on the test events, and on the training events if they have its class."""
        name, training = self.output_names[index], self.training
        if training and not self.is_regression and index not in self._usable_outputs(training):
            training = None
        return self.test.output(index, name), training.output(index, name) if training else None
