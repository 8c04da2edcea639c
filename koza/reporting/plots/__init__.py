"""These functions give a report's plots, as the bytes of PDF and PNG files."""

import re
from collections.abc import Iterator

from koza.reporting.findings import Findings
from koza.reporting.limits import MAX_DRAWN_FOLDS, MAX_DRAWN_OUTPUTS
from koza.reporting.outputs import Classification
from koza.reporting.plot import ExperimentLabel, Plot
from koza.reporting.plots.canvas import capitalised
from koza.reporting.plots.curves import rejection_figure, roc_figure
from koza.reporting.plots.cuts import efficiencies_figure, roc_bands_figure, significance_figure
from koza.reporting.plots.differences import differences_figure, scatter_figure
from koza.reporting.plots.distributions import prediction_figure, residuals_figure, scores_figure
from koza.reporting.plots.inputs import correlations_figure, input_figure, ranking_figure
from koza.reporting.plots.printing import Drawing, printed
from koza.reporting.study import Study


def validation_plots(findings: Findings) -> list[Plot]:
    return printed(_of_validation(findings))


def performance_plots(study: Study, label: ExperimentLabel | None) -> list[Plot]:
    return printed(_of_performance(study), label)


def _of_validation(found: Findings) -> Iterator[Drawing]:
    n_outputs, other = found.model.n_outputs, found.other_title
    if separations := found.assessment.separations[:MAX_DRAWN_OUTPUTS]:
        caption = "With a zoom; ε is the background efficiency"
        yield "roc", "roc", caption, roc_figure(separations, other)
        caption = "The same, as a rejection factor"
        yield "rejection", "roc", caption, rejection_figure(separations, other)
    for index, each in enumerate(separations):
        rest = _rest(n_outputs)
        figure = scores_figure(each.output, each.training, each.overtraining, rest, other=other)
        caption = f"Scores of {each.output.name} and {rest}"
        yield f"scores{_suffix(index, n_outputs)}", "scores", caption, figure
    for index, errors in enumerate(found.assessment.residuals[:MAX_DRAWN_OUTPUTS]):
        figure = residuals_figure(errors.output, None, other=other)
        caption = f"Residuals of {errors.output.name}"
        yield f"residuals{_suffix(index, n_outputs)}", "residuals", caption, figure
    label = f"{found.other.capitalize()} − source"
    caption = "The difference of each event"
    yield "differences", "events", caption, differences_figure(found.comparisons, label)
    caption = "The difference against the score"
    yield "scatter", "events", caption, scatter_figure(found.comparisons, label)


def _of_performance(study: Study) -> Iterator[Drawing]:
    n_outputs = study.model.n_outputs
    for each in study.drawn_inputs:
        name = f"input_{each.position}_{_for_a_file(each.name)}"
        yield name, "inputs", each.name, input_figure(study, each)
    names = [each.name for each in study.drawn_inputs]
    for index, (of, matrix) in enumerate(study.correlations.items() if len(names) > 1 else ()):
        name, caption = f"correlations_{index}_{_for_a_file(of)}", f"Correlations: {of}"
        yield name, "correlations", caption, correlations_figure(matrix, names, of)
    caption = "What is lost when one input is shuffled"
    yield "ranking", "ranking", caption, ranking_figure(study)

    classes = dict(list(study.classifications.items())[:MAX_DRAWN_OUTPUTS])
    if classes and n_outputs > 1:
        curves = {capitalised(each.test.name): each.curve for each in classes.values()}
        caption = "Each class against all others"
        yield "roc", "roc", caption, roc_bands_figure(curves, log=False)
        yield "rejection", "roc", "The same, as a factor", roc_bands_figure(curves, log=True)
    for index, found in classes.items():
        yield from _of_class(found, _suffix(index, n_outputs), _rest(n_outputs))
    for index, errors in list(study.regressions.items())[:MAX_DRAWN_OUTPUTS]:
        suffix, of = _suffix(index, n_outputs), errors.test.name
        figure = residuals_figure(errors.test, errors.training)
        yield f"residuals{suffix}", "residuals", f"Residuals of {of}", figure
        caption = f"The prediction of {of} against its target"
        yield f"prediction{suffix}", "residuals", caption, prediction_figure(errors.test)


def _of_class(found: Classification, suffix: str, rest: str) -> Iterator[Drawing]:
    of = f"{found.test.name} and {rest}"
    if found.folds or not suffix:
        folds = list(found.folds.items())[:MAX_DRAWN_FOLDS]
        curves = {f"Fold {fold}": curve for fold, curve in folds}
        whole = "All folds" if folds else "Test events", found.curve
        for name, log, caption in (
            ("roc", False, f"The ROC curve of {of}"),
            ("rejection", True, "The same, as a factor"),
        ):
            yield name + suffix, "roc", caption, roc_bands_figure(curves, whole, log=log)
    for name, log, caption in (
        ("scores", False, f"Scores of {of}"),
        ("scores_log", True, "The same, on a logarithmic axis"),
    ):
        figure = scores_figure(found.test, found.training, found.overtraining, rest, log=log)
        yield name + suffix, "scores", caption, figure
    yield f"efficiencies{suffix}", "cuts", f"Efficiencies of {of}", efficiencies_figure(found, rest)
    if found.curve.scan.best_cut:
        caption = f"The significance of {found.test.name}"
        yield f"significance{suffix}", "cuts", caption, significance_figure(found)


def _suffix(index: int, n_outputs: int) -> str:
    return "" if n_outputs == 1 else f"_{index}"


def _rest(n_outputs: int) -> str:
    return "background" if n_outputs == 1 else "other classes"


def _for_a_file(name: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", name))[:60]
