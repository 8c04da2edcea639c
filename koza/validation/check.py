"""`load` and `convert` make these quick comparisons before they hand anything over."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from koza.errors import ScorerUnavailable
from koza.formats import Format
from koza.model import Model, Reference, Scorer, Source
from koza.model.evaluator.exact import in_double
from koza.validation.comparison import Comparison, own_scorer
from koza.validation.cut_probes import Coverage
from koza.validation.limits import MAX_CHECKED_CUTS
from koza.validation.probes import make_probes
from koza.validation.results import compare_folds, require_scores
from koza.validation.scorer_pair import ScorerPair, native_scorer


@dataclass(frozen=True)
class Check:
    """A check says what a written file was found to agree with, or why nothing could run it."""

    comparison: Comparison | None
    coverage: Coverage | None = None
    n_left_out: int = 0
    why_not: str = ""

    def __str__(self) -> str:
        if (found := self.comparison) is None:
            return f"not checked: {self.why_not}"
        return (
            f"{found.actual_by} against {found.expected_by}: largest difference "
            f"{found.max_difference:.2g} on {len(found.events):,} probe events"
            + (
                f" (the source scores none of {self.n_left_out:,} others)"
                if self.n_left_out
                else ""
            )
            + (f", {self.coverage}" if self.coverage else "")
        )


@in_double()
def check_file(
    source: Source, format: Format, path: Path, fold: tuple[int, int] | None = None
) -> Check:
    """Hold a freshly written file, or one fold of it, to its source, or raise `ScoresDiffer`."""
    model = source.model
    try:
        if format.checks_natively or format.read is None or fold:
            file = native_scorer(format, path, fold)
        else:
            file = own_scorer(format.read(path), "koza's read-back of the file")
    except ScorerUnavailable as absence:
        if source.live:  # the file is unknown, but what it was written from need not be
            _compare(source, replace(format, convention=Format.convention), own_scorer(model))
        return Check(None, why_not=str(absence))
    return _compare(source, format, file)


def _compare(source: Source, format: Format, file: Scorer) -> Check:
    # The inputs go by position here, since a format may spell their names in its own way.
    file = replace(file, variables=())
    pair = ScorerPair(source.model, _original(source), file, format, unreduced=source.unreduced)
    results = compare_folds([pair], None, MAX_CHECKED_CUTS)
    results.probes.require_agreement()
    return Check(results.probes, results.coverage, results.n_probes_left_out)


@in_double()
def with_reference(source: Source) -> Model:
    """Hold the model to its source on a few events, and store those with the source's answers."""
    model = source.model
    if model.reference is not None and not source.live:
        return model
    events = make_probes(model, max_cuts=6, n_spread=9, unreduced=source.unreduced).events
    original = _original(source)
    expected = original.score(events)
    require_scores(expected, original.name)
    is_scored = np.isfinite(expected).all(axis=1)
    events, expected = events[is_scored], expected[is_scored]
    Comparison(
        events, expected, model.predict(events), original.name, "koza's model", model.tolerance
    ).require_agreement()
    return replace(model, reference=Reference(events, expected, original.name))


def _original(source: Source) -> Scorer:
    if source.live and source.original:
        return source.original()
    return own_scorer(source.model, "koza's evaluation of the source")
