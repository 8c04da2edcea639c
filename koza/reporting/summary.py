"""These functions put a report in words, for people, and in figures, for a pipeline."""

import math
from collections.abc import Iterator
from typing import Any

from koza.errors import listing
from koza.metrics.performance import Separation
from koza.reporting.findings import Findings
from koza.validation.comparison import Comparison
from koza.version import VERSION

Row = tuple[str, str]


def difference_text(difference: float) -> str:
    return "no score on one side" if math.isinf(difference) else f"{difference:.2g}"


def facts(report: Findings) -> Iterator[Row]:
    """Say what was compared with what, and what came of it."""
    results, model = report.results, report.model
    yield "file", f"{', '.join(path.name for path in report.paths)} ({report.format})"
    yield "source", f"{model.origin}: {model.size}"
    yield "compared", f"{report.scorer} against {report.source}"
    signal = f"; the signal is class {model.signal}" if model.signal else ""
    yield "score", report.convention + signal
    for name, found in report.comparisons.items():
        wrong = f", of which {n_wrong:,} differ" if (n_wrong := found.is_wrong.sum()) else ""
        largest = f"largest difference: {difference_text(found.max_difference)}"
        yield name, f"{len(found.events):,}{wrong}; {largest} (allowed: {found.allowed:.2g})"
    if results.coverage:
        yield "coverage", str(results.coverage)
    left_out = {"of your events": results.n_left_out, "probe events": results.n_probes_left_out}
    if counts := [f"{count:,} {name}" for name, count in left_out.items() if count]:
        yield "left out", f"{' and '.join(counts)}, for which the source has no score"
    if rounding := results.rounding:
        by = f", by up to {rounding.max_difference:.2g}" if rounding.changed else ""
        changed = f"{rounding.changed:,} of your {rounding.rounded:,} float64 events"
        yield "float32", f"rounding alone changes the source's score of {changed}{by}"
        if rounding.changed:
            advice = "the C++ header takes doubles, or train on float32 columns"
            yield "", f"these are the rows {listing(rounding.rows)}; {advice}"


def performance(report: Findings) -> Iterator[Row]:
    """The page has tables in place of these."""
    separations = report.assessment.separations
    for each in separations:
        of = f"{each.output.name}: " if report.model.n_outputs > 1 else ""
        yield "AUC", f"{of}{each.source.auc:.6f} in the source, {each.file.auc:.6f} in the file"
    for each in separations if report.model.n_outputs == 1 else ():
        for point in each.working_points:
            source = f"source >= {point.source_cut} keeps {point.source.events:,} events"
            file = f"file >= {point.file_cut} keeps {point.file.events:,}"
            yield f"{100 * point.target:g}% signal", f"{source}, {file}"
    for each in separations:
        if each.selection:
            yield "cuts", selection_text(each)
    for residuals in report.assessment.residuals:
        rms = f"{residuals.source.rms:.6g} in the source, {residuals.file.rms:.6g} in the file"
        yield "RMS error", f"{residuals.output.name}: {rms}"


def selection_text(separation: Separation) -> str:
    selection = separation.selection
    assert selection
    kept, gain = selection.kept, selection.gain
    return (
        f"keep {kept.signal_efficiency:.1%} of {separation.output.name} and "
        f"{100 * kept.background_efficiency:.3g}% of background; at that efficiency the file keeps "
        f"{100 * selection.background_at_same_signal:.3g}% of background"
        + (f", a gain of {gain:.3g}" if math.isfinite(gain) else "")
    )


def figures(report: Findings) -> dict[str, Any]:
    results, coverage = report.results, report.coverage
    found = {
        "koza": VERSION,
        "passed": report.passed,
        "max_difference": report.max_difference,
        "cause": report.cause,
        "files": [path.name for path in report.paths],
        "format": report.format,
        "scorer": report.scorer,
        "native": report.native,
        "origin": str(report.model.origin),
        "source_scorer": report.source,
        "convention": report.convention,
        "variables": report.model.variables,
        "events": {**_counts(results.events), "left_out": results.n_left_out},
        "probes": {**_counts(results.probes), "left_out": results.n_probes_left_out},
        "coverage": coverage and {**vars(coverage), "share": coverage.share},
        "rounding": results.rounding,
        "worst_events": report.worst_events,
        "classes": [_of_class(each) for each in report.assessment.separations],
        "residuals": [
            {"name": each.output.name, "source": each.source, "file": each.file}
            for each in report.assessment.residuals
        ],
        "notes": list(report.notes),
    }
    return _plain(found)


def _counts(found: Comparison) -> dict[str, float]:
    return {
        "count": len(found.events),
        "wrong": int(found.is_wrong.sum()),
        "max_difference": found.max_difference,
        "allowed": found.allowed,
    }


def _of_class(separation: Separation) -> dict[str, Any]:
    selection = separation.selection
    return {
        "name": separation.output.name,
        "source_auc": separation.source.auc,
        "file_auc": separation.file.auc,
        "working_points": list(separation.working_points),
        "cuts": selection and {**selection._asdict(), "gain": selection.gain},
        "overtraining": separation.overtraining,
    }


def _plain(value: Any) -> Any:
    """Named tuples become objects, and numbers that JSON cannot hold become null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value
