"""The report of `koza.validate` puts findings in words, for people, and in figures."""

import math
from collections.abc import Iterator
from typing import Any

from koza.errors import listing
from koza.metrics.performance import Separation
from koza.reporting.findings import Findings, difference_text
from koza.reporting.plot import Plot
from koza.reporting.report import Report, Row
from koza.validation.comparison import Comparison


class ValidationReport(Findings, Report):
    """This report tells whether every event gets the same score on both sides.

    Attributes:
        passed: Whether it does.
        max_difference: The largest difference of any event.
        n_events: How many were compared, probe events included.
        n_wrong: How many of them differ.
        worst_events: Those that differ most, with `row`, `inputs`, `expected` and `actual`.
        native: Whether the consumer's own code scored the file.
        cause: Why the scores differ, where the numbers show it.
        warnings: What seems wrong all the same, such as folds that score their training events.
    """

    _template = "validation.html"

    @property
    def facts(self) -> Iterator[Row]:
        """Say what was compared with what, and what came of it."""
        results, model = self.results, self.model
        if self.paths:
            yield "file", f"{self.subject} ({self.format})"
        yield "source", f"{model.origin}: {model.size}"
        yield "compared", f"{self.scorer} against {self.source}"
        signal = f"; the signal is class {model.signal}" if model.signal else ""
        yield "score", self.convention + signal
        for name, found in self.comparisons.items():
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

    def _summary(self) -> Iterator[Row]:
        yield "PASSED" if self.passed else "FAILED", self.verdict
        if self.cause:
            yield "likely cause", self.cause
        yield from (("WARNING", warning) for warning in self.warnings)
        yield from self.facts
        yield from self._performance()
        yield from (("note", note) for note in self.notes)

    def _performance(self) -> Iterator[Row]:
        """Give the lines for which the page has tables."""
        separations, other = self.assessment.separations, self.other
        for each in separations:
            of = f"{each.output.name}: " if self.model.n_outputs > 1 else ""
            yield (
                "AUC",
                f"{of}{each.source.auc:.6f} in the source, {each.file.auc:.6f} in the {other}",
            )
        for each in separations if self.model.n_outputs == 1 else ():
            for point in each.working_points:
                source = f"source >= {point.source_cut} keeps {point.source.events:,} events"
                file = f"{other} >= {point.file_cut} keeps {point.file.events:,}"
                yield f"{100 * point.target:g}% signal", f"{source}, {file}"
        for each in separations:
            if each.selection:
                yield "cuts", _selection_text(each, other)
        for residuals in self.assessment.residuals:
            source, file = f"{residuals.source.rms:.6g}", f"{residuals.file.rms:.6g}"
            of = residuals.output.name
            yield "RMS error", f"{of}: {source} in the source, {file} in the {other}"

    def _figures(self) -> dict[str, Any]:
        results, coverage = self.results, self.coverage
        return {
            "passed": self.passed,
            "max_difference": self.max_difference,
            "cause": self.cause,
            "files": [path.name for path in self.paths],
            "format": self.format,
            "scorer": self.scorer,
            "native": self.native,
            "origin": str(self.model.origin),
            "source_scorer": self.source,
            "convention": self.convention,
            "variables": self.model.variables,
            "events": {**_counts(results.events), "left_out": results.n_left_out},
            "probes": {**_counts(results.probes), "left_out": results.n_probes_left_out},
            "coverage": coverage and {**vars(coverage), "share": coverage.share},
            "rounding": results.rounding,
            "worst_events": self.worst_events,
            "classes": [_of_class(each) for each in self.assessment.separations],
            "residuals": [
                {"name": each.output.name, "source": each.source, "file": each.file}
                for each in self.assessment.residuals
            ],
            "warnings": self.warnings,
            "notes": list(self.notes),
        }

    def _draw(self) -> list[Plot]:
        from koza.reporting.plots import validation_plots  # matplotlib is slow to import

        return validation_plots(self)


def _selection_text(separation: Separation, other: str) -> str:
    selection = separation.selection
    assert selection
    kept, gain = selection.kept, selection.gain
    return (
        f"keep {kept.signal_efficiency:.1%} of {separation.output.name} and "
        f"{100 * kept.background_efficiency:.3g}% of background; at that efficiency the "
        f"{other} keeps {100 * selection.background_at_same_signal:.3g}% of background"
        + (f", a gain of {gain:.3g}" if math.isfinite(gain) else "")
    )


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
