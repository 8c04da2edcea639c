"""The report of `koza.report` puts a study in words, for people, and in figures, for a pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from koza.metrics.limits import MIN_EFFECTIVE_BACKGROUND
from koza.reporting.outputs import Classification, Regression
from koza.reporting.plot import ExperimentLabel, Plot
from koza.reporting.provenance import RecordedFile
from koza.reporting.report import Report, Row
from koza.reporting.study import Study

_N_INPUTS_PRINTED = 5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PerformanceReport(Study, Report):
    """This report tells how well a model does on labelled events.

    Attributes:
        files: The files of the model and of the events, each with its SHA-256.
        ranking: The inputs, from the one that the model needs most.
        warnings: What seems wrong, such as folds that score their own training events.
    """

    files: tuple[RecordedFile, ...]
    settings: dict[str, str]  # what the user said about the model and the events
    label: ExperimentLabel | None

    _template = "performance.html"
    min_effective_background = MIN_EFFECTIVE_BACKGROUND

    @property
    def model_facts(self) -> list[Row]:
        model, n_folds = self.model, len(self.folds)
        size = self.folds.models[0].size
        signal = f"; the signal is class {model.signal}" if model.signal else ""
        return [
            ("origin", str(model.origin)),
            ("model", f"{n_folds} folds; the first has {size}" if n_folds > 1 else size),
            ("score", model.score.text + signal),
        ]

    def _summary(self) -> Iterator[Row]:
        yield from self.model_facts
        for sample in dict.fromkeys(each.sample for each in self.populations):
            counts = (f"{x.name} {x.events:,}" for x in self.populations if x.sample == sample)
            yield f"{sample} {self.test.sample.unit}", ", ".join(counts)
        for each in self.classifications.values():
            of = f"{each.test.name}: " if self.model.n_outputs > 1 else ""
            yield from ((label, of + text) for label, text in _classification_rows(each))
        for errors in self.regressions.values():
            trained = f"; {errors.training_rms} on training events" if errors.training else ""
            yield "RMS error", f"{errors.test.name}: {errors.rms}{trained}"
            yield from ((f"  fold {fold}", str(value)) for fold, value in errors.folds.items())
        yield "top inputs", ", ".join(each.name for each in self.ranking[:_N_INPUTS_PRINTED])
        yield from (("WARNING", warning) for warning in self.warnings)
        yield from (("note", note) for note in self.notes)

    def _figures(self) -> dict[str, Any]:
        return {
            "origin": str(self.model.origin),
            "files": self.files,
            "settings": self.settings,
            "events": self.populations,
            "ranking": self.ranking,
            "correlations": {
                "inputs": [each.name for each in self.drawn_inputs],
                "classes": {name: matrix.tolist() for name, matrix in self.correlations.items()},
            },
            "classes": [_of_class(each) for each in self.classifications.values()],
            "regressions": [_of_regression(each) for each in self.regressions.values()],
            "warnings": self.warnings,
            "notes": self.notes,
        }

    def _draw(self) -> list[Plot]:
        from koza.reporting.plots import performance_plots  # matplotlib is slow to import

        return performance_plots(self, self.label)


def _classification_rows(found: Classification) -> Iterator[Row]:
    trained = f"; {found.training_auc} on training events" if found.training else ""
    yield "AUC", f"{found.curve.auc}{trained}"
    yield from ((f"  fold {fold}", str(curve.auc)) for fold, curve in found.folds.items())
    if alike := found.overtraining:
        yield (
            "KS probability",
            f"{alike.signal:.2g} for signal, {alike.background:.2g} for the rest",
        )
    if best := found.curve.scan.best_cut:
        kept = f"score >= {best.cut} keeps {best.signal} of signal, {best.background} of background"
        with_error = f"{best.significance_with_error:.3g} with the background's error"
        yield "best cut", f"{kept}: Z = {best.significance:.3g}, or {with_error}"


def _of_class(found: Classification) -> dict[str, Any]:
    return {
        "name": found.test.name,
        "auc": found.curve.auc,
        "folds": {fold: curve.auc for fold, curve in found.folds.items()},
        "training_auc": found.training_auc,
        "overtraining": found.overtraining,
        "working_points": [
            {"target": target, **cut._asdict()} for target, cut in found.working_points.items()
        ],
        "best_cut": found.curve.scan.best_cut,
    }


def _of_regression(found: Regression) -> dict[str, Any]:
    return {
        "name": found.test.name,
        "rms": found.rms,
        "folds": found.folds,
        "training_rms": found.training_rms,
    }
